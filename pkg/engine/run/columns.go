package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Columns is a choice among the numbers that a model writes for a point.
type Columns struct {
	Names  []string
	Output *model.Output
	picked []int // indices into Output.Columns
}

// PickColumns chooses some of an output's columns.
func PickColumns(output *model.Output, wanted func(model.Column) bool) *Columns {
	c := &Columns{Output: output}
	for i, column := range output.Columns {
		if wanted(column) {
			c.picked, c.Names = append(c.picked, i), append(c.Names, column.Name)
		}
	}
	return c
}

// Role is that of column i.
func (c *Columns) Role(i int) model.Role { return c.Output.Columns[c.picked[i]].Role }

// KeptColumns resolves keep.variables, whose entries are variables or their elements.
func KeptColumns(m *model.Model, scale model.Scale, keep []string) (*Columns, error) {
	all, err := m.Output(scale, nil)
	if err != nil {
		return nil, err
	}
	if len(all.Columns) == 0 {
		return nil, fault.At("/model", "the model has no parameters and no generated quantities, so there is nothing to draw")
	}
	if len(keep) == 0 {
		return PickColumns(all, func(model.Column) bool { return true }), nil
	}
	byName, known := map[string]model.Column{}, []string{}
	for _, column := range all.Columns {
		if _, seen := byName[column.Variable]; !seen {
			known = append(known, column.Variable)
		}
		byName[column.Name], byName[column.Variable] = column, column
	}
	wanted, variables := map[string]bool{}, map[string]bool{}
	for i, name := range keep {
		name = strings.ReplaceAll(name, " ", "")
		column, ok := byName[name]
		if !ok {
			hint := syntax.DidYouMean(name, known)
			if hint == "" {
				hint = "the variables are " + fault.List(known)
			}
			return nil, fault.At(fmt.Sprintf("/keep/variables/%d", i), "the model has no variable or element %q; %s", name, hint)
		}
		wanted[name] = true
		if column.Role != model.RoleDerived {
			variables[column.Variable] = true
		}
	}
	output, err := m.Output(scale, slices.AppendSeq([]string{}, maps.Keys(variables)))
	if err != nil {
		return nil, err
	}
	// A mixture's modes are checked on the draws of x.
	mixture := m.Named() != nil && len(m.Named().Weights()) > 1
	for _, column := range all.Columns {
		if mixture && column.Role == model.RoleParameter && !wanted[column.Name] && !wanted[column.Variable] {
			return nil, fault.At("/keep/variables", "a mixture must keep all of %s, on which the visits to its components are checked", column.Variable)
		}
	}
	return PickColumns(output, func(c model.Column) bool {
		return wanted[c.Name] || wanted[c.Variable] || c.Role == model.RoleDerived
	}), nil
}

// BlockSize is how many points of so many coordinates are turned into draws at once: enough to fill
// cache lines of the table, and few enough to stay in cache.
func (c *Columns) BlockSize(coordinates int) int {
	return min(max(8, 1<<14/max(len(c.Output.Columns), coordinates)), 4096)
}

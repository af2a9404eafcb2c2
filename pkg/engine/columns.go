package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/fault"
)

// columns is a choice among the numbers that a model writes for a point.
type columns struct {
	output *model.Output
	picked []int // indices into output.Columns
	names  []string
}

func pickColumns(output *model.Output, wanted func(model.Column) bool) *columns {
	c := &columns{output: output}
	for i, column := range output.Columns {
		if wanted(column) {
			c.picked, c.names = append(c.picked, i), append(c.names, column.Name)
		}
	}
	return c
}

func (c *columns) role(i int) model.Role { return c.output.Columns[c.picked[i]].Role }

// keptColumns resolves keep.variables, whose entries are variables or their elements.
func keptColumns(m *model.Model, scale model.Scale, keep []string) (*columns, error) {
	all, err := m.Output(scale, nil)
	if err != nil {
		return nil, err
	}
	if len(all.Columns) == 0 {
		return nil, refuse("/model", "the model has no parameters and no generated quantities, so there is nothing to draw")
	}
	if len(keep) == 0 {
		return pickColumns(all, func(model.Column) bool { return true }), nil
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
				hint = "the variables are " + list(known)
			}
			return nil, refuse(fmt.Sprintf("/keep/variables/%d", i), "the model has no variable or element %q; %s", name, hint)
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
			return nil, refuse("/keep/variables", "a mixture must keep all of %s, on which the visits to its components are checked", column.Variable)
		}
	}
	return pickColumns(output, func(c model.Column) bool {
		return wanted[c.Name] || wanted[c.Variable] || c.Role == model.RoleDerived
	}), nil
}

// recorder is one goroutine's workspace for turning points into draws.
type recorder struct {
	*columns
	writer *model.Writer // nil if a draw is just the point
	rows   []float64
}

func (c *columns) newRecorder(poll model.Poll) *recorder {
	r := &recorder{columns: c}
	if !c.output.Copies {
		r.writer = c.output.NewWriter(poll)
	}
	return r
}

// blockSize is how many draws are turned at once: enough to fill cache lines of the table, and
// few enough to stay in cache.
func (c *columns) blockSize(coordinates int) int {
	return min(max(8, 1<<14/max(len(c.output.Columns), coordinates)), 4096)
}

// record appends the draws at n points to a chain, and counts those in which a generated quantity failed.
func (r *recorder) record(to *chainTable, points []float64, n int, rng *random.Rand) (failed int, err error) {
	width := len(r.output.Columns)
	rows := points
	if r.writer != nil {
		r.rows = slices.Grow(r.rows[:0], n*width)[:n*width]
		rows = r.rows
		size := len(points) / n
		for i := range n {
			if !r.writer.Write(points[i*size:][:size], rng, rows[i*width:][:width]) {
				failed++
			}
		}
		if err := r.writer.Err(); err != nil {
			return 0, err
		}
	}
	for variable, column := range r.picked {
		dst := to.next(variable, n)
		if width == 1 {
			copy(dst, rows)
			continue
		}
		for i := range dst {
			dst[i] = rows[i*width+column]
		}
	}
	to.length += n
	return failed, nil
}

// recordDraws is record for a chain's kept draws, which are noted.
func (r *recorder) recordDraws(to *chainTable, points []float64, n int, notes *chainNotes) error {
	failed, err := r.record(to, points, n, &notes.generated)
	notes.failed += failed
	if failed > 0 && notes.failure == "" {
		notes.failure = fault.Words(r.writer.FirstFailure())
	}
	return err
}

// warmupGenerator keeps generated quantities during warm-up off the stream of the draws.
func warmupGenerator(seed uint64, chain int) *random.Rand {
	return random.New(seed, chain, random.Generated).Split()
}

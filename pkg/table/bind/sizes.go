package bind

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/table"
)

// inferSizes finds the sizes that nothing gave: of the table itself, and then the number of groups
// that bounds a column of indices.
func (b *binder) inferSizes() error {
	open := func(name string) bool { return name != "" && !b.given.Has(name) && !b.has(name) }
	sizedBy := map[string]string{}
	for _, v := range b.variables {
		for axis, name := range v.Sizes {
			size := [...]int{b.table.Rows(), len(v.columns)}[axis]
			if earlier, ok := b.Sizes[name]; ok && earlier != size {
				return table.Errorf("by %s, %s is %d, but by %s it is %d", sizedBy[name], name, earlier, v.Name, size)
			} else if open(name) {
				b.Sizes[name], sizedBy[name] = size, v.Name
			}
		}
	}
	for _, need := range b.needs {
		if !open(need.Name) {
			continue
		}
		var bounded []*variable
		labelled := false
		for _, v := range b.variables {
			// An upper bound that is no size may be anything, such as the number of tries.
			if v.Integer && v.Upper == need.Name && (v.labels != nil || v.FromOne && need.IsSize) && !slices.Contains(v.Sizes, need.Name) {
				bounded, labelled = append(bounded, v), labelled || v.labels != nil
			}
		}
		if bounded == nil {
			continue
		}
		groups, largest := countGroups(bounded)
		switch size, sized := b.Sizes[need.Name]; {
		case labelled && slices.ContainsFunc(bounded, func(v *variable) bool { return v.labels == nil }):
			return table.Errorf("of the columns that %s bounds, some hold labels and some numbers; write them all in one way", need.Name)
		case sized && size != groups && slices.ContainsFunc(b.variables, func(v *variable) bool { return len(v.Sizes) > 0 && v.Sizes[0] == need.Name }):
			return table.Errorf("%s has a value for each of the %d groups of %s, but a column has one for each of the %d rows; give %[1]s in the request's data instead",
				sizedBy[need.Name], groups, bounded[0].Name, size)
		case sized:
		case groups != largest:
			return table.Errorf("%s cannot be told from the file: %s has %d different values, but reaches %d; number them from 1, write them as labels such as s%[4]d, or give %[1]s in the request's data",
				need.Name, bounded[0].Name, groups, largest)
		default:
			b.Sizes[need.Name] = groups
		}
	}
	return nil
}

func countGroups(variables []*variable) (distinct, largest int) {
	seen := map[int]bool{}
	for _, v := range variables {
		for _, column := range v.numbers {
			for _, x := range column {
				seen[int(x)], largest = true, max(largest, int(x))
			}
		}
	}
	return len(seen), largest
}

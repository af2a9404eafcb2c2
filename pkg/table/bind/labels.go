package bind

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/table"
)

// indexLabels turns text into indices. Columns that name the same things, as the home and away teams
// do, must number them alike: those with one upper bound, and those with none that share a label.
func (b *binder) indexLabels() {
	type pool struct {
		members []*variable
		labels  map[string]bool
	}
	var pools []pool
	for _, v := range b.variables {
		if v.labels == nil {
			continue
		}
		merged := pool{members: []*variable{v}, labels: map[string]bool{}}
		for _, label := range v.labels {
			merged.labels[label] = true
		}
		pools = append(slices.DeleteFunc(pools, func(p pool) bool {
			if p.members[0].Upper != v.Upper || v.Upper == "" && !slices.ContainsFunc(v.labels, func(label string) bool { return p.labels[label] }) {
				return false
			}
			merged.members = append(merged.members, p.members...)
			for label := range p.labels {
				merged.labels[label] = true
			}
			return true
		}), merged)
	}
	for _, p := range pools {
		var all []string
		for _, v := range p.members {
			all = append(all, v.labels...)
		}
		levels, indices := table.Levels(all)
		for i, v := range p.members {
			numbers := make([]float64, len(v.labels))
			for row := range numbers {
				numbers[row] = float64(indices[i*len(numbers)+row])
			}
			v.numbers, b.Labels[v.Name] = [][]float64{numbers}, levels
		}
	}
}

// noteIndexed finds the variables whose elements have labels. One that is indexed by two sets of them has none.
func (b *binder) noteIndexed() {
	b.IndexedBy = map[string]string{}
	var unclear []string
	for _, v := range b.variables {
		for _, name := range v.Indexes {
			if other, twice := b.IndexedBy[name]; v.labels == nil || twice && !slices.Equal(b.Labels[other], b.Labels[v.Name]) {
				unclear = append(unclear, name)
			}
			b.IndexedBy[name] = v.Name
		}
	}
	for _, name := range unclear {
		delete(b.IndexedBy, name)
	}
}

// ElementLabels gives each variable of IndexedBy its labels.
func (b Binding) ElementLabels() map[string][]string {
	labels := map[string][]string{}
	for name, index := range b.IndexedBy {
		labels[name] = b.Labels[index]
	}
	return labels
}

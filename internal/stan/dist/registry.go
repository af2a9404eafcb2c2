package dist

import "slices"

// registry is filled by define.
var registry []*Family

// Families returns Stan's univariate distributions. A name that takes several
// numbers of parameters, as wiener does, has an entry for each.
func Families() []*Family { return slices.Clone(registry) }

// Lookup returns the family of that name that takes that many parameters, or nil.
func Lookup(name string, params int) *Family {
	for _, f := range registry {
		if f.Name == name && len(f.Params) == params {
			return f
		}
	}
	return nil
}

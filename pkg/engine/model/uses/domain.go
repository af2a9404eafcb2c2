package uses

// domain is a set of places: those along an axis, which are also the values of an index into it. Domains
// that have met form a tree, whose root speaks for them.
type domain struct {
	parent *domain
	size   string // empty if nothing has stated it

	layout layout
	parts  []*domain

	cause   Cause
	affects []*domain // those that rely on whatever this does
}

// layout says how a domain is made of others.
type layout int

const (
	whole     layout = iota
	afterOne         // one place and then its part, as in append_row(0, b)
	beforeOne        // its part and then one place
	flattened        // every combination of its parts, as in to_vector(m)
)

func newDomains(n int) []*domain {
	domains := make([]*domain, n)
	for i := range domains {
		domains[i] = new(domain)
	}
	return domains
}

func (a *analysis) build(l layout, parts ...*domain) *domain {
	d := &domain{layout: l, parts: parts}
	a.built = append(a.built, d)
	if l != flattened {
		a.mark(d, Reference, "it sets one apart")
	}
	return d
}

func (d *domain) root() *domain {
	for d.parent != nil {
		if d.parent.parent != nil {
			d.parent = d.parent.parent
		}
		d = d.parent
	}
	return d
}

// unify makes two domains one. It does nothing if either is nil.
func (a *analysis) unify(x, y *domain) {
	if x == nil || y == nil || x.root() == y.root() {
		return
	}
	x, y = x.root(), y.root()
	y.parent = x
	switch {
	case x.size == "":
		x.size = y.size
	case y.size != "" && y.size != x.size:
		a.mark(x, Spacing, "it may take only the first of them")
	}
	switch {
	case y.layout == whole:
	case x.layout == whole:
		x.layout, x.parts = y.layout, y.parts
	case x.layout == y.layout && len(x.parts) == len(y.parts):
		for i := range x.parts {
			a.unify(x.parts[i], y.parts[i])
		}
	default:
		a.mark(x, Spacing, "it sets elements beside their neighbours")
	}
}

// mark is a cause that counts unless it is met in computing a variable that nothing reads.
type mark struct {
	domain *domain
	Cause
	owner *variable
}

func (a *analysis) mark(d *domain, reliance Reliance, reason string) {
	if d != nil && !a.reporting {
		a.marks = append(a.marks, mark{d, Cause{reliance, reason, a.at}, a.owner})
	}
}

// settle gives each domain its strongest cause, once all have met.
func (a *analysis) settle() {
	isPart := map[*domain]bool{}
	for _, d := range a.built {
		for _, part := range d.parts {
			root, part := d.root(), part.root()
			root.affects = append(root.affects, part)
			if d.layout != flattened {
				part.affects, isPart[part] = append(part.affects, root), true
			}
		}
	}
	for _, m := range a.marks {
		if m.Reliance == Reference && isPart[m.domain.root()] {
			m.Cause = Cause{Spacing, "it sets several apart", m.At}
		}
		if m.owner == nil || m.owner.matters {
			m.domain.root().raise(m.Cause)
		}
	}
}

func (d *domain) raise(cause Cause) {
	if cause.Reliance <= d.cause.Reliance {
		return
	}
	d.cause = cause
	for _, other := range d.affects {
		other.raise(cause)
	}
}

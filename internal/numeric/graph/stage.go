package graph

import "slices"

// Stage is a program as one pass has left it. It is valid only during Options.Inspect.
//
// Up to "collapse" a program is the classes of its trace, t1, t2 and so on. From "layout" it is
// columns, v1, v2 and so on. After "emit" it is instructions on the cells of a workspace.
type Stage struct {
	// Name is that of the pass.
	Name string

	compiler *compiler
}

// String prints the program, a line for each class, column or instruction. Long lists are cut short.
func (s Stage) String() string {
	p := printer{compiler: s.compiler}
	switch {
	case p.emitter != nil:
		p.instructions()
	case p.output != nil:
		p.columns()
	default:
		p.classes()
	}
	return p.text.String()
}

// Check returns the first way in which the program is malformed, or nil.
func (s Stage) Check() error {
	switch k := s.compiler; {
	case k.emitter != nil:
		return k.emitter.verify()
	case k.output != nil:
		return k.verifyColumns()
	default:
		return k.verifyClasses()
	}
}

// liveClasses lists the classes that the outputs, checks and Operations need, in the order of their making.
func (k *compiler) liveClasses() []*class {
	live := make([]bool, len(k.classes))
	var visit func(id int)
	visit = func(id int) {
		if id >= len(live) || live[id] {
			return
		}
		live[id] = true
		for _, arg := range k.classes[id].args {
			arg.eachClass(visit)
		}
	}
	for _, root := range k.liveRoots() {
		root.eachClass(visit)
	}
	return slices.DeleteFunc(slices.Clone(k.classes), func(c *class) bool { return !live[c.id] })
}

// liveRoots is traceRoots, with the combinations in place of what they were made from.
func (k *compiler) liveRoots() []series {
	if !k.collected {
		return k.traceRoots()
	}
	var roots []series
	add := func(s *combination) {
		for _, id := range s.classes {
			rows, _ := s.rows(id)
			roots = append(roots, rows)
		}
	}
	if k.objective != nil {
		add(k.objective)
	} else {
		roots = append(roots, seriesOf(k.options.Outputs))
	}
	if k.cancelling != nil {
		add(k.cancelling)
	}
	for _, r := range k.requirements {
		add(&r.rows)
	}
	for _, c := range k.applied {
		roots = append(roots, single(reference(c.id, 0)))
	}
	return roots
}

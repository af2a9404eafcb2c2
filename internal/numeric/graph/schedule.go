package graph

import (
	"cmp"
	"slices"
)

// narrow is the most rows that a column can have and still be run on its own.
// Wider ones of one length run together in a loop over tiles, forward and
// backward at once, so that what passes between them stays in the nearest cache.
const narrow = 32

// scheduling is where and when a node runs.
type scheduling struct {
	into    *node // of a deposit: its scatter
	visit   int
	uses    int
	phase   int  // loops of one phase do not depend on each other
	latest  int  // the last phase that its users allow
	escapes bool // it is needed whole, outside its loop
	lastUse *node
	address uint32
	placed  bool

	replayed bool // the output depends on it, and the gradient may need a replay
}

// sorted lists the nodes that roots need, each after its arguments, and counts
// their uses.
func (g *columns) sorted(roots []*node) []*node {
	g.visits++
	var order []*node
	var visit func(x *node)
	visit = func(x *node) {
		if x.kind == extraNode {
			visit(x.args[0])
		}
		if x.visit == g.visits {
			x.uses++
			return
		}
		x.visit, x.uses = g.visits, 1
		for _, arg := range x.args {
			visit(arg)
		}
		order = append(order, x)
		for _, extra := range x.extras {
			extra.visit, extra.uses = g.visits, 0
			order = append(order, extra)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// loop returns the length of the loop that x runs in, or 0 if it runs on its own.
func (x *node) loop() int {
	n := 0
	switch x.kind {
	case elementwiseNode, gatherNode, extraNode:
		n = x.n
	case reduceNode, depositNode, checkNode:
		n = x.args[0].n
	}
	if n <= narrow {
		return 0
	}
	return n
}

// streams reports whether user can take x tile by tile, in the same loop.
func streams(x, user *node) bool {
	return x.loop() > 0 && x.loop() == user.loop() && user.kind != gatherNode && (x.n > 1 || user.kind == extraNode)
}

// wait is how many phases user must come after x. In each phase the nodes that
// run on their own come first.
func wait(x, user *node) int {
	if x.loop() == 0 || streams(x, user) {
		return 0
	}
	return 1
}

// schedule splits order into runs: the nodes of one loop, or nodes of none.
func schedule(order, roots []*node) [][]*node {
	last := 0
	for _, x := range order {
		for _, arg := range x.args {
			x.phase = max(x.phase, arg.phase+wait(arg, x))
		}
		last = max(last, x.phase)
	}
	for _, x := range order {
		x.latest = last
	}
	for _, x := range slices.Backward(order) {
		if x.postponable() {
			x.phase = x.latest
		}
		for _, arg := range x.args {
			arg.latest = min(arg.latest, x.phase-wait(arg, x))
		}
	}
	for _, x := range order {
		for _, arg := range x.args {
			arg.escapes = arg.escapes || !streams(arg, x) || arg.phase != x.phase
		}
	}
	for _, root := range roots {
		root.escapes = true
	}
	together := func(a, b *node) int { return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.loop(), b.loop())) }
	slices.SortStableFunc(order, together)
	var runs [][]*node
	for start := 0; start < len(order); {
		end := start + 1
		for end < len(order) && together(order[start], order[end]) == 0 {
			end++
		}
		runs, start = append(runs, order[start:end]), end
	}
	return runs
}

// postponable reports whether x can join the loop of its first user without
// making more columns outlive their own loops.
func (x *node) postponable() bool {
	if x.loop() == 0 || x.kind != elementwiseNode && x.kind != gatherNode || x.extras != nil {
		return false
	}
	streamed := 0
	for _, arg := range x.args {
		if streams(arg, x) {
			streamed++
		}
	}
	return streamed <= 1
}

package graph

// route is the adjoint of a gather or slice, on its way to the rows of one source.
type route struct {
	adjoint
	rows int    // of the adjoint
	from series // which of them go; all, in order, if empty
	to   series
}

// route sends each row of a to the adjoint of the cell that to lists.
func (d *differentiator) route(a adjoint, to series) {
	groups := groupByClass(&to)
	from := map[int]*series{}
	for _, group := range groups {
		from[group.at(0).class()] = &series{}
	}
	if len(groups) > 1 || groups[0].n < to.n {
		for i := range to.n {
			if cell := to.at(i); !cell.known() {
				from[cell.class()].append(reference(0, i))
			}
		}
	}
	for _, group := range groups {
		if x := d.nodes[group.at(0).class()]; x.active {
			d.routes[x.id] = append(d.routes[x.id], route{a, to.n, *from[x.id], group})
		}
	}
}

// receive adds the routes that lead to x to its adjoint. A long one goes alone,
// so that its factors multiply the few sums and not its many rows.
func (d *differentiator) receive(x *node) {
	var together []route
	for _, r := range d.routes[x.id] {
		infectious := r.steep && r.scalar != nil // an infinite factor must not meet the zeros of other rows
		if !infectious && (r.to.n >= 4*x.n || len(d.routes[x.id]) == 1) {
			outer := adjoint{factor: r.factor, scalar: r.scalar}
			r.factor, r.scalar = 1, nil
			d.receiveAll(x, outer, []route{r})
		} else {
			together = append(together, r)
		}
	}
	if together != nil {
		d.receiveAll(x, adjoint{factor: 1}, together)
	}
}

// receiveAll contributes outer times the sum of routes to x.
func (d *differentiator) receiveAll(x *node, outer adjoint, routes []route) {
	sources := make([]series, len(routes))
	for i, r := range routes {
		outer.hazards = outer.or(r.hazards)
		if sources[i] = d.value(r.adjoint).cells(r.rows); r.from.n > 0 {
			sources[i] = sources[i].pick(&r.from)
		}
	}
	sum, complete := d.scatter(routes, sources, x.n)
	if outer = d.times(outer, sum); !complete {
		outer.needs = afterBranch // the rows that nothing uses may hold anything
	}
	d.contribute(x, outer, x.n)
}

// scatter returns the column of n rows that the cells in sources add up to along
// their routes, and whether those reach every row. If they reach none twice, it is
// a gather.
func (d *differentiator) scatter(routes []route, sources []series, n int) (sum *node, complete bool) {
	cells, reached, count, overlap := make([]Real, n), make([]bool, n), 0, false
	for k, r := range routes {
		for i := range r.to.n {
			row := r.to.at(i).row()
			if reached[row] {
				overlap = true
				continue
			}
			cells[row], reached[row] = sources[k].at(i), true
			count++
		}
	}
	if !overlap {
		return d.gather(seriesOf(cells)), count == n
	}
	deposits := make([]*node, len(routes))
	for k, r := range routes {
		deposits[k] = d.add(node{kind: depositNode, values: r.to, args: []*node{d.gatherAll(sources[k])}})
	}
	sum = d.add(node{kind: scatterNode, n: n, args: deposits})
	for _, deposit := range deposits {
		deposit.into = sum
	}
	return sum, count == n
}

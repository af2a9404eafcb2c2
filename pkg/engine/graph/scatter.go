package graph

// route adds the cells in from to the rows of a column that to refers to.
type route struct {
	from, to series
	masked   bool
}

// route sends each cell of from to the adjoint of the cell that to lists.
func (d *differentiator) route(from, to series, masked bool) {
	send := func(r route) {
		if x := d.nodes[r.to.at(0).class()]; x.active {
			d.routes[x.id] = append(d.routes[x.id], r)
		}
	}
	groups := groupByClass(&to)
	if len(groups) == 1 && groups[0].n == to.n {
		send(route{from, to, masked})
		return
	}
	sources := map[int]*series{}
	for _, group := range groups {
		sources[group.at(0).class()] = &series{}
	}
	for i := range to.n {
		if cell := to.at(i); !cell.known() {
			sources[cell.class()].append(from.at(i))
		}
	}
	for _, group := range groups {
		send(route{*sources[group.at(0).class()], group, masked})
	}
}

// scatter returns the column of n rows that routes add up to, and whether they
// reach every row. If none is reached twice, it is a gather.
func (d *differentiator) scatter(routes []route, n int) (sum *node, complete bool) {
	cells, reached, count, overlap := make([]Real, n), make([]bool, n), 0, false
	for _, r := range routes {
		for i := range r.to.n {
			row := r.to.at(i).row()
			if reached[row] {
				overlap = true
				continue
			}
			cells[row], reached[row] = r.from.at(i), true
			count++
		}
	}
	if !overlap {
		return d.gather(seriesOf(cells)), count == n
	}
	deposits := make([]*node, len(routes))
	for i, r := range routes {
		deposits[i] = d.add(node{kind: depositNode, values: r.to, args: []*node{d.gatherAll(r.from)}})
	}
	sum = d.add(node{kind: scatterNode, n: n, args: deposits})
	for _, deposit := range deposits {
		deposit.into = sum
	}
	return sum, count == n
}

package graph

import "github.com/chainmill/chainmill/pkg/engine/vec"

// stretches splits cells into long runs that step by 0 or 1, and what lies
// between them, for which step is -1.
func stretches(cells []uint32, visit func(start, end, step int)) {
	const minRun = 16
	mixed := 0
	for start := 0; start < len(cells); {
		end, step := start+1, 0
		if end < len(cells) && cells[end] == cells[start]+1 {
			step = 1
		}
		for end < len(cells) && cells[end] == cells[end-1]+uint32(step) {
			end++
		}
		if end-start >= min(minRun, len(cells)) {
			if mixed < start {
				visit(mixed, start, -1)
			}
			visit(start, end, step)
			mixed = end
		}
		start = end
	}
	if mixed < len(cells) {
		visit(mixed, len(cells), -1)
	}
}

func (e *emitter) indexed(op vec.Op, dst, a uint32, cells []uint32) {
	e.add(vec.Instr{Op: op, N: uint16(len(cells)), Dst: dst, A: a, B: uint32(len(e.index))})
	e.index = append(e.index, cells...)
}

func (e *emitter) gather(x *node, row, n int) {
	e.cells = e.cells[:0]
	for i := range n {
		if cell := x.values.at(row + i); cell.known() {
			e.cells = append(e.cells, e.number(cell))
		} else {
			e.cells = append(e.cells, e.home(e.nodes[cell.class()])+uint32(cell.row()))
		}
	}
	dst := e.at(x, row)
	stretches(e.cells, func(start, end, step int) {
		if step < 0 {
			e.indexed(vec.Gather, dst+uint32(start), 0, e.cells[start:end])
		} else {
			e.copy(dst+uint32(start), e.cells[start], end-start, step == 0)
		}
	})
}

func (e *emitter) deposit(x *node, row, n int) {
	e.cells = e.cells[:0]
	for i := range n {
		e.cells = append(e.cells, e.home(x.into)+uint32(x.values.at(row+i).row()))
	}
	source := e.at(x.args[0], row)
	stretches(e.cells, func(start, end, step int) {
		to, from, n := e.cells[start], source+uint32(start), end-start
		switch {
		case n == 1:
			e.add(vec.Instr{Op: vec.Add, N: 1, Dst: to, A: from, B: to})
			return
		case step == 0:
			e.add(vec.Instr{Op: vec.Sum, N: uint16(n), Dst: to, A: from, C: to})
			return
		case step == 1 && n >= vec.Pad:
			// Add writes whole groups of lanes, so the rest go one by one.
			n -= n % vec.Pad
			e.add(vec.Instr{Op: vec.Add, N: uint16(n), Dst: to, A: from, B: to})
			start += n
		}
		if start < end {
			e.indexed(vec.ScatterAdd, 0, source+uint32(start), e.cells[start:end])
		}
	})
}

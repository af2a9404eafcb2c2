package graph

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// printer writes a Stage.
type printer struct {
	*compiler
	text  strings.Builder
	names map[int]string // of classes or nodes, by id, numbered in the order of their lines
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

func number(x float64) string {
	switch {
	case math.Abs(x) == math.MaxFloat64:
		return strings.Replace(number(math.Copysign(1, x)), "1", "max", 1)
	case x == math.SmallestNonzeroFloat64:
		return "tiny"
	case x == 0:
		return "0" // whatever its sign
	}
	return fmt.Sprintf("%.4g", x)
}

// list prints the first few of n items.
func list(n int, item func(i int) string) string {
	const most = 6
	var items []string
	for i := range min(n, most) {
		items = append(items, item(i))
	}
	if n > most {
		items = append(items[:most/2], "...")
	}
	return strings.Join(items, ", ")
}

// series prints one value, a range of rows, or a list. size gives the length of what a name stands for.
func (p *printer) series(s series, size func(id int) int) string {
	element := func(i int) string {
		switch x := s.at(i); {
		case x.known():
			return number(x.float())
		case size(x.class()) == 1:
			return p.names[x.class()]
		default:
			return fmt.Sprintf("%s[%d]", p.names[x.class()], x.row())
		}
	}
	switch {
	case s.n > 0 && s.uniform():
		return element(0)
	case !s.run() || s.step != 1:
		return "{" + list(s.n, element) + "}"
	}
	first := s.at(0)
	if s.n == size(first.class()) {
		return p.names[first.class()]
	}
	return fmt.Sprintf("%s[%d:%d]", p.names[first.class()], first.row(), first.row()+s.n)
}

func (p *printer) rows(s series) string {
	return p.series(s, func(id int) int { return p.Trace.classes[id].rows })
}

func (p *printer) cells(s series) string {
	return p.series(s, func(id int) int { return p.nodes[id].n })
}

// definition prints "name[n] = value", without the length if that is 1.
func (p *printer) definition(id, n int, value string) {
	if n == 1 {
		p.line("%s = %s", p.names[id], value)
	} else {
		p.line("%s[%d] = %s", p.names[id], n, value)
	}
}

func (p *printer) classes() {
	live := slices.DeleteFunc(p.liveClasses(), func(c *class) bool { return c.kind == inputClass })
	p.names = map[int]string{0: "in"}
	for i, c := range live {
		p.names[c.id] = fmt.Sprint("t", i+1)
	}
	for _, c := range live {
		args := list(len(c.args), func(i int) string { return p.rows(c.args[i]) })
		p.definition(c.id, c.rows, c.name()+"("+args+")"+c.remarks())
	}
	if !p.collected {
		for _, c := range p.checks {
			p.line("check %s <= %s <= %s", number(c.low), p.rows(c.values), number(c.high))
		}
	}
	for _, r := range p.requirements {
		for _, id := range r.rows.classes {
			if rows, _ := r.rows.rows(id); rows.n > 0 {
				p.line("check %s <= %s <= %s", number(r.low), p.rows(rows), number(r.high))
			}
		}
	}
	if p.cancelling != nil {
		p.line("size = %s", p.combination(p.cancelling))
	}
	if p.objective == nil {
		p.line("out = %s", p.rows(seriesOf(p.options.Outputs)))
	} else {
		p.line("out = %s", p.combination(p.objective))
	}
}

func (c *class) name() string {
	switch c.kind {
	case sumClass, longSumClass:
		return "Sum"
	case dotClass, longDotClass:
		return "Dot"
	case callClass:
		return "Call " + c.function.Name
	case appliedClass:
		return fmt.Sprintf("Apply %T", c.operation)
	}
	return opName(c.op)
}

func opName(op vec.Op) string {
	if op == detach {
		return "Detach"
	}
	return op.String()
}

func (c *class) remarks() (text string) {
	if c.cyclic() {
		text += "; recurrence"
	}
	if c.same != nil {
		text += fmt.Sprintf("; %d distinct", len(slices.Compact(slices.Sorted(slices.Values(c.same)))))
	}
	if c.offset > farOffset {
		text += "; offset"
	}
	return text
}

func (p *printer) combination(s *combination) string {
	var terms []string
	if s.constant != 0 {
		terms = append(terms, number(s.constant))
	}
	for _, id := range slices.Sorted(slices.Values(s.classes)) {
		rows, weights := s.rows(id)
		if rows.n == 0 {
			continue
		}
		term := p.rows(rows)
		if !weights.uniform() || weights.at(0) != Int(1) {
			term = p.rows(weights) + " * " + term
		}
		if rows.n > 1 {
			term = "sum(" + term + ")"
		}
		terms = append(terms, term)
	}
	if terms == nil {
		return "0"
	}
	return strings.ReplaceAll(strings.Join(terms, " + "), "+ -", "- ")
}

func (p *printer) columns() {
	p.names = map[int]string{p.input.id: "in"}
	count := 0
	for _, x := range p.sorted(p.roots()) {
		switch {
		case x.kind == inputNode:
		case x.kind == constantNode:
			p.names[x.id] = p.cells(x.values)
		case x.kind == sliceNode:
			p.names[x.id] = p.cells(x.cells(x.n))
		case x == p.doubt:
			p.line("replay unless %s is finite", p.names[x.args[0].id])
		case x.kind == checkNode:
			p.line("check %s <= %s <= %s", p.names[x.args[1].id], p.names[x.args[0].id], p.names[x.args[2].id])
		default:
			count++
			p.names[x.id] = fmt.Sprint("v", count)
			p.definition(x.id, max(x.n, x.values.n), p.column(x))
		}
	}
	if p.totalSize != nil {
		p.line("size = %s", p.names[p.totalSize.id])
	}
	p.line("out = %s", p.names[p.output.id])
	if p.derivative != nil {
		p.line("gradient = %s", p.names[p.derivative.id])
	}
}

func (p *printer) column(x *node) string {
	args := "(" + list(len(x.args), func(i int) string { return p.names[x.args[i].id] }) + ")"
	switch x.kind {
	case extraNode:
		return fmt.Sprintf("Partial %d%s", x.offset, args)
	case gatherNode:
		return "Gather(" + p.cells(x.values) + ")"
	case scatterNode:
		return "Scatter" + args
	case depositNode:
		rows := list(x.values.n, func(i int) string { return fmt.Sprint(x.values.at(i).row()) })
		return "Deposit" + args + " in rows " + rows
	case callNode:
		return "Call " + x.function.Name + args
	case applyNode:
		return fmt.Sprintf("Apply %T%s", x.operation, args)
	case applyAdjointNode:
		return "ApplyAdjoint" + args
	case stepsNode:
		strands := x.steps.strands
		return "Steps " + list(len(strands), func(i int) string { return opName(strands[i].op) }) + " " + args
	case stepsAdjointNode:
		return "StepsAdjoint" + args
	}
	return opName(x.op) + args
}

func (p *printer) instructions() {
	program := p.emitter.program
	known := map[uint32]series{zeroCell: single(Real{})}
	for _, c := range program.constants {
		known[c.address] = c.values
	}
	p.line("in = %v", program.in)
	for _, s := range p.emitter.stages {
		for _, in := range s.instructions {
			var outputs, operands []string
			for _, cells := range in.Writes(s.index) {
				outputs = append(outputs, cellsText(cells))
			}
			for _, cells := range in.Reads(s.index) {
				values, ok := known[cells[0]]
				if ok && values.n == len(cells) && consecutive(cells) {
					operands = append(operands, p.cells(values))
				} else {
					operands = append(operands, cellsText(cells))
				}
			}
			p.line("%s = %v(%s)", strings.Join(outputs, ", "), in.Op, strings.Join(operands, ", "))
		}
		if s.host != nil {
			reads, writes := s.host.touches()
			p.line("%v = Go(%s)", writes, list(len(reads), func(i int) string { return reads[i].String() }))
		}
	}
	p.line("out = %v", program.out)
	if program.gradient.n > 0 {
		p.line("gradient = %v", program.gradient)
	}
}

func (s span) String() string {
	switch {
	case s == span{failedCell, 1}:
		return "failed"
	case s == span{doubtCell, 1}:
		return "replay"
	case s.n == 1:
		return fmt.Sprintf("m[%d]", s.start)
	}
	return fmt.Sprintf("m[%d:%d]", s.start, s.start+s.n)
}

func cellsText(cells []uint32) string {
	if consecutive(cells) {
		return span{int(cells[0]), len(cells)}.String()
	}
	return "m[" + list(len(cells), func(i int) string { return fmt.Sprint(cells[i]) }) + "]"
}

func consecutive(cells []uint32) bool {
	for i, cell := range cells {
		if cell != cells[0]+uint32(i) {
			return false
		}
	}
	return true
}

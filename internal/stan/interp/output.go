package interp

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// maxMessage is the most bytes that the message of a reject or fatal_error keeps.
const maxMessage = 2048

func (c *compiler) output(s *check.Output) statement {
	site := c.site(&s.Node)
	values := each(s.Pieces, func(p check.Piece) container { return c.container(p.Value) })
	// The values are evaluated even if there is no room for them, as they may draw or fail.
	format := func(m *Machine, room int) []byte {
		f := formatter{b: m.b, room: room}
		mark := m.arena.Mark()
		for i, piece := range s.Pieces {
			if piece.Value == nil {
				f.write(piece.Text)
			} else {
				f.value(values[i](m), piece.Value.Type())
			}
		}
		m.arena.Release(mark)
		return f.text
	}
	if s.Kind == check.Print {
		return func(m *Machine) flow {
			if m.trace != nil {
				if m.guard == one || !m.Retry {
					m.decline()
				}
				// A print on a condition is mostly a warning, and should cost nothing until it is due.
				m.b.Reject()
				m.inconclusive = true
				return next
			}
			room := m.host.Printer.room()
			if line := format(m, room); room > 0 {
				m.host.Printer.write(append(line, '\n'))
			}
			return next
		}
	}
	return func(m *Machine) flow {
		if m.trace != nil {
			m.b.Reject()
			m.inconclusive = m.inconclusive || s.Kind == check.FatalError
			return rejected
		}
		text := format(m, maxMessage)
		message := strings.ToValidUTF8(string(text[:min(len(text), maxMessage)]), "")
		if m.site = site; s.Kind == check.FatalError {
			panic(fatalError{errors.New(message)})
		}
		panic(&graph.DomainError{Message: message})
	}
}

// formatter spells values as Stan prints them, until the text has no more room.
type formatter struct {
	b    *graph.Builder
	text []byte
	room int
}

func (f *formatter) full() bool { return len(f.text) >= f.room }

func (f *formatter) write(s string) {
	if !f.full() {
		f.text = append(f.text, s...)
	}
}

func (f *formatter) value(v value.Value, t value.Type) {
	switch {
	case f.full():
	case len(v.Dims) > 0:
		f.list("[", v.Dims[0], "]", func(i int) { f.value(v.At(i), t) })
	case v.Kind == value.Tuple:
		f.list("(", len(v.Parts), ")", func(i int) { f.value(v.Parts[i], t.Parts[i]) })
	default:
		switch x, _ := f.b.Value(v.Data[0]); {
		case math.IsNaN(x) || math.IsInf(x, 0):
			f.write(strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+")))
		case t.Kind == value.Int:
			f.write(strconv.Itoa(int(x)))
		default:
			f.write(strconv.FormatFloat(x, 'g', 6, 64))
		}
	}
}

func (f *formatter) list(opening string, n int, closing string, element func(i int)) {
	f.write(opening)
	for i := 0; i < n && !f.full(); i++ {
		if i > 0 {
			f.write(",")
		}
		element(i)
	}
	f.write(closing)
}

package value

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// LimitError is what an Arena panics with, before allocating, when asked to pass its limit.
// Whoever runs a program recovers it.
type LimitError struct {
	Need  float64 // bytes, at least
	Limit int     // bytes
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the program's variables need at least %.0f MiB, more than the %d MiB of memory allowed; make them smaller", math.Ceil(e.Need/(1<<20)), e.Limit>>20)
}

// Arena hands out storage for values, as a stack: Release frees all that came after a Mark.
// Once warm it does not allocate. Storage is not cleared.
type Arena struct {
	budget budget
	reals  pool[graph.Real]
	ints   pool[int]
	values pool[Value]
	apart  map[*Value]int // the bytes that Replace has given to each
}

// NewArena makes an arena that never holds more than limit bytes.
func NewArena(limit int) *Arena { return &Arena{budget: budget{limit: limit}, apart: map[*Value]int{}} }

// OnGrowth sets what is told the bytes that the arena is about to hold. It may panic to prevent that.
func (a *Arena) OnGrowth(grow func(held int)) { a.budget.grow = grow }

// Mark is a height of the arena's stack. The zero Mark is the empty arena.
type Mark struct{ reals, ints, values position }

// Mark gives the present height.
func (a *Arena) Mark() Mark { return Mark{a.reals.top, a.ints.top, a.values.top} }

// Release frees everything handed out since m was taken.
func (a *Arena) Release(m Mark) { a.reals.top, a.ints.top, a.values.top = m.reals, m.ints, m.values }

// Reset frees everything.
func (a *Arena) Reset() {
	a.Release(Mark{})
	if len(a.apart) == 0 {
		return
	}
	for _, bytes := range a.apart {
		a.budget.held -= bytes
	}
	clear(a.apart)
}

// Replace makes *home a copy of v that no Release frees, as home may be older than the latest Mark.
// The copy counts against the limit until home is replaced again, or the arena is reset.
func (a *Arena) Replace(home *Value, v Value) {
	bytes := v.bytes()
	held := a.budget.held - a.apart[home] + bytes
	if held > a.budget.limit {
		panic(&LimitError{float64(held), a.budget.limit})
	}
	if a.budget.grow != nil {
		a.budget.grow(held)
	}
	a.budget.held, a.apart[home], *home = held, bytes, v.Keep()
}

func (v Value) bytes() int {
	n := len(v.Data) * int(unsafe.Sizeof(graph.Real{}))
	for _, part := range v.Parts {
		n += int(unsafe.Sizeof(part)) + part.bytes()
	}
	return n
}

// Reals gives room for n numbers.
func (a *Arena) Reals(n int) []graph.Real { return a.reals.take(n, &a.budget) }

// Ints gives room for n sizes or indices.
func (a *Arena) Ints(n int) []int { return a.ints.take(n, &a.budget) }

// Values gives room for n arguments or tuple parts.
func (a *Arena) Values(n int) []Value { return a.values.take(n, &a.budget) }

// Dims copies dims into the arena.
func (a *Arena) Dims(dims ...int) []int {
	own := a.Ints(len(dims))
	copy(own, dims)
	return own
}

// Count is the product of dims, none of them negative. It panics with a LimitError when that many
// elements could never fit, so that the product cannot overflow. A zero does not excuse the other
// dimensions, as loops still run over them.
func (a *Arena) Count(dims ...int) int {
	bound := 1
	for _, d := range dims {
		if d > a.budget.limit/bound {
			need := float64(unsafe.Sizeof(graph.Real{}))
			for _, d := range dims {
				need *= float64(max(d, 1))
			}
			panic(&LimitError{need, a.budget.limit})
		}
		bound *= max(d, 1)
	}
	return Count(dims)
}

// New gives a value, not a Tuple, whose elements the caller must set. It copies dims.
func (a *Arena) New(kind Kind, dims ...int) Value {
	return Value{Kind: kind, Data: a.Reals(a.Count(dims...)), Dims: a.Dims(dims...)}
}

// Like gives a value of v's kind and shape, not a Tuple, whose elements the caller must set.
func (a *Arena) Like(v Value) Value {
	return Value{Kind: v.Kind, Dims: v.Dims, Data: a.Reals(len(v.Data))}
}

// Scalar wraps x as an Int or a Real.
func (a *Arena) Scalar(kind Kind, x graph.Real) Value {
	data := a.Reals(1)
	data[0] = x
	return Value{Kind: kind, Data: data}
}

// Tuple gives a tuple that shares the storage of parts.
func (a *Arena) Tuple(parts ...Value) Value {
	own := a.Values(len(parts))
	copy(own, parts)
	return Value{Kind: Tuple, Parts: own}
}

// Clone gives a copy of v that shares nothing with it.
func (a *Arena) Clone(v Value) Value {
	c := Value{Kind: v.Kind, Dims: a.Dims(v.Dims...), Data: a.Reals(len(v.Data)), Parts: a.Values(len(v.Parts))}
	copy(c.Data, v.Data)
	for i, part := range v.Parts {
		c.Parts[i] = a.Clone(part)
	}
	return c
}

// budget counts the bytes that an arena's pools hold.
type budget struct {
	held, limit int
	grow        func(held int)
}

type position struct{ chunk, offset int }

// pool is a stack in chunks, so that growing it moves nothing already handed out.
type pool[T any] struct {
	chunks [][]T
	top    position
}

// Chunks double in length between these bounds, unless one request needs more.
const (
	firstChunk = 256
	doublings  = 8
)

func (p *pool[T]) take(n int, b *budget) []T {
	if n == 0 {
		return nil
	}
	if p.top.chunk >= len(p.chunks) || n > len(p.chunks[p.top.chunk])-p.top.offset {
		p.advance(n, b)
	}
	start := p.top.offset
	p.top.offset += n
	return p.chunks[p.top.chunk][start:p.top.offset:p.top.offset]
}

// advance moves the top to the start of a free chunk of at least n elements.
func (p *pool[T]) advance(n int, b *budget) {
	next := p.top.chunk
	if p.top.offset > 0 {
		next++
	}
	if next == len(p.chunks) || len(p.chunks[next]) < n {
		var element T
		size := int(unsafe.Sizeof(element))
		// Free chunks are given up, so that only what is live counts against the limit.
		for _, free := range p.chunks[next:] {
			b.held -= len(free) * size
		}
		clear(p.chunks[next:])
		p.chunks = p.chunks[:next]
		room := (b.limit - b.held) / size
		if n > room {
			panic(&LimitError{float64(b.held) + float64(n)*float64(size), b.limit})
		}
		length := max(n, min(firstChunk<<min(next, doublings), room/4))
		if b.grow != nil {
			b.grow(b.held + length*size)
		}
		p.chunks = append(p.chunks, make([]T, length))
		b.held += length * size
	}
	p.top = position{chunk: next}
}

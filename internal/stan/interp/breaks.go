package interp

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/quadrature"
)

// This file shows an integrator where its integrand jumps or bends.

// bending holds the functions of scalars that have a kink where their first argument passes their second, or zero.
var bending = []string{"abs", "fmin", "fmax", "fdim"}

// kinked makes f note its kink in a survey.
func kinked(site int, f func(*graph.Builder, []graph.Real) graph.Real, args []scalar) scalar {
	return func(m *Machine) graph.Real {
		start := m.push(args)
		m.at(site)
		result := f(m.b, m.stack[start:])
		if s := m.survey; s != nil && len(s.kinks) < maxNoted {
			position := m.stack[start]
			if len(args) > 1 {
				position = m.b.Sub(position, m.stack[start+1])
			}
			s.kinks = append(s.kinks, switchValue{position: position, side: m.b.Less(position, zero)})
		}
		m.stack = m.stack[:start]
		return result
	}
}

// sidesAndPositions calls the function, and returns those two for each of its switches and kinks.
func (cb *callback) sidesAndPositions(m *Machine, inputs []graph.Real) (pairs []graph.Real) {
	found := cb.survey(m, inputs)
	for _, s := range slices.Concat(found.switches, found.kinks) {
		if m.trace == nil || isSymbol(s.side) {
			pairs = append(pairs, s.side, s.position)
		}
	}
	return pairs
}

func (q *integral) switches(s *quadrature.Switches, at quadrature.Point) {
	copy(q.breaks.in, q.f.in)
	q.breaks.in[0], q.breaks.in[1] = at.X, at.XC
	for pair := range slices.Chunk(q.breaks.take(), 2) {
		s.Sides, s.Positions = append(s.Sides, pair[0]), append(s.Positions, pair[1])
	}
}

// inspect calls the function on the tape, and returns its switches, or none if it fails.
func (q *integral) inspect(at quadrature.Point) (switches []switchValue) {
	f := q.f
	f.in[0], f.in[1] = at.X, at.XC
	f.inputs = f.m.Inputs(f.inputs, f.in, true)
	f.m.aside(Mode{Gradient: true}, func() { switches = q.survey(f.m, f.inputs).switches })
	return switches
}

func (q *integral) signs(s *quadrature.Switches, at quadrature.Point) {
	q.inspect(at)
	for _, x := range q.f.m.tape.Values()[len(q.f.in):] {
		side, _ := graph.Bool(x > 0).Const()
		s.Sides, s.Positions = append(s.Sides, side), append(s.Positions, x)
	}
}

// movement follows the first switch to differ, as later ones may only follow from it.
func (q *integral) movement(before, after quadrature.Point) []float64 {
	if !q.gradient {
		return nil
	}
	later := q.inspect(after)
	for i, s := range q.inspect(before) {
		if i >= len(later) || s.side == later[i].side {
			continue
		}
		q.f.m.tape.Gradient(q.row, q.f.inputs, []graph.Real{s.position}, []float64{1})
		byX, speeds := q.row[0]-q.row[1], q.row[2:] // xc falls as x rises
		for k, slope := range speeds {
			if slope != 0 {
				speeds[k] = -slope / byX
			}
		}
		return speeds
	}
	return slices.Repeat([]float64{math.NaN()}, len(q.partials))
}

package ode

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// Switches tells where a right-hand side may jump.
type Switches interface {
	// Sides appends to dst numbers that stay the same until (t, y) crosses a boundary.
	Sides(dst []float64, t float64, y []float64) []float64
	// Normal returns the gradient, by t, y and the parameters, of a function that is constant along
	// the boundary between two nearby points, or nil if none lies between them.
	Normal(before, after Point) []float64
}

// Point is a time and the states then.
type Point struct {
	T float64
	Y []float64
}

// jumps adds to the sensitivities what their equations leave out. Where f changes from f⁻ to f⁺
// at a time τ that moves with the parameters, they change by (f⁻ - f⁺) dτ (Galán, Feehery and
// Barton 1999). Error control has made the step across a jump short, so the change waits for its end.
type jumps struct {
	*coupled
	method stepper

	passed, end, beyond, middle probe
	// change is to the sensitivities from the time since on. It is empty if the last step had no jump.
	change []float64
	since  float64

	interpolated, before, after, movement []float64
}

// probe is a point on the solution, in the stepper's time, and its sides.
type probe struct {
	t        float64
	y, sides []float64
}

func (p *probe) set(to *probe) {
	p.t, p.y, p.sides = to.t, append(p.y[:0], to.y...), append(p.sides[:0], to.sides...)
}

func (j *jumps) start(c *coupled, method stepper) {
	j.coupled, j.method, j.change = c, method, j.change[:0]
	j.interpolated, j.movement = resize(j.interpolated, c.n*c.width), resize(j.movement, c.width)
	for _, v := range [...]*[]float64{&j.before, &j.after, &j.end.y, &j.middle.y} {
		*v = resize(*v, c.n)
	}
	j.passed.t, j.passed.y = 0, append(j.passed.y[:0], c.Y0...)
	j.passed.sides = c.Switches.Sides(j.passed.sides[:0], c.T0, c.Y0)
}

func (j *jumps) look(p *probe, t float64) {
	j.method.interpolate(t, p.y, j.interpolated)
	p.t, p.sides = t, j.Switches.Sides(p.sides[:0], j.T0+t, p.y)
}

// step takes the method's step, and finds each boundary that it crossed by bisection.
func (j *jumps) step(end float64) (float64, error) {
	if len(j.change) > 0 {
		j.method.shift(j.change)
		j.change = j.change[:0]
	}
	reached, err := j.method.step(end)
	if err != nil {
		return 0, err
	}
	j.look(&j.end, reached)
	// A side that is NaN, or changes at every point, must not hold up the solve.
	const maxCrossings = 8
	for crossings := 0; crossings < maxCrossings && !slices.Equal(j.passed.sides, j.end.sides); crossings++ {
		j.beyond.set(&j.end)
		for j.beyond.t-j.passed.t > j.RelTol*reached {
			if j.look(&j.middle, (j.passed.t+j.beyond.t)/2); slices.Equal(j.middle.sides, j.passed.sides) {
				j.passed.set(&j.middle)
			} else {
				j.beyond.set(&j.middle)
			}
		}
		if err := j.cross(); err != nil {
			return 0, err
		}
		j.passed.set(&j.beyond)
	}
	j.passed.set(&j.end)
	return reached, nil
}

// cross adds the change between the points passed and beyond.
func (j *jumps) cross() error {
	from, to := Point{j.T0 + j.passed.t, j.passed.y}, Point{j.T0 + j.beyond.t, j.beyond.y}
	normal := j.Switches.Normal(from, to)
	if normal == nil {
		return nil
	}
	if err := j.system.Derivative(from.T, from.Y, j.before); err != nil {
		return err
	}
	if err := j.system.Derivative(to.T, to.Y, j.after); err != nil {
		return err
	}
	byStates := normal[1:][:j.n]
	rate := normal[0] + vec.DotProduct(byStates, j.before)
	if back := normal[0] + vec.DotProduct(byStates, j.after); rate*back < 0 {
		rate -= back // both sides lead to the boundary, and the solution slides along it
	}
	if rate == 0 {
		return nil
	}
	j.interpolate(j.passed.t, j.middle.y, j.interpolated)
	clear(j.movement[copy(j.movement, normal[1+j.n:][:j.Parameters]):])
	vec.MatTVecAdd(j.movement, j.interpolated, byStates)
	if len(j.change) == 0 {
		j.change, j.since = resize(j.change, j.n*j.width), j.passed.t
	}
	for i := range j.n {
		row := j.change[i*j.width:][:j.width]
		vec.AddScaled(row, row, (j.after[i]-j.before[i])/rate, j.movement)
	}
	return nil
}

func (j *jumps) interpolate(t float64, states, sensitivities []float64) {
	j.method.interpolate(t, states, sensitivities)
	if len(j.change) > 0 && t >= j.since {
		vec.AddScaled(sensitivities, sensitivities, 1, j.change)
	}
}

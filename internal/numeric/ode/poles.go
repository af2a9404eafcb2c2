package ode

import "math"

// A pole is a value of a state at which f has an infinite slope, as sqrt(y) has at 0. The slope is
// left out of the Jacobian: an instant adds nothing to the integral, and a state that waits there,
// as before a first dose, has no sensitivities for it to multiply.
func (c *coupled) notePole(state int, value float64) {
	if c.poles == nil {
		c.poles, c.spoiled = map[int]float64{}, map[int]bool{}
	}
	c.poles[state] = value
}

// spoilAtPoles is for a state that waits at a pole and does have sensitivities. From then on, those
// columns of s are NaN.
func (c *coupled) spoilAtPoles(y, s []float64) {
	if c.poles == nil {
		return
	}
	for state, value := range c.poles {
		for column, x := range s[state*c.width:][:c.width] {
			if y[state] == value && x != 0 {
				c.spoiled[column] = true
			}
		}
	}
	for i := range s {
		if c.spoiled[i%c.width] {
			s[i] = math.NaN()
		}
	}
}

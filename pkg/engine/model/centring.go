package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Learn returns the centring under which some draws of the posterior are likeliest. It also returns how much
// of a funnel they show: the most that the log of any element's sd varies among them.
func (h *Hierarchy) Learn(poll Poll, draws [][]float64) (centring []float64, funnel float64) {
	const mostDraws = 200
	runner := h.parents.NewRunner(poll)
	var used, parents [][]float64
	for i := 0; i < len(draws); i += 1 + len(draws)/mostDraws {
		if row := make([]float64, 2*len(h.elements)); runner.Evaluate(draws[i], nil, row) {
			used, parents = append(used, draws[i]), append(parents, row)
		}
	}
	centring = make([]float64, 2*len(h.elements))
	e := elementDraws{make([]float64, len(used)), make([]float64, len(used)), make([]float64, len(used))}
	for k, i := range h.free {
		if len(used) == 0 || poll() != nil {
			break
		}
		for n, x := range used {
			e.values[n], e.locations[n], e.scales[n] = x[i], parents[n][2*k], parents[n][2*k+1]
		}
		centring[2*k], centring[2*k+1] = e.learn()
		funnel = max(funnel, e.variation(centring[2*k]))
	}
	return centring, funnel
}

// elementDraws are the draws of one element.
type elementDraws struct{ values, locations, scales []float64 }

// learn tries precisions from far below that of the element's own prior upward, until they get worse.
func (e elementDraws) learn() (a, y float64) {
	typical := slices.Sorted(slices.Values(e.scales))[len(e.scales)/2]
	_, least := e.fit(0)
	for relative, worse := 0.03, 0; relative < 1e12 && worse < 3; relative *= 2.5 {
		precision := relative / (typical * typical)
		// A precision must earn its place: a y that fits the noise of a few draws would only bend the funnel.
		centre, loss := e.fit(precision)
		if worse++; loss < least-0.005 {
			a, y, least, worse = precision, centre, loss, 0
		} else if relative < 1 {
			worse = 0
		}
	}
	return a, y
}

// fit returns the y that suits a precision, by least squares, and the mean loss. That is Student's t's, since
// the element's prior may have heavy tails.
func (e elementDraws) fit(a float64) (y, loss float64) {
	const degrees = 7
	var along, length float64
	for n, x := range e.values {
		variance := e.scales[n] * e.scales[n]
		w := 1 / (1 + a*variance)
		along, length = along+a*(x-w*e.locations[n]), length+a*(1-w)
	}
	if a > 0 {
		y = along / length
	}
	for n, x := range e.values {
		variance := e.scales[n] * e.scales[n]
		w := 1 / (1 + a*variance)
		residual := x - y - w*(e.locations[n]-y)
		spread := 1 + residual*residual/(w*variance*degrees)
		spread *= spread
		loss += math.Log(w*spread*spread*spread*spread) / 2 // the power is degrees + 1
	}
	return y, loss / float64(len(e.values))
}

// variation is the sd of the log of the element's sd.
func (e elementDraws) variation(a float64) float64 {
	logSDs := make([]float64, len(e.scales))
	for n, scale := range e.scales {
		logSDs[n] = -math.Log(1/(scale*scale)+a) / 2
	}
	return stat.StdDev(logSDs, nil)
}

package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/vec"
	"github.com/chainmill/chainmill/pkg/fault"
)

// MaxGridPoints bounds a grid.
const MaxGridPoints = 1 << 22

// GridRequest asks for a model's density along one axis, or over the plane of two.
type GridRequest struct {
	Model  model.Spec      `json:"model"`
	Data   json.RawMessage `json:"data,omitempty"`
	Values *data.Set       `json:"-"` // in place of Data
	Axes   []Axis          `json:"axes"`
	// At holds each other parameter, named by element, at a value.
	At map[string]float64 `json:"at,omitempty"`
}

// Axis is evenly spaced values of a parameter, from one end to the other.
type Axis struct {
	// Variable names an element. By default it is the first that is not otherwise named.
	Variable string  `json:"variable,omitempty"`
	From     float64 `json:"from"`
	To       float64 `json:"to"`
	// Points is 201 by default. An integer parameter takes every whole number between the ends.
	Points int `json:"points,omitempty"`
}

// Size is about how many points the grid has.
func (r GridRequest) Size() float64 {
	size := 1.0
	for _, a := range r.Axes {
		size *= float64(cmp.Or(a.Points, defaultGridPoints))
	}
	return size
}

const defaultGridPoints = 201

// Grid is a density on the natural scale, normalised only as far as the model is.
type Grid struct {
	Axes []GridAxis
	// LogDensity has the last axis moving fastest.
	LogDensity []float64
}

// GridAxis is the values that a parameter takes.
type GridAxis struct {
	Variable string    `json:"variable"`
	Values   []float64 `json:"values"`
	Integer  bool      `json:"integer,omitempty"`
}

// Reply is the JSON form, in which log_density and density are each a list, or a list for each value of the first axis.
func (g *Grid) Reply() GridReply {
	density := make([]float64, len(g.LogDensity))
	vec.ExpSlice(density, g.LogDensity)
	shaped := func(values diagnostics.Stats) any {
		if len(g.Axes) == 1 {
			return values
		}
		return slices.Collect(slices.Chunk(values, len(g.Axes[1].Values)))
	}
	return GridReply{Axes: g.Axes, LogDensity: shaped(g.LogDensity), Density: shaped(density)}
}

// GridReply has a list of values for one axis, and a list of such lists for two.
type GridReply struct {
	Axes       []GridAxis `json:"axes"`
	LogDensity any        `json:"log_density"`
	Density    any        `json:"density"`
}

// EvaluateGrid computes a density on a grid.
func EvaluateGrid(ctx context.Context, request GridRequest, scheduler run.Scheduler) (*Grid, error) {
	if n := len(request.Axes); n < 1 || n > 2 {
		return nil, fault.At("/axes", `axes lists one or two, such as [{"from": -3, "to": 3}], not %d`, n)
	}
	g := new(Grid)
	var target model.Target
	var origin []float64
	var moving []int
	c := run.NewCrew(ctx, scheduler)
	err := c.One(func(w *run.Worker) error {
		m, err := compile(w.Poll, request.Model, request.Data, request.Values, c.Limits().Model)
		if err == nil {
			target = m.Posterior(model.Natural)
			origin, moving, err = g.lay(request, target.Coordinates())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	const perTask = 1024
	evaluator := run.NewWorkspace(func(w *run.Worker) model.Evaluator { return target.NewEvaluator(w.Poll) })
	err = c.Each((len(g.LogDensity)+perTask-1)/perTask, func(w *run.Worker, task int) error {
		e, x := evaluator.Of(w), slices.Clone(origin)
		for i := task * perTask; i < min((task+1)*perTask, len(g.LogDensity)); i++ {
			rest := i
			for a, axis := range slices.Backward(g.Axes) {
				x[moving[a]], rest = axis.Values[rest%len(axis.Values)], rest/len(axis.Values)
			}
			g.LogDensity[i] = e.LogDensity(x)
		}
		return e.Err()
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

// lay makes the axes. It returns a point with the values that are held, and the coordinate of each axis.
func (g *Grid) lay(request GridRequest, coordinates []model.Coordinate) (origin []float64, moving []int, err error) {
	names, places := make([]string, len(coordinates)), map[string]int{}
	for i, c := range coordinates {
		names[i], places[c.Name] = c.Name, i
	}
	origin, taken := make([]float64, len(names)), make([]bool, len(names))
	take := func(name, pointer string) (int, error) {
		i, ok := places[strings.ReplaceAll(name, " ", "")]
		if !ok {
			return 0, fault.At(pointer, "the model has no scalar parameter or element %.100q; it has %s", name, cmp.Or(fault.List(names), "none"))
		}
		if taken[i] {
			return 0, fault.At(pointer, "%s is named twice among axes and at", name)
		}
		taken[i] = true
		return i, nil
	}
	for _, name := range slices.Sorted(maps.Keys(request.At)) {
		i, err := take(name, "/at")
		if err != nil {
			return nil, nil, err
		}
		if origin[i] = request.At[name]; coordinates[i].Integer && origin[i] != math.Trunc(origin[i]) {
			return nil, nil, fault.At("/at", "%s is an integer, and cannot be %v", name, origin[i])
		}
	}
	moving = make([]int, len(request.Axes))
	for a, axis := range request.Axes {
		if axis.Variable != "" {
			if moving[a], err = take(axis.Variable, fmt.Sprintf("/axes/%d/variable", a)); err != nil {
				return nil, nil, err
			}
		}
	}
	size := 1
	for a, axis := range request.Axes {
		pointer := fmt.Sprintf("/axes/%d", a)
		if axis.Variable == "" {
			if moving[a] = slices.Index(taken, false); moving[a] < 0 {
				return nil, nil, fault.At(pointer, "no parameter is left for this axis")
			}
			taken[moving[a]] = true
		}
		laid, err := axis.lay(coordinates[moving[a]], pointer, MaxGridPoints/size)
		if err != nil {
			return nil, nil, err
		}
		g.Axes, size = append(g.Axes, laid), size*len(laid.Values)
	}
	if i := slices.Index(taken, false); i >= 0 {
		return nil, nil, fault.At("/at", `%s is on no axis; hold it at a value, as in "at": {%[1]q: 1}`, names[i])
	}
	g.LogDensity = make([]float64, size)
	return origin, moving, nil
}

func (a Axis) lay(c model.Coordinate, pointer string, most int) (GridAxis, error) {
	points := float64(cmp.Or(a.Points, defaultGridPoints))
	if c.Integer {
		a.From, a.To = math.Ceil(a.From), math.Floor(a.To)
		if points = a.To - a.From + 1; a.Points != 0 && float64(a.Points) != points {
			return GridAxis{}, fault.At(pointer+"/points", "%s is an integer, and takes each of the %g whole numbers between the ends; leave points out", c.Name, points)
		}
	}
	switch {
	case !(a.From < a.To) || !run.Finite(a.To-a.From) || points < 2:
		return GridAxis{}, fault.At(pointer, "an axis needs from below to, and at least two points")
	case points > float64(most):
		return GridAxis{}, fault.New(fault.TooLarge, "the grid is over the limit of %d points", MaxGridPoints).At(pointer)
	}
	values := make([]float64, int(points))
	for i := range values {
		values[i] = a.From + (a.To-a.From)*float64(i)/(points-1)
	}
	values[len(values)-1] = a.To
	return GridAxis{Variable: c.Name, Values: values, Integer: c.Integer}, nil
}

package plot

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/inspect"
)

// Landscape is a density on a grid, relative to its peak. A path, which has a list of values for each
// axis, is drawn over a plane, or below a curve. It breaks where it leaves the grid.
func Landscape(grid *inspect.Grid, path [][]float64) Figure {
	heights, peak := slices.Clone(grid.LogDensity), math.Inf(-1)
	for _, h := range heights {
		if h <= math.MaxFloat64 {
			peak = max(peak, h)
		}
	}
	figure := Figure{Columns: 1}
	if math.IsInf(peak, -1) {
		figure.Note, peak = "The density is zero all over the grid.", 0
	}
	for i, h := range heights {
		heights[i] = min(math.Exp(h-peak), 1)
	}
	first := grid.Axes[0]
	panel := Panel{X: Axis{Label: first.Variable}}
	if len(grid.Axes) == 2 {
		panel.Y.Label, panel.Series = grid.Axes[1].Variable, append([]Series{shades(grid, heights)}, trail(grid, path, func(i int) float64 { return path[1][i] })...)
		figure.Panels = []Panel{panel}
		return figure
	}
	curve := outline(heights, func(i int) float64 { return first.Values[i] })
	if curve.Size = 1.5; first.Integer {
		curve.Mark, curve.Size = Points, 2.5
	}
	panel.Y.Label, panel.Series = "density / peak", []Series{curve}
	if figure.Panels = []Panel{panel}; path != nil {
		// A line of no width gives both panels the same horizontal axis. A transparent one has no valid colour in SVG.
		span := Series{Mark: Line, Color: Ink, X: []float64{first.Values[0], first.Values[len(first.Values)-1]}, Y: []float64{1, 1}}
		figure.Panels = append(figure.Panels, Panel{X: panel.X, Y: Axis{Label: "draw"},
			Series: append([]Series{span}, trail(grid, path, func(i int) float64 { return float64(i + 1) })...)})
	}
	return figure
}

// trail draws the steps of a path that are within the grid, and marks its start.
func trail(grid *inspect.Grid, path [][]float64, y func(i int) float64) []Series {
	if path == nil {
		return nil
	}
	inside := func(i int) bool {
		for a, axis := range grid.Axes {
			if x := path[a][i]; !(x >= axis.Values[0] && x <= axis.Values[len(axis.Values)-1]) {
				return false
			}
		}
		return true
	}
	steps, stops := Series{Name: "path", Mark: Segments, Color: Alarm + "90", Size: 0.5}, Series{Mark: Points, Color: Alarm, Size: 0.9}
	start := Series{Name: "start", Mark: Points, Color: Ink, Size: 3}
	for i, x := range path[0] {
		if !inside(i) {
			continue
		}
		if stops.X, stops.Y = append(stops.X, x), append(stops.Y, y(i)); i == 0 {
			start.X, start.Y = stops.X, stops.Y
		} else if inside(i - 1) {
			steps.X, steps.Y = append(steps.X, path[0][i-1], x), append(steps.Y, y(i-1), y(i))
		}
	}
	return []Series{steps, stops, start}
}

// shades keeps the highest of the points that share a cell, so that a narrow peak survives.
func shades(grid *inspect.Grid, heights []float64) Series {
	const mostCells = 512
	edges := func(values []float64) []float64 {
		half := (values[1] - values[0]) / 2
		return []float64{values[0] - half, values[len(values)-1] + half}
	}
	xs, ys := grid.Axes[0].Values, grid.Axes[1].Values
	s := Series{Mark: Shades, Color: Main, X: edges(xs), Y: edges(ys), Z: make([][]float64, min(len(xs), mostCells))}
	for i := range s.Z {
		s.Z[i] = make([]float64, min(len(ys), mostCells))
	}
	for i, h := range heights {
		column := s.Z[i/len(ys)*len(s.Z)/len(xs)]
		cell := &column[i%len(ys)*len(column)/len(ys)]
		*cell = max(*cell, h)
	}
	return s
}

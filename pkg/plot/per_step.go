package plot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/study/perstep"
	"github.com/chainmill/chainmill/pkg/engine/study/sweep"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/fit"
)

const (
	mostStepPanels = 32
	mostSteps      = 500 // of one curve
	// longestKey is the longest value of which a legend has room for several.
	longestKey = 12
)

// PerStep plots the mean and the central 50% of each variable's response, step by step. In a sweep the values of
// the last pointer share a panel, each in a colour, and those of the other pointers have a panel each.
// It shows the named variables, or else the first.
func PerStep(result *run.Result, names []string) (Figure, error) {
	cells := fit.Cells(result)
	variables, err := stepVariables(cells, names)
	if err != nil {
		return Figure{}, err
	}
	var notes Source
	panels := stepPanels(&notes, cells, firstVariables(&notes, variables, mostStepPanels))
	if len(panels) == 0 {
		return Figure{}, fault.New(fault.WrongState, `the job has no steps to plot; they come from a run with "per_step": {}`)
	}
	shareScales(panels)
	figure := Grid(panels)
	figure.Note = strings.Join(notes.notes, " ")
	return figure, nil
}

// stepVariables lists the named variables, or else those of any cell, with x[2] before x[10].
func stepVariables(cells []sweep.Cell, names []string) (variables []string, err error) {
	kept := map[string]perstep.Steps{}
	for _, cell := range cells {
		if cell.Result != nil {
			maps.Copy(kept, perstep.Report.Of(cell.Result.Reports))
		}
	}
	all := slices.SortedFunc(maps.Keys(kept), func(a, b string) int {
		return cmp.Or(cmp.Compare(fit.WholeOf(a), fit.WholeOf(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	if len(names) == 0 || len(all) == 0 {
		return all, nil
	}
	chosen, err := fit.Match(all, names)
	for _, i := range chosen {
		variables = append(variables, all[i])
	}
	return variables, err
}

func stepPanels(notes *Source, cells []sweep.Cell, variables []string) []Panel {
	var (
		panels  []Panel
		colored []string // the values that have a colour
		keys    []string // their names in the legend
	)
	for n, cell := range cells {
		if cell.Result == nil || perstep.Report.Of(cell.Result.Reports) == nil {
			notes.notef("Cells without steps are left out.")
			continue
		} else if cell.Replicate > 1 {
			notes.notef("The first replicate.")
			continue
		}
		title, value := placeOf(cell)
		if !slices.Contains(colored, value) && len(colored) < len(palette) {
			key := value
			if len(key) > longestKey {
				key = fmt.Sprint("as in cell ", n+1)
			}
			colored, keys = append(colored, value), append(keys, key)
		}
		color := slices.Index(colored, value)
		for _, variable := range variables {
			steps, kept := perstep.Report.Of(cell.Result.Reports)[variable]
			if !kept {
				continue
			}
			i := slices.IndexFunc(panels, func(p Panel) bool { return p.Title == title && p.Y.Label == variable })
			if i < 0 && color >= 0 && len(panels) < mostStepPanels {
				i, panels = len(panels), append(panels, Panel{Title: title, X: Axis{Label: "draw"}, Y: Axis{Label: variable}})
			}
			if i < 0 || color < 0 || len(panels[i].Series) == 2*len(palette) {
				notes.notef("The first %d values and %d panels.", len(palette), mostStepPanels)
				continue
			}
			panels[i].Series = append(panels[i].Series, curves(steps, keys[color], Color(color))...)
		}
	}
	return panels
}

// shareScales gives the panels of a variable one vertical scale.
func shareScales(panels []Panel) {
	scales := map[string]*[2]float64{}
	for i, panel := range panels {
		for _, series := range panel.Series {
			if low, high := extent(series.Y); low <= high {
				scale := cmp.Or(scales[panel.Y.Label], &[2]float64{low, high})
				*scale = [2]float64{min(scale[0], low), max(scale[1], high)}
				scales[panel.Y.Label], panels[i].Y.Range = scale, scale
			}
		}
	}
}

// placeOf returns the title of a cell's panel, and its value of the last pointer.
func placeOf(cell sweep.Cell) (title, value string) {
	pointers := slices.Sorted(maps.Keys(cell.Values))
	if len(pointers) == 0 {
		return "", ""
	}
	last := pointers[len(pointers)-1]
	for _, pointer := range pointers[:len(pointers)-1] {
		title += fmt.Sprintf("%s = %s, ", pointer, cell.Values[pointer])
	}
	return title + "by " + last, string(cell.Values[last])
}

func curves(steps perstep.Steps, name, color string) []Series {
	band, mean := newSeries("", Area, color+"30", 0), newSeries(name, Line, color, 1.5)
	every := stride(len(steps.Mean), mostSteps)
	var upper Series
	for i := 0; i < len(steps.Mean); i += every {
		mean.add(float64(i+1), steps.Mean[i])
		band.add(float64(i+1), steps.Quantiles.Q25[i])
		upper.add(float64(i+1), steps.Quantiles.Q75[i])
	}
	for i, x := range slices.Backward(upper.X) {
		band.add(x, upper.Y[i])
	}
	return []Series{band, mean}
}

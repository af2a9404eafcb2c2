// Package plot turns draws into figures. A [Figure] is the binned and thinned numbers behind a plot:
// it is sent as JSON as it is, or drawn as SVG or PNG.
package plot

// Figure is a grid of panels. All its numbers must be finite.
type Figure struct {
	// Columns is the width of the grid, which the panels fill row by row.
	Columns int     `json:"columns"`
	Panels  []Panel `json:"panels"`
	// Note says what was left out, if anything was.
	Note string `json:"note,omitempty"`
}

// Panel is one pair of axes. Without series it is an empty place in the grid.
type Panel struct {
	Title  string   `json:"title,omitempty"`
	X      Axis     `json:"x"`
	Y      Axis     `json:"y"`
	Series []Series `json:"series,omitempty"`
}

// Axis spans the series of its panel.
type Axis struct {
	Label string `json:"label,omitempty"`
	// Range, if set, is spanned too, so that panels can share a scale.
	Range *[2]float64 `json:"range,omitempty"`
	// Categories, if any, name the positions 0, 1, 2 and so on: from the left, or from the top.
	Categories []string `json:"categories,omitempty"`
}

// Series is a set of marks of one colour. Later series are drawn over earlier ones.
type Series struct {
	// Name is its entry in the legend, which all panels share.
	Name string `json:"name,omitempty"`
	Mark Mark   `json:"mark"`
	// Color is #rrggbb or #rrggbbaa.
	Color string `json:"color"`
	// Size is the width of a line or the radius of a point, in points.
	Size float64   `json:"size"`
	X    []float64 `json:"x"`
	Y    []float64 `json:"y"`
	// Z has, for Shades, a list of heights from 0 to 1 for each column of cells.
	Z [][]float64 `json:"-"`
}

// Mark is a way to draw a series.
type Mark string

// The marks.
const (
	Line     Mark = "line"
	Dashes   Mark = "dashes"
	Points   Mark = "points"
	Bars     Mark = "bars"     // from zero; X holds their edges, so it is one longer than Y
	Steps    Mark = "steps"    // the tops of such bars
	Segments Mark = "segments" // each from an even point to the next
	Area     Mark = "area"     // a filled polygon
	Shades   Mark = "shades"   // cells of Z, between two corners
)

// Colours with a fixed meaning.
const (
	Ink   = "#1b1f24" // a reference, such as the true curve
	Main  = "#0072b2"
	Pale  = "#a6cbe3"
	Alarm = "#d55e00"
)

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = [...]string{Main, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", Alarm, "#7a7a7a", "#b8a900"}

// Color returns the colour of the i-th chain or group, from 0.
func Color(i int) string { return palette[i%len(palette)] }

// Grid lays panels out in a grid that is about as wide as it is high.
func Grid(panels []Panel) Figure {
	columns := 1
	for 2*columns*columns < len(panels) {
		columns++
	}
	return Figure{Columns: columns, Panels: panels}
}

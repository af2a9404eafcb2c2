package plot

import (
	"encoding/hex"
	"image"
	"image/color"
	"math"
	"strings"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	keyWidth = 14
	// strokePoints is the most points of one stroke. The rasteriser takes time by the square of the
	// times that a stroke crosses a row of pixels.
	strokePoints = 32
	// largest bounds what is drawn, so that the span of an axis is finite.
	largest = 1e300
)

// DataRange implements gonum's DataRanger.
func (s Series) DataRange() (xMin, xMax, yMin, yMax float64) {
	xMin, xMax = extent(s.X)
	yMin, yMax = extent(s.Y)
	if s.Mark == Bars || s.Mark == Steps {
		yMin = min(yMin, 0)
	}
	return clamp(xMin), clamp(xMax), clamp(yMin), clamp(yMax)
}

func clamp(x float64) float64 { return max(-largest, min(x, largest)) }

func extent(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, x := range values {
		low, high = min(low, x), max(high, x)
	}
	return low, high
}

// Plot implements gonum's Plotter.
func (s Series) Plot(c draw.Canvas, p *gonum.Plot) {
	toX, toY := p.Transforms(&c)
	at := func(x, y float64) vg.Point { return vg.Point{X: toX(clamp(x)), Y: toY(clamp(y))} }
	if s.Mark == Shades {
		s.drawShades(c, vg.Rectangle{Min: at(s.X[0], s.Y[0]), Max: at(s.X[1], s.Y[1])})
		return
	}
	var points []vg.Point
	for i, y := range s.Y {
		points = append(points, at(s.X[i], y))
		if s.Mark == Bars || s.Mark == Steps {
			points = append(points, at(s.X[i+1], y))
		}
	}
	if s.Mark == Bars && len(points) > 0 {
		points = append(points, at(s.X[len(s.Y)], 0), at(s.X[0], 0))
	}
	s.drawThrough(c, points)
}

func (s Series) drawThrough(c draw.Canvas, points []vg.Point) {
	style := draw.LineStyle{Color: parseColor(s.Color), Width: vg.Length(s.Size)}
	switch s.Mark {
	case Bars, Area:
		c.FillPolygon(style.Color, points)
	case Points:
		for _, point := range points {
			c.DrawGlyphNoClip(draw.GlyphStyle{Color: style.Color, Radius: style.Width, Shape: draw.CircleGlyph{}}, point)
		}
	case Segments:
		for i := 0; i+1 < len(points); i += 2 {
			c.StrokeLines(style, points[i:i+2])
		}
	case Dashes:
		style.Dashes = []vg.Length{4, 3}
		c.StrokeLines(style, points)
	default:
		for from := 0; from < len(points)-1; from += strokePoints {
			c.StrokeLines(style, points[from:min(from+strokePoints+1, len(points))])
		}
	}
}

// drawKey draws a sample of the series, rightwards from a point.
func (s Series) drawKey(c draw.Canvas, at vg.Point) {
	right := at.X + keyWidth
	points := []vg.Point{at, {X: right, Y: at.Y}}
	s.Size = max(s.Size, 1.5)
	switch s.Mark {
	case Bars, Area:
		points = []vg.Point{{X: at.X, Y: at.Y - 4}, {X: right, Y: at.Y - 4}, {X: right, Y: at.Y + 4}, {X: at.X, Y: at.Y + 4}}
	case Points:
		s.Size, points = 2.5, []vg.Point{{X: right - 4, Y: at.Y}}
	}
	s.drawThrough(c, points)
}

func parseColor(text string) color.Color {
	channels := [4]byte{3: 0xff}
	_, _ = hex.Decode(channels[:], []byte(strings.TrimPrefix(text, "#"))) // colours are constants of the program
	return color.NRGBA{R: channels[0], G: channels[1], B: channels[2], A: channels[3]}
}

// drawShades fills a rectangle. Each cell is several pixels, so that scaling does not blur a coarse grid.
func (s Series) drawShades(c draw.Canvas, area vg.Rectangle) {
	const leastPixels = 480
	across, up := len(s.Z), len(s.Z[0])
	wide, high := (leastPixels+across-1)/across, (leastPixels+up-1)/up
	ink, shades := parseColor(s.Color).(color.NRGBA), make(color.Palette, 256)
	for level := range shades {
		mix := func(channel uint8) uint8 { return uint8(255 - level*(255-int(channel))/255) }
		shades[level] = color.RGBA{R: mix(ink.R), G: mix(ink.G), B: mix(ink.B), A: 255}
	}
	picture := image.NewPaletted(image.Rect(0, 0, across*wide, up*high), shades)
	for i := range picture.Pix {
		// The square root keeps the tails visible.
		picture.Pix[i] = uint8(255 * math.Sqrt(s.Z[i%picture.Stride/wide][up-1-i/picture.Stride/high]))
	}
	c.DrawImage(area, picture)
}

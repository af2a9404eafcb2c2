package auto

import (
	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Strategy is all that warm-up decides. Nothing in it changes afterwards.
type Strategy struct {
	// Jumping lists the reals in which the density jumps.
	Jumping []int
	Regions []*Region
	// Thin is the number of transitions for each draw.
	Thin int
	// Notes say what was found and done. Faults and Remarks are what warm-up adds to the verdict.
	Notes, Faults, Remarks []fault.Warning
}

// Region is how a chain moves within one mode.
type Region struct {
	// Shape tells which region a point belongs to, and maps one region to another. A lone region has none.
	Shape     *search.Shape
	LogWeight float64
	// Peak is the top of its mode, or any point of it.
	Peak  []float64
	Chart Chart
	// Wary is as for nuts.Refining.
	Wary bool
	// Widths has the usual length of a step in each coordinate. Only the stepped ones use it.
	Widths []float64
	// Tie, unless nil, is the shape by which the smooth coordinates follow a stepped one.
	Tie *search.Shape
	// Hops are for a lone region that has many modes.
	Hops []Hop
	// Kernels holds tunings of NUTS, one for each scout.
	Kernels [][]byte
}

// Chart is the coordinates that NUTS moves in, where those are not the model's own.
type Chart struct {
	// Centring, unless nil, says how far each element of a hierarchy is measured from its own distribution.
	Centring []float64
	Warps    []Warp
}

func (c Chart) plain() bool { return c.Centring == nil && len(c.Warps) == 0 }

package lower

import (
	"math"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/random"
)

// acrossLanes is Batched, whatever the cost. It returns nil if the program cannot be.
func acrossLanes(p *Program, points int) *Runner {
	if p.first() == nil {
		return nil
	}
	forced := *p
	forced.lanes, forced.fewest = p.first().Across(points), 1
	if forced.lanes == nil {
		return nil
	}
	return forced.NewRunner(never)
}

func TestRandomProgramsAgreeAcrossLanes(t *testing.T) {
	const n = 11
	batched := 0
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		text := randomProgram(seed)
		m := bind(t, text, "", Options{Portable: seed%4 == 0})
		p := density(t, m, withGradient)
		batch, single := acrossLanes(p, 8), p.NewRunner(never)
		if batch == nil {
			continue
		}
		batched++
		xs, values, gradients := make([]float64, n*m.free), make([]float64, n), make([]float64, n*m.free)
		random.New(uint64(seed), 0, random.Starts).Normals(xs)
		for i := range n {
			xs[(i+1)*m.free-1] += farTime
		}
		xs[m.free] = math.NaN()
		batch.LogDensities(xs, values, gradients)
		for i := range n {
			got := slices.Concat(values[i:i+1], gradients[i*m.free:][:m.free])
			want := at(single, xs[i*m.free:][:m.free]...)
			if math.IsInf(want[0], -1) {
				got, want = got[:1], want[:1]
			}
			if !agree(got, want, 1e-9) {
				t.Fatalf("program %d, point %d:\n got %v\nwant %v\n%s", seed, i, got, want, text)
			}
		}
	}
	if batched < *programs/5 {
		t.Errorf("only %d programs ran across lanes", batched)
	}
}

// Where exp overflows the sweep meets 0 times infinity, which only a replay settles.
func TestABatchSettlesAPoleAsItsPointDoes(t *testing.T) {
	m := bind(t, "parameters { real x; } model { target += 1 / (1 + exp(x)); }", "", Options{})
	p := density(t, m, withGradient)
	got := make([]float64, 6)
	acrossLanes(p, 3).LogDensities([]float64{0, 800, 0}, got[:3], got[3:])
	if want := []float64{0.5, 0, 0.5, -0.25, 0, -0.25}; !agree(got, want, 1e-15) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestABatchFallsBackAsItsPointsDo(t *testing.T) {
	for name, text := range map[string]string{
		"a long loop": "parameters { real x; } model { real y = abs(x); while (y > 1) y /= 2; target += y; }",
		"a print":     `parameters { real x; } model { if (x > 9) print("far"); target += x; }`,
	} {
		p := density(t, bind(t, text, "", Options{}), Density{})
		xs, got := []float64{0.5, 3, 1e30, 7}, make([]float64, 4)
		acrossLanes(p, 4).LogDensities(xs, got, nil)
		for i, x := range xs {
			if want := p.NewRunner(never).LogDensity([]float64{x}, nil); got[i] != want || !isFinite(want) {
				t.Errorf("%s at %v: got %v, want %v", name, x, got[i], want)
			}
		}
	}
}

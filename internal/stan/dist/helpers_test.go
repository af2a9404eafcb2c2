package dist

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

func readRows[Row any](t *testing.T, name string) []Row {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Rows []Row }
	if err := json.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	return file.Rows
}

// near reports whether got is within a relative tolerance of want, or an absolute one near zero.
func near(got, want, tolerance float64) bool {
	return got == want || !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}

// formula is a function under test, which can be run in each of the Builder's three ways.
type formula func(b *graph.Builder, x []graph.Real) graph.Real

func (f formula) value(x ...float64) float64 {
	var b graph.Builder
	args := make([]graph.Real, len(x))
	for i, v := range x {
		args[i] = graph.Const(v)
	}
	return valueOf(&b, f(&b, args))
}

// failure returns the message of the check that fails at x, if one does.
func (f formula) failure(x ...float64) (message string) {
	defer func() {
		if r := recover(); r != nil {
			message = r.(*graph.DomainError).Message
		}
	}()
	f.value(x...)
	return ""
}

func (f formula) gradient(x []float64) []float64 {
	tape := graph.NewTape()
	args, gradient := make([]graph.Real, len(x)), make([]float64, len(x))
	for i, v := range x {
		args[i] = tape.Input(v)
	}
	tape.Gradient(gradient, args, []graph.Real{f(&tape.Builder, args)}, []float64{1})
	return gradient
}

func (f formula) compile(x []float64) *graph.Workspace {
	trace := graph.NewTrace(len(x), 1<<20)
	args := make([]graph.Real, len(x))
	for i := range args {
		args[i] = trace.Input(i)
	}
	w := trace.Compile(graph.Options{Outputs: []graph.Real{f(&trace.Builder, args)}, Gradient: true}).NewWorkspace(nil)
	copy(w.In, x)
	return w
}

// checkDerivatives compares a tape with finite differences, and a compiled program with the tape.
func (f formula) checkDerivatives(t *testing.T, label string, x []float64, integer func(i int) bool) {
	t.Helper()
	value, w := f.value(x...), f.compile(x)
	if !w.Run() || !near(w.Out[0], value, 1e-9) {
		t.Errorf("%s%v: compiled value %v, want %v", label, x, w.Out[0], value)
	}
	if math.IsInf(value, -1) {
		return
	}
	for i, got := range f.gradient(x) {
		if integer(i) {
			continue
		}
		step, moved := 1e-6*math.Abs(x[i]), slices.Clone(x)
		if step == 0 {
			step = 1e-5
		}
		want := fd.Derivative(func(v float64) float64 { moved[i] = v; return f.value(moved...) },
			x[i], &fd.Settings{Formula: fd.Central, Step: step})
		if !near(got, want, 1e-5) || !near(w.Gradient[i], got, 1e-9) {
			t.Errorf("%s%v: derivative %d is %v, compiled %v, want %v", label, x, i, got, w.Gradient[i], want)
		}
	}
}

const sampleSize = 100_000

func sortedSample(draw func() float64) []float64 {
	sample := make([]float64, sampleSize)
	for i := range sample {
		sample[i] = draw()
	}
	slices.Sort(sample)
	return sample
}

// checkSample compares the share of draws between neighbouring quantiles, above the first and up
// to the second, with the mass there.
func checkSample(t *testing.T, label string, sample []float64, mass func(from, to float64) float64) {
	t.Helper()
	levels := []float64{0.001, 0.01, 0.05, 0.15, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 0.95, 0.99, 0.999}
	atMost := func(y float64) int {
		n, _ := slices.BinarySearch(sample, math.Nextafter(y, math.Inf(1)))
		return n
	}
	if math.IsNaN(sample[0]) || sample[0] == sample[sampleSize-1] {
		t.Errorf("%s: the draws run from %v to %v", label, sample[0], sample[sampleSize-1])
	}
	for i, level := range levels[1:] {
		from, to := sample[int(levels[i]*sampleSize)], sample[int(level*sampleSize)]
		if from == to {
			continue
		}
		got, want := float64(atMost(to)-atMost(from))/sampleSize, mass(from, to)
		if !(math.Abs(got-want) <= 4.5*math.Sqrt(want*(1-want)/sampleSize)) {
			t.Errorf("%s: a share %v of draws lies from %v to %v, want %v", label, got, from, to, want)
		}
	}
}

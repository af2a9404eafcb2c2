package library

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/dist"
)

func near(got, want, tolerance float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= tolerance
}

// agree compares two lists relative to the largest finite element of want, or to floor if that is more.
func agree(t *testing.T, what string, got, want []float64, tolerance, floor float64) {
	t.Helper()
	for _, x := range want {
		if graph.Finite.Contains(x) {
			floor = max(floor, math.Abs(x))
		}
	}
	if !slices.EqualFunc(got, want, func(x, y float64) bool { return near(x, y, tolerance*floor) }) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func TestValuesMatchStan(t *testing.T) {
	all, _ := calls()
	for _, c := range all {
		e := plain()
		got, err := e.try(c.text)
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
			continue
		}
		fields := strings.Fields(c.want)
		if dims := strings.ReplaceAll(fmt.Sprint(e.numbers(e.call("dims", got))), " ", ","); dims != fields[0] {
			t.Errorf("%s has the size %s, want %s", c.text, dims, fields[0])
		}
		var want []float64
		for _, field := range fields[1:] {
			x, err := strconv.ParseFloat(field, 64)
			if err != nil {
				t.Fatal(err)
			}
			want = append(want, x)
		}
		tolerance := 1e-11
		if strings.HasPrefix(c.text, "wiener_lpdf") && strings.Count(c.text, ",") == 6 {
			tolerance = 1e-8 // Stan's own value is from adaptive quadrature
		}
		agree(t, c.text, e.numbers(got), want, tolerance, 0)
	}
}

// weights mix the elements of a result into one number.
func weights(n int) []float64 {
	w := make([]float64, n)
	for i := range w {
		w[i] = math.Cos(float64(3*i + 1))
	}
	return w
}

// onTape gives the real literals of text, its elements, and the gradient of their mix.
func onTape(t *testing.T, text string) (point, values, gradient []float64) {
	tape := graph.NewTape()
	var inputs []graph.Real
	e := newEvaluator(&tape.Builder, func(x float64) graph.Real {
		point, inputs = append(point, x), append(inputs, tape.Input(x))
		return inputs[len(inputs)-1]
	})
	result := e.must(t, text)
	gradient = make([]float64, len(inputs))
	tape.Gradient(gradient, inputs, result.Data, weights(len(result.Data)))
	return point, e.numbers(result), gradient
}

func TestDerivativesMatchFiniteDifferences(t *testing.T) {
	all, _ := calls()
	for _, c := range all {
		point, _, gradient := onTape(t, c.text)
		moved := func(which int, h float64) (mix float64) {
			i := -1
			e := newEvaluator(new(graph.Builder), func(x float64) graph.Real {
				if i++; i == which {
					x += h
				}
				return graph.Const(x)
			})
			values := e.numbers(e.must(t, c.text))
			for k, w := range weights(len(values)) {
				mix += w * values[k]
			}
			return mix
		}
		const h = 1e-6
		want := make([]float64, len(point))
		for i := range want {
			want[i] = (moved(i, h) - moved(i, -h)) / (2 * h)
		}
		agree(t, "the gradient of "+c.text, gradient, want, 1e-6, 0.1)
	}
}

func TestCompiledCallsMatchTheTape(t *testing.T) {
	all, _ := calls()
	for _, c := range all {
		point, values, gradient := onTape(t, c.text)
		trace, used := graph.NewTrace(len(point), 1<<27), 0
		e := newEvaluator(&trace.Builder, func(float64) graph.Real {
			used++
			return trace.Input(used - 1)
		})
		result, err := e.try(c.text)
		if errors.Is(err, ErrSymbolic) && (strings.HasPrefix(c.text, "csr_extract") || strings.HasPrefix(c.text, "quantile")) {
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		outputs := make([]graph.Real, len(values))
		for i, w := range weights(len(values)) {
			outputs[i], values[i] = trace.Scale(w, result.Data[i]), w*values[i]
		}
		run := trace.Compile(graph.Options{Outputs: outputs, Gradient: true}).NewWorkspace(&graph.Env{})
		copy(run.In, point)
		run.Run() // so that the next meets whatever a run leaves behind
		if !run.Run() {
			t.Errorf("%s failed a check when compiled", c.text)
			continue
		}
		agree(t, "compiled "+c.text, run.Out, values, 1e-11, 0)
		agree(t, "the compiled gradient of "+c.text, run.Gradient, gradient, 1e-10, 0.1)
	}
}

func TestEveryFunctionHasACase(t *testing.T) {
	covered := map[string]bool{}
	e := plain()
	e.called = func(name string) { covered[name] = true }
	all, _ := calls()
	for _, c := range all {
		e.must(t, c.text)
	}
	for _, d := range draws() {
		e.must(t, d.text)
	}
	// The dist package tests every family, and they all get their functions in one way.
	for _, f := range dist.Families() {
		for _, suffix := range []string{"_lpdf", "_lpmf", "_cdf", "_lcdf", "_lccdf", "_rng"} {
			covered[f.Name+suffix] = true
		}
	}
	for name := range registry {
		// TestJacobians runs the case of each _constrain function as its _jacobian twin.
		if !covered[strings.Replace(name, "_jacobian", "_constrain", 1)] {
			t.Errorf("%s has no case in testdata/calls.txt, nor among the draws", name)
		}
	}
}

// The constraint package tests the terms themselves; here they must arrive, summed over arrays.
func TestJacobians(t *testing.T) {
	run := func(text string) (values []float64, total float64) {
		e := plain()
		e.AddJacobian = func(x graph.Real) { total += e.number(x) }
		return e.numbers(e.must(t, text)), total
	}
	all, _ := calls()
	for _, c := range all {
		if name, rest, _ := strings.Cut(c.text, "("); strings.HasSuffix(name, "_constrain") {
			want, none := run(c.text)
			got, _ := run(strings.TrimSuffix(name, "_constrain") + "_jacobian(" + rest)
			agree(t, c.text, append(got, none), append(want, 0), 0, 0)
		}
	}
	for text, want := range map[string]float64{
		"lower_bound_jacobian({v, w}, 2)":     -0.1 + 4.1,
		"offset_multiplier_jacobian(v, 1, 2)": 3 * math.Ln2,
		"ordered_jacobian({v, w})":            -0.4 + 2.7,
	} {
		if _, got := run(text); !near(got, want, 1e-14) {
			t.Errorf("%s adds %v, want %v", text, got, want)
		}
	}
}

package lower

import (
	"math"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

func never() error { return nil }

func tryBind(text, json string, options Options) (*Model, error) {
	tree, err := syntax.ParseProgram(&syntax.Source{Text: text})
	if err != nil {
		return nil, err
	}
	program, err := check.Check(tree, check.Options{})
	if err != nil {
		return nil, err
	}
	set, err := data.Parse([]byte(json))
	if err != nil {
		return nil, err
	}
	return Bind(never, program, set.Read, options)
}

func bind(t testing.TB, text, json string, options Options) *Model {
	t.Helper()
	if options.Inspect == nil {
		options.Inspect = func(s graph.Stage) {
			if err := s.Check(); err != nil {
				t.Errorf("after %s: %v\n%s", s.Name, err, text)
			}
		}
	}
	m, err := tryBind(text, json, options)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return m
}

func density(t testing.TB, m *Model, d Density) *Program {
	t.Helper()
	p, err := m.Density(never, d)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

var withGradient = Density{Jacobian: true, Gradient: true}

// at returns the log density at x followed by its gradient.
func at(r *Runner, x ...float64) []float64 {
	out := make([]float64, 1+len(x))
	r.LogDensities(x, out[:1], out[1:])
	return out
}

// writer writes all variables from a block on.
type writer struct {
	*Runner
	out []float64
	rng *random.Rand
}

func newWriter(t testing.TB, m *Model, from syntax.Block) writer {
	t.Helper()
	var variables []*check.Variable
	n := 0
	for _, v := range m.Variables() {
		if v.Block >= from {
			variables, n = append(variables, v.Variable), n+countColumns(v.Shape)
		}
	}
	p, err := m.Output(never, false, variables)
	if err != nil {
		t.Fatal(err)
	}
	return writer{p.NewWriter(never), make([]float64, n), random.New(1, 0, random.Generated)}
}

func (w writer) write(x ...float64) bool { return w.Write(x, w.rng, w.out) }

// agree compares each number to a tolerance that is relative to its own size, or to 1 if that is more.
func agree(got, want []float64, tolerance float64) bool { return agreeAbove(1, got, want, tolerance) }

func agreeAbove(floor float64, got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(got, want float64) bool {
		if !isFinite(want) {
			return got == want || math.IsNaN(got) && math.IsNaN(want)
		}
		return math.Abs(got-want) <= tolerance*max(floor, math.Abs(want))
	})
}

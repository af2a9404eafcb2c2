package model_test

import (
	"math"
	"sync"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

func TestAProgramBindsToAnyData(t *testing.T) {
	for _, spec := range []string{
		"data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }",
		`{"parameters": [{"name": "mu"}], "likelihood": "y ~ normal(mu, 1);"}`,
		`{"parameters": [{"name": "mu"}], "density": "exp(normal_lpdf(y | mu, 1))"}`,
	} {
		program := must(model.Parse(never, parseSpec(spec), nil, model.Limits{}))
		var group sync.WaitGroup
		for n := 1; n <= 4; n++ {
			group.Go(func() {
				y, want := make([]float64, n), 0.0
				for i := range y {
					y[i] = float64(i) / 2
					want -= (y[i]-1)*(y[i]-1)/2 + math.Log(2*math.Pi)/2
				}
				set := data.New(data.Scalar("N", float64(n)), data.Column("y", y))
				m := must(program.Bind(never, set, model.Options{}))
				if got := must(m.Target(model.Natural)).NewEvaluator(never).LogDensity([]float64{1}); !near(got, want) {
					t.Errorf("%s with %d rows: got %v, want %v", spec, n, got, want)
				}
			})
		}
		group.Wait()
	}
}

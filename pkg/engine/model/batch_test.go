package model_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// smallModels make their own data.
var smallModels = []struct{ name, text string }{
	{"garch", `
transformed data {
  int T = 200;
  vector[T] y;
  for (t in 1:T) y[t] = student_t_rng(8, 0.3, 1);
}
parameters { real level; real<lower=0> floor_; real<lower=0, upper=1> shock; real<lower=0, upper=1 - shock> memory; }
model {
  vector[T] scale;
  scale[1] = 0.5;
  for (t in 2:T) scale[t] = sqrt(floor_ + shock * square(y[t - 1] - level) + memory * square(scale[t - 1]));
  y ~ normal(level, scale);
}`},
	{"regression", `
transformed data {
  int N = 25;
  vector[N] x = linspaced_vector(N, 1, 30);
  array[N] real y = normal_rng(2.6 - exp(-0.15 * x), 0.1);
}
parameters { real top; real gap; real<lower=0> rate; real<lower=0> sigma; }
model {
  top ~ normal(0, 10); gap ~ normal(0, 10); rate ~ exponential(1); sigma ~ exponential(1);
  y ~ normal(top - gap * exp(-rate * x), sigma);
}`},
	{"normal", `parameters { real x; } model { x ~ normal(1, 2); }`},
}

func randomPoints(n, size int) []float64 {
	xs := make([]float64, n*size)
	random.New(1, 0, random.Starts).Normals(xs)
	return xs
}

// BenchmarkBatch times a point, alone (batch=1) and in batches.
func BenchmarkBatch(b *testing.B) {
	const points = 1024
	for _, c := range smallModels {
		m := must(model.Compile(never, model.Spec{Stan: c.text}, nil, model.Options{}))
		target := must(m.Target(model.Unconstrained))
		size := len(target.Coordinates())
		xs, values, gradients := randomPoints(points, size), make([]float64, points), make([]float64, points*size)
		for _, what := range []string{"value", "gradient"} {
			for _, n := range []int{1, 2, 4, 8, 32, points} {
				single, batch := target.NewEvaluator(never), target.NewBatch(never, n)
				evaluate := func(i int) { batch.LogDensities(xs[i*size:][:n*size], values[i:][:n]) }
				switch {
				case n == 1 && what == "value":
					evaluate = func(i int) { values[i] = single.LogDensity(xs[i*size:][:size]) }
				case n == 1:
					evaluate = func(i int) {
						values[i] = single.Gradient(xs[i*size:][:size], gradients[i*size:][:size])
					}
				case what == "gradient":
					evaluate = func(i int) {
						batch.Gradients(xs[i*size:][:n*size], values[i:][:n], gradients[i*size:][:n*size])
					}
				}
				evaluate(0)
				b.Run(fmt.Sprintf("%s/%s/batch=%d", c.name, what, n), func(b *testing.B) {
					for b.Loop() {
						for i := 0; i < points; i += n {
							evaluate(i)
						}
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*points), "ns/point")
				})
			}
		}
	}
}

// BenchmarkBatchCompiling times the first evaluation, alone and in a batch.
func BenchmarkBatchCompiling(b *testing.B) {
	for _, n := range []int{1, 1024} {
		b.Run(fmt.Sprintf("garch/batch=%d", n), func(b *testing.B) {
			x := make([]float64, 4)
			for b.Loop() {
				m := must(model.Compile(never, model.Spec{Stan: smallModels[0].text}, nil, model.Options{}))
				batch := must(m.Target(model.Unconstrained)).NewBatch(never, n)
				batch.Gradients(x, make([]float64, 1), make([]float64, 4))
			}
		})
	}
}

const walk = `
parameters { real drift; real spread; }
generated quantities {
  vector[20] path;
  path[1] = 0;
  for (t in 2:20) path[t] = normal_rng(0.9 * path[t - 1] + drift, spread);
  int count = poisson_rng(exp(drift));
  if (count > 2) reject("too many");
}`

// BenchmarkSimulating times a simulation, alone (batch=1) and in a batch.
func BenchmarkSimulating(b *testing.B) {
	const points = 1024
	m := must(model.Compile(never, model.Spec{Stan: walk}, nil, model.Options{}))
	output := must(m.Output(model.Natural, nil))
	xs, draws := slices.Repeat([]float64{-9, 1}, points), make([]float64, points*len(output.Columns))
	for _, n := range []int{1, points} {
		w, rngs, ok := output.NewBatchWriter(never, n), streams(points), make([]bool, points)
		b.Run(fmt.Sprintf("batch=%d", n), func(b *testing.B) {
			for b.Loop() {
				w.WriteAll(xs, rngs, draws, ok)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*points), "ns/point")
		})
	}
}

func streams(n int) []*random.Rand {
	all := make([]*random.Rand, n)
	for i := range all {
		all[i] = random.New(1, i, random.Generated)
	}
	return all
}

func sameNumbers(got, want []float64) bool {
	return slices.EqualFunc(got, want, func(x, y float64) bool { return near(x, y) || math.IsNaN(x) && math.IsNaN(y) })
}

// On the natural scale, most of these points lie outside the bounds.
func TestABatchOfAnySizeEqualsItsPoints(t *testing.T) {
	for _, c := range smallModels {
		target := must(compile(t, c.text, "").Target(model.Natural))
		size, single, batch := len(target.Coordinates()), target.NewEvaluator(never), target.NewBatch(never, 1024)
		for _, n := range []int{0, 1, 7, 257, 1500} {
			xs, values, gradients := randomPoints(n, size), make([]float64, n), make([]float64, n*size)
			alone, gradient := make([]float64, n), make([]float64, size)
			batch.Gradients(xs, values, gradients)
			batch.LogDensities(xs, alone)
			for i := range n {
				want := single.Gradient(xs[i*size:][:size], gradient)
				if !near(values[i], want) || !near(alone[i], want) ||
					!math.IsInf(want, -1) && !sameNumbers(gradients[i*size:][:size], gradient) {
					t.Fatalf("%s, point %d of %d: got %v, %v and %v; want %v and %v",
						c.name, i, n, alone[i], values[i], gradients[i*size:][:size], want, gradient)
				}
			}
		}
	}
}

// Some of the points have a negative spread, which fails their draws, and some are rejected.
func TestABatchSimulatesWhatItsPointsDoAlone(t *testing.T) {
	const n = 600
	output := must(compile(t, walk, "").Output(model.Natural, nil))
	width, xs := len(output.Columns), randomPoints(n, 2)
	batch, rngs, draws, ok := output.NewBatchWriter(never, n), streams(n), make([]float64, n*width), make([]bool, n)
	batch.WriteAll(xs, rngs, draws, ok)
	single, want := output.NewWriter(never), make([]float64, width)
	for i, rng := range streams(n) {
		written := single.Write(xs[2*i:][:2], rng, want)
		if got := draws[i*width:][:width]; ok[i] != written || !sameNumbers(got, want) || *rng != *rngs[i] {
			t.Fatalf("point %d: got %v, %v; want %v, %v", i, got, ok[i], want, written)
		}
	}
	if !slices.Contains(ok, true) || fmt.Sprint(batch.FirstFailure()) != single.FirstFailure().Error() {
		t.Errorf("the batch's failure is %v, want %v", batch.FirstFailure(), single.FirstFailure())
	}
}

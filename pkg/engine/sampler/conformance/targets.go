package conformance

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// Target is a distribution with known answers. Each has a standard deviation near 1, so that one
// fixed step size suits them all.
type Target struct {
	Name    string
	Model   model.Spec
	Draw    func(rng *random.Rand, x []float64) // an exact draw, made without the engine
	Moments []Moment
}

// Moment is a function of a point, with its exact expectation.
type Moment struct {
	Name string
	Of   func(x []float64) float64
	Mean float64
}

// marginal lists the mean and variance of element i, and its distribution function at some values.
func marginal(i int, mean, variance float64, cdf func(float64) float64, at ...float64) []Moment {
	moments := []Moment{
		{fmt.Sprintf("the mean of element %d", i+1), func(x []float64) float64 { return x[i] }, mean},
		{fmt.Sprintf("the variance of element %d", i+1), func(x []float64) float64 { return (x[i] - mean) * (x[i] - mean) }, variance},
	}
	for _, q := range at {
		below := func(x []float64) float64 {
			if x[i] <= q {
				return 1
			}
			return 0
		}
		moments = append(moments, Moment{fmt.Sprintf("P(element %d <= %v)", i+1, q), below, cdf(q)})
	}
	return moments
}

// stated reads a model as a request gives it.
func stated(text string) (spec model.Spec) {
	if err := json.Unmarshal([]byte(text), &spec); err != nil {
		panic(err)
	}
	return spec
}

func normal(mean, sd float64) func(float64) float64 {
	return func(x float64) float64 { return math.Erfc((mean-x)/sd/math.Sqrt2) / 2 }
}

func product(mean float64) Moment {
	return Moment{"the mean of the elements' product", func(x []float64) float64 { return x[0] * x[1] }, mean}
}

// binomial draws the successes in n trials.
func binomial(rng *random.Rand, n int, p float64) (k float64) {
	for range n {
		if rng.Float64() < p {
			k++
		}
	}
	return k
}

// Targets returns the suite's targets.
func Targets() []Target {
	return []Target{{
		Name:    "normal",
		Model:   stated(`{"distribution": "normal", "params": {"mean": 0, "sd": 1}}`),
		Draw:    func(rng *random.Rand, x []float64) { x[0] = rng.Normal() },
		Moments: marginal(0, 0, 1, normal(0, 1), -2, 0.5),
	}, {
		Name:  "skewed",
		Model: stated(`{"distribution": "gamma", "params": {"shape": 3, "rate": 2}}`),
		Draw: func(rng *random.Rand, x []float64) {
			x[0] = (rng.Exponential() + rng.Exponential() + rng.Exponential()) / 2
		},
		Moments: marginal(0, 1.5, 0.75, func(x float64) float64 { return 1 - math.Exp(-2*x)*(1+2*x+2*x*x) }, 0.5, 1.5, 3),
	}, {
		Name:    "bounded", // with mass against both bounds
		Model:   stated(`{"parameters": [{"name": "x", "lower": 0, "upper": 4}], "density": "1 + x"}`),
		Draw:    func(rng *random.Rand, x []float64) { x[0] = math.Sqrt(1+24*rng.Float64()) - 1 },
		Moments: marginal(0, 22.0/9, 92.0/81, func(x float64) float64 { return (x + x*x/2) / 12 }, 0.3, 2, 3.8),
	}, {
		Name:  "correlated",
		Model: stated(`{"distribution": "mvnorm", "params": {"mean": [1, -1], "covariance": [[1, 1.2], [1.2, 2.25]]}}`),
		Draw: func(rng *random.Rand, x []float64) {
			z := rng.Normal()
			x[0], x[1] = 1+z, -1+1.2*z+0.9*rng.Normal()
		},
		Moments: append(append(marginal(0, 1, 1, normal(1, 1), 0), marginal(1, -1, 2.25, normal(-1, 1.5), 1)...), product(0.2)),
	}, {
		Name: "bimodal",
		Model: stated(`{"mixture": [{"weight": 0.3, "distribution": "normal", "params": {"mean": -2, "sd": 0.8}},
			{"weight": 0.7, "distribution": "normal", "params": {"mean": 1.5, "sd": 1}}]}`),
		Draw: func(rng *random.Rand, x []float64) {
			if x[0] = 1.5 + rng.Normal(); rng.Float64() < 0.3 {
				x[0] = -2 + 0.8*rng.Normal()
			}
		},
		Moments: marginal(0, 0.45, 3.4645, func(x float64) float64 { return 0.3*normal(-2, 0.8)(x) + 0.7*normal(1.5, 1)(x) }, -2.5, -0.5, 2),
	}, {
		Name:    "discrete",
		Model:   stated(`{"distribution": "binom", "params": {"size": 5, "prob": 0.3}}`),
		Draw:    func(rng *random.Rand, x []float64) { x[0] = binomial(rng, 5, 0.3) },
		Moments: marginal(0, 1.5, 1.05, func(k float64) float64 { return []float64{0.16807, 0.52822, 0.83692, 0.96922}[int(k)] }, 0, 1, 3),
	}, {
		Name: "mixed", // k is binomial(3, 1/2), and x is normal about k/2
		Model: stated(`{"parameters": [{"name": "k", "integer": true, "lower": 0, "upper": 3}, {"name": "x"}],
			"log_density": "-lgamma(k + 1) - lgamma(4 - k) - 0.5 * (x - 0.5 * k)^2"}`),
		Draw: func(rng *random.Rand, x []float64) {
			x[0] = binomial(rng, 3, 0.5)
			x[1] = x[0]/2 + rng.Normal()
		},
		Moments: append(append(marginal(0, 1.5, 0.75, func(float64) float64 { return 0.125 }, 0), marginal(1, 0.75, 1.1875, nil)...), product(1.5)),
	}}
}

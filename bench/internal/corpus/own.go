package corpus

import (
	"embed"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

//go:embed models
var programs embed.FS

// data is the object of a Stan data file.
type data = map[string]any

var simulators = map[string]func(Random) data{
	"eight_schools": func(Random) data {
		return data{"schools": 8, "estimate": []int{28, 8, -3, 7, -1, 1, 18, 12}, "error": []int{15, 10, 16, 11, 9, 11, 10, 18}}
	},
	"mixed_logistic": mixedLogistic,
	"learning_rule":  learningRule,
	"diffusion":      diffusion,
	"censored":       censored,
	"ordinal":        ordinal,
	"count":          count,
}

// Own returns the project's benchmark models, in order of name.
func Own() (posteriors []Posterior) {
	for _, name := range slices.Sorted(maps.Keys(simulators)) {
		posteriors = append(posteriors, Named(name))
	}
	return posteriors
}

// Named returns one of the project's benchmark models, with data simulated from a fixed seed.
func Named(name string) Posterior {
	program, err := programs.ReadFile("models/" + name + ".stan")
	if err != nil {
		panic(err)
	}
	return Posterior{Name: name, Model: name, Program: string(program), Data: func() ([]byte, error) {
		return json.Marshal(simulators[name](NewRandom()))
	}}
}

// Random simulates data.
type Random struct{ *rand.Rand }

// NewRandom returns a generator that always gives the same numbers.
func NewRandom() Random { return Random{rand.New(rand.NewPCG(1, 2))} }

// Repeat returns the values of f at 0 to n-1.
func Repeat[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// Normals returns n draws with mean 0.
func (r Random) Normals(n int, sd float64) []float64 {
	return Repeat(n, func(int) float64 { return sd * r.NormFloat64() })
}

// Indices returns n indices from 1 to most.
func (r Random) Indices(n, most int) []int {
	return Repeat(n, func(int) int { return 1 + r.IntN(most) })
}

// Coin returns 1 with the given log odds, and else 0.
func (r Random) Coin(logOdds float64) int { return indicator(r.logistic() < logOdds) }

func (r Random) logistic() float64 { return math.Log(r.ExpFloat64() / r.ExpFloat64()) }

// design returns n rows of predictors, and their products with the coefficients.
func (r Random) design(n int, coefficients ...float64) (rows [][]float64, products []float64) {
	rows = Repeat(n, func(int) []float64 { return r.Normals(len(coefficients), 1) })
	return rows, Repeat(n, func(i int) float64 { return floats.Dot(rows[i], coefficients) })
}

func indicator(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func mixedLogistic(r Random) data {
	const n, subjects, items = 3000, 50, 30
	subject, item, x := r.Indices(n, subjects), r.Indices(n, items), r.Normals(n, 1)
	intercepts, slopes, ease := r.Normals(subjects, 0.8), r.Normals(subjects, 0.4), r.Normals(items, 0.5)
	return data{"N": n, "S": subjects, "I": items, "subject": subject, "item": item, "x": x, "correct": Repeat(n, func(i int) int {
		return r.Coin(0.5 + intercepts[subject[i]-1] + ease[item[i]-1] + (0.7+slopes[subject[i]-1])*x[i])
	})}
}

func learningRule(r Random) data {
	const subjects, trials, trialsPerReversal = 20, 100, 25
	choices, rewards := make([][]int, subjects), make([][]int, subjects)
	for s := range subjects {
		rate, sharpness := 1/(1+math.Exp(1+0.5*r.NormFloat64())), math.Exp(1+0.3*r.NormFloat64())
		var values [2]float64
		for t := range trials {
			arm := r.Coin(sharpness * (values[1] - values[0]))
			reward := r.Coin(float64(2*((arm+t/trialsPerReversal)%2) - 1))
			values[arm] += rate * (float64(reward) - values[arm])
			choices[s], rewards[s] = append(choices[s], arm+1), append(rewards[s], reward)
		}
	}
	return data{"S": subjects, "T": trials, "choice": choices, "reward": rewards}
}

func diffusion(r Random) data {
	const n, boundary, delay, step = 600, 1.5, 0.3, 1e-4
	drifts := []float64{-1, 0.5, 1.5}
	condition, upper, rt := r.Indices(n, len(drifts)), make([]int, n), make([]float64, n)
	for i := range n {
		position := boundary / 2
		for rt[i] = delay; 0 < position && position < boundary; rt[i] += step {
			position += drifts[condition[i]-1]*step + math.Sqrt(step)*r.NormFloat64()
		}
		upper[i] = indicator(position > 0)
	}
	return data{"N": n, "C": len(drifts), "condition": condition, "reached_upper": upper, "rt": rt}
}

func censored(r Random) data {
	const n = 1500
	x, effect := r.design(n, 0.5, -0.3, 0, 0.2)
	times, unseen := make([]float64, n), make([]int, n)
	for i := range n {
		event, end := math.Exp(1+effect[i]+0.8*r.NormFloat64()), 2+6*r.Float64()
		times[i], unseen[i] = min(event, end), indicator(event > end)
	}
	return data{"N": n, "K": len(x[0]), "X": x, "time": times, "censored": unseen}
}

func ordinal(r Random) data {
	const n, raters = 1500, 30
	cutpoints := []float64{-2, -0.5, 0.7, 2}
	x, effect := r.design(n, 0.8, -0.4, 0.1)
	rater, leniency := r.Indices(n, raters), r.Normals(raters, 0.6)
	return data{"N": n, "K": len(x[0]), "R": raters, "levels": len(cutpoints) + 1, "X": x, "rater": rater, "rating": Repeat(n, func(i int) int {
		below, _ := slices.BinarySearch(cutpoints, effect[i]+leniency[rater[i]-1]+r.logistic())
		return below + 1
	})}
}

func count(r Random) data {
	const n, sites, phi = 2000, 40, 3
	x, effect := r.design(n, 0.4, -0.2, 0.1)
	site, abundance := r.Indices(n, sites), r.Normals(sites, 0.7)
	exposure := Repeat(n, func(int) float64 { return 0.5 + 2*r.Float64() })
	return data{"N": n, "K": len(x[0]), "S": sites, "X": x, "exposure": exposure, "site": site, "count": Repeat(n, func(i int) float64 {
		mean := exposure[i] * math.Exp(1+abundance[site[i]-1]+effect[i])
		return distuv.Poisson{Lambda: distuv.Gamma{Alpha: phi, Beta: phi / mean, Src: r}.Rand(), Src: r}.Rand()
	})}
}

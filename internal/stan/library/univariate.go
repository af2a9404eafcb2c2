package library

import (
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	for _, f := range dist.Families() {
		registerFamily(f)
	}
	registerWienerTails()
}

// registerFamily gives a univariate distribution its vectorised functions.
func registerFamily(f *dist.Family) {
	g, density, draws := group("Continuous distributions"), "_lpdf", "R"
	if f.Discrete {
		g, density, draws = "Discrete distributions", "_lpmf", "I"
	}
	class := map[bool]string{true: "ints", false: "reals"}
	types := []string{class[f.Discrete]}
	for _, p := range f.Params {
		types = append(types, class[p.Integer])
	}
	signature := "(" + strings.Join(types, ", ") + ") => real"

	g.summed(f.Name+density, signature, ofVariate(f.LogDensity))
	if f.HasCDF() {
		logCDF := ofVariate(f.LogCDF)
		g.summed(f.Name+"_lcdf", signature, logCDF)
		g.summed(f.Name+"_lccdf", signature, ofVariate(f.LogCCDF))
		g.add(f.Name+"_cdf", ruleOf(signature, Overload{
			Scalar: func(b *graph.Builder, x []graph.Real) graph.Real { return b.Exp(logCDF(b, x)) },
			body:   func(e *Env, a []value.Value) value.Value { return e.real(e.Exp(e.Sum(e.vectorise(logCDF, a...)))) },
		}))
	}
	if f.CanDraw() {
		if len(f.Params) == 0 {
			draws = "real"
		}
		draw := drawing(f)
		g.add(f.Name+"_rng", ruleOf("("+strings.Join(types[1:], ", ")+") => "+draws, Overload{
			Scalar: draw,
			body: func(e *Env, a []value.Value) value.Value {
				xs := e.vectorise(draw, a...)
				if allScalars(a) {
					return e.real(xs[0])
				}
				return e.vector(xs)
			},
		}))
	}
}

// registerWienerTails adds the defective distribution functions, whose optional last argument, a
// precision, is not needed: they are always computed in full.
func registerWienerTails() {
	for name, upper := range map[string]bool{"wiener_lcdf_unnorm": false, "wiener_lccdf_unnorm": true} {
		for _, params := range []int{4, 7} {
			start := "(reals" + strings.Repeat(", reals", params)
			group("Continuous distributions").summed(name, start+") => real; "+start+", real) => real",
				ofVariate(func(b *graph.Builder, y graph.Real, p dist.Args) graph.Real {
					return dist.WienerLogTail(b, y, p, params, upper)
				}))
		}
	}
}

// summed registers a function of scalars that, given containers, adds up over their elements.
func (g group) summed(name, signatures string, f scalarBody) {
	g.add(name, ruleOf(signatures, Overload{
		Scalar: f,
		body:   func(e *Env, a []value.Value) value.Value { return e.real(e.Sum(e.vectorise(f, a...))) },
	}))
}

// vectorise applies f to each element of the containers, which share a length, repeating the scalars.
func (e *Env) vectorise(f scalarBody, a ...value.Value) []graph.Real {
	out := e.Arena.Reals(commonLength(a...))
	e.mapElements(out, f, a)
	return out
}

func allScalars(a []value.Value) bool {
	for _, v := range a {
		if !v.IsScalar() {
			return false
		}
	}
	return true
}

// ofVariate adapts a function of a variate and parameters to one list of arguments.
func ofVariate(f func(b *graph.Builder, y graph.Real, p dist.Args) graph.Real) scalarBody {
	return func(b *graph.Builder, x []graph.Real) graph.Real {
		var p dist.Args
		copy(p[:], x[1:])
		return f(b, x[0], p)
	}
}

func drawing(f *dist.Family) scalarBody {
	return func(b *graph.Builder, x []graph.Real) graph.Real {
		var p dist.Args
		copy(p[:], x)
		return f.Draw(b, p)
	}
}

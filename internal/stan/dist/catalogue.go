package dist

import (
	"fmt"
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// catalogue holds the named distributions. Their parameters mean what they do in R.
var catalogue = []entry{
	{name: "uniform", alias: "unif", params: required(finite("min"), finite("max")), build: ordered(0, as(uniform, 0, 1))},
	{name: "normal", alias: "norm", params: required(finite("mean"), positive("sd")), build: as(normal, 0, 1)},
	{name: "lognormal", alias: "lnorm", params: required(finite("meanlog"), positive("sdlog")), build: as(lognormal, 0, 1)},
	{name: "gamma", params: []setting{{Param: positive("shape")}, rateOrScale}, build: as(gamma, 0, 1)},
	{name: "exponential", alias: "exp", params: []setting{rateOrScale}, build: as(exponential, 0)},
	{name: "beta", params: required(positive("shape1"), positive("shape2")), build: as(beta, 0, 1)},
	{name: "scaled_beta", alias: "4beta", params: required(positive("shape1"), positive("shape2"), finite("min"), finite("max")),
		build: ordered(2, as(scaledBeta, 2, 3, 0, 1))},
	{name: "chi_square", alias: "chisq", params: required(positive("df")), build: as(chiSquare, 0)},
	{name: "standard_t", alias: "t", params: required(positive("df")), build: func(s settings) (*Named, *NamedError) {
		return fix(studentT, Values{s.Values[0], 0, 1}), nil
	}},
	{name: "student_t", alias: "lst", params: []setting{degrees, location, scale}, build: as(studentT, 0, 1, 2)},
	{name: "f", params: required(positive("df1"), positive("df2")), build: as(fisher, 0, 1)},
	{name: "cauchy", params: required(finite("location"), positive("scale")), build: as(cauchy, 0, 1)},
	{name: "logistic", alias: "logis", params: required(finite("location"), positive("scale")), build: as(logistic, 0, 1)},
	{name: "weibull", params: required(positive("shape"), positive("scale")), build: as(weibull, 0, 1)},
	{name: "triangular", params: required(finite("min"), finite("max"), finite("mode")), build: ordered(0, buildTriangular)},

	{name: "noncentral_beta", alias: "nbeta", params: required(noncentralBeta.Params...), build: as(noncentralBeta, 0, 1, 2)},
	{name: "noncentral_chi_square", alias: "nchisq", params: required(noncentralChiSquare.Params...), build: as(noncentralChiSquare, 0, 1)},
	{name: "noncentral_t", alias: "nt", params: required(noncentralT.Params...), build: as(noncentralT, 0, 1)},
	{name: "noncentral_f", alias: "nf", params: required(noncentralF.Params...), build: as(noncentralF, 0, 1, 2)},

	{name: "truncated_normal", alias: "truncnorm", params: append(required(finite("mean"), positive("sd")), lowerCut, upperCut),
		build: func(s settings) (*Named, *NamedError) {
			return truncate(math.Inf(1), s.Values[0], s.Values[1], s.Values[2], s.Values[3])
		}},
	{name: "truncated_standard_t", alias: "trunct", params: []setting{degrees, lowerCut, upperCut},
		build: func(s settings) (*Named, *NamedError) { return truncate(s.Values[0], 0, 1, s.Values[1], s.Values[2]) }},
	{name: "truncated_student_t", alias: "trunclst", params: []setting{degrees, location, scale, lowerCut, upperCut},
		build: func(s settings) (*Named, *NamedError) {
			return truncate(s.Values[0], s.Values[1], s.Values[2], s.Values[3], s.Values[4])
		}},

	{name: "binomial", alias: "binom", discrete: true, params: required(whole("size", 0, maxCount), probability("prob")), build: as(binomial, 0, 1)},
	{name: "neg_binomial", alias: "nbinom", discrete: true, params: required(failuresBefore.Params...), build: as(failuresBefore, 0, 1)},
	{name: "neg_binomial_2", alias: "nbinom_mu", discrete: true, params: required(positive("size"), upTo("mu", maxCount)), build: as(negBinomial2, 1, 0)},
	{name: "poisson", alias: "pois", discrete: true, params: required(between("lambda", 0, maxCount)), build: as(poisson, 0)},
	{name: "geometric", alias: "geom", discrete: true, params: required(upTo("prob", 1)), build: func(s settings) (*Named, *NamedError) {
		return fix(failuresBefore, Values{1, s.Values[0]}), nil
	}},
	{name: "hypergeometric", alias: "hyper", discrete: true, params: required(whole("m", 0, 1e9), whole("n", 0, 1e9), whole("k", 0, 1e9)),
		build: buildHypergeometric},
	{name: "wilcoxon_rank_sum", alias: "wilcox", discrete: true, params: required(whole("m", 1, maxRankPairs), whole("n", 1, maxRankPairs)),
		build: buildRankSum},
	{name: "wilcoxon_signed_rank", alias: "signrank", discrete: true, params: required(whole("n", 1, maxSignedRanks)), build: buildSignedRank},

	{name: "multi_normal", alias: "mvnorm", params: []setting{vector("mean"), matrix("covariance")},
		build: func(s settings) (*Named, *NamedError) {
			return elliptical(s.vector, s.matrix, "covariance", math.Inf(1))
		}},
	{name: "multi_student_t", alias: "mvt", params: []setting{vector("location"), matrix("scale"), degrees},
		build: func(s settings) (*Named, *NamedError) { return elliptical(s.vector, s.matrix, "scale", s.Values[2]) }},
}

// maxCount keeps counts among the integers that a float64 holds exactly.
const maxCount = 1e15

var (
	rateOrScale = setting{Param: positive("rate"), reciprocal: "scale"}
	degrees     = setting{Param: positive("df")}
	location    = setting{Param: finite("location"), optional: true}
	scale       = setting{Param: positive("scale"), optional: true, fallback: 1}
	lowerCut    = setting{Param: Param{Name: "min", Domain: graph.NotNaN}, optional: true, fallback: math.Inf(-1)}
	upperCut    = setting{Param: Param{Name: "max", Domain: graph.NotNaN}, optional: true, fallback: math.Inf(1)}
)

func required(params ...Param) []setting {
	settings := make([]setting, len(params))
	for i, p := range params {
		settings[i].Param = p
	}
	return settings
}

func between(name string, low, high float64) Param {
	return Param{Name: name, Domain: graph.Domain{Low: low, High: high, Text: fmt.Sprintf("from %v to %v", low, high)}}
}

func upTo(name string, high float64) Param {
	return Param{Name: name, Domain: graph.Domain{Low: math.SmallestNonzeroFloat64, High: high, Text: fmt.Sprintf("above 0 and at most %v", high)}}
}

func whole(name string, low, high float64) Param {
	p := between(name, low, high)
	p.Integer, p.Domain.Text = true, "a whole number "+p.Domain.Text
	return p
}

func vector(name string) setting { return setting{Param: finite(name), rank: 1} }

func matrix(name string) setting {
	return setting{Param: Param{Name: name, Domain: graph.Domain{Text: "symmetric and positive definite"}}, rank: 2}
}

type builder = func(settings) (*Named, *NamedError)

// as builds a family whose parameters are the settings at the given positions.
func as(f *Family, positions ...int) builder {
	return func(s settings) (*Named, *NamedError) {
		var p Values
		for i, position := range positions {
			p[i] = s.Values[position]
		}
		return fix(f, p), nil
	}
}

// fix sets a family's parameters, which must be valid.
func fix(f *Family, p Values) *Named {
	var b graph.Builder
	args := p.args()
	low, high := f.Support(&b, args)
	return &Named{
		Discrete: f.Discrete, Low: valueOf(&b, low), High: valueOf(&b, high),
		density: func(b *graph.Builder, x []graph.Real) graph.Real { return f.LogDensityAnywhere(b, x[0], args) },
		draw:    func(r *random.Rand, x []float64) { x[0] = f.draw(r, p) },
	}
}

// ordered checks min, at the given position, and max, which follows it, before building.
func ordered(position int, build builder) builder {
	return func(s settings) (*Named, *NamedError) {
		low, high := s.Values[position], s.Values[position+1]
		if math.IsInf(high-low, 1) {
			return nil, paramError("max", "max - min must be finite")
		}
		if fault := checkOrder(low, high); fault != nil {
			return nil, fault
		}
		return build(s)
	}
}

func checkOrder(low, high float64) *NamedError {
	if low >= high {
		return paramError("max", "max is %v, but must be above min, %v", high, low)
	}
	return nil
}

func buildTriangular(s settings) (*Named, *NamedError) {
	if low, high, mode := s.Values[0], s.Values[1], s.Values[2]; mode < low || mode > high {
		return nil, paramError("mode", "mode is %v, but must lie from min to max, %v to %v", mode, low, high)
	}
	return fix(triangular, s.Values), nil
}

func buildHypergeometric(s settings) (*Named, *NamedError) {
	m, n, k := s.Values[0], s.Values[1], s.Values[2]
	if k > m+n {
		return nil, paramError("k", "k is %v, but must be at most m + n, %v", k, m+n)
	}
	return fix(hypergeometric, Values{k, m, n}), nil
}

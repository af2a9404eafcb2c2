package dist

import "slices"

var registry = []*Family{
	bernoulli, bernoulliLogit, beta, betaBinomial, betaNegBinomial, betaProportion, binomial, binomialLogit,
	cauchy, chiSquare, discreteRange, doubleExponential, expModNormal, exponential, frechet, gamma, gumbel,
	hypergeometric, invChiSquare, invGamma, logistic, loglogistic, lognormal, negBinomial, negBinomial2,
	negBinomial2Log, normal, pareto, paretoType2, poisson, poissonLog, rayleigh, scaledInvChiSquare,
	skewDoubleExponential, skewNormal, stdNormal, studentT, uniform, vonMises, weibull,
	wiener4, wiener5, wiener5Precise, wiener7, wiener7Precise, yuleSimon,
}

// Families returns Stan's univariate distributions, in order of name. A name that takes several
// numbers of parameters, as wiener does, has an entry for each.
func Families() []*Family { return slices.Clone(registry) }

// Lookup returns the family of that name that takes that many parameters, or nil.
func Lookup(name string, params int) *Family {
	for _, f := range registry {
		if f.Name == name && len(f.Params) == params {
			return f
		}
	}
	return nil
}

package dist

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
)

var gentleRule, steepRule, steepestRule = special.GaussLegendre(8), special.GaussLegendre(16), special.GaussLegendre(32)

var midpointRule = special.Rule{Nodes: []float64{0.5}, Weights: []float64{1}}

// ruleFor returns a rule for a smooth integrand whose logarithm varies by about that much.
func ruleFor(variation float64) special.Rule {
	switch {
	case variation < 3:
		return gentleRule
	case variation < 30:
		return steepRule
	}
	return steepestRule
}

// logMean returns the log of the mean of exp(f) from 0 to 1.
func logMean(b *graph.Builder, rule special.Rule, f func(node float64) graph.Real) graph.Real {
	total := logOfZero
	for i, node := range rule.Nodes {
		total = b.LogAddExp(total, b.Shift(f(node), math.Log(rule.Weights[i])))
	}
	return total
}

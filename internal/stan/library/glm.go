package library

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/internal/stan/value"
)

const glms = group("Generalised linear models")

func init() {
	const predictor = "matrix|row_vector, real|vector, vector"

	glm("bernoulli_logit_glm_lpmf", "(ints, "+predictor+")", dist.Lookup("bernoulli_logit", 1), 1)
	glm("binomial_logit_glm_lpmf", "(ints, ints, "+predictor+")", dist.Lookup("binomial_logit", 2), 2)
	glm("poisson_log_glm_lpmf", "(ints, "+predictor+")", dist.Lookup("poisson_log", 1), 1)
	glm("neg_binomial_2_log_glm_lpmf", "(ints, "+predictor+", real|vector)", dist.Lookup("neg_binomial_2_log", 2), 1)
	glm("normal_id_glm_lpdf", "(real|vector, "+predictor+", real|vector)", dist.Lookup("normal", 2), 1)

	bernoulli := drawing(dist.Lookup("bernoulli_logit", 1))
	glms.def("bernoulli_logit_glm_rng", "(matrix|row_vector, vector, vector) => array[] int",
		func(e *Env, a []value.Value) value.Value {
			return e.vector(e.vectorise(bernoulli, e.linearPredictor(a[0], a[1], a[2])))
		})
}

// glm registers the density of f, with the arguments x, alpha and beta, which start at position,
// standing for one of its parameters.
func glm(name, arguments string, f *dist.Family, position int) {
	density := ofVariate(f.LogDensity)
	glms.def(name, arguments+" => real", func(e *Env, a []value.Value) value.Value {
		args := append(e.Arena.Values(len(a))[:0], a[:position]...)
		args = append(args, e.linearPredictor(a[position], a[position+1], a[position+2]))
		return e.real(e.Sum(e.vectorise(density, append(args, a[position+3:]...)...)))
	})
}

// linearPredictor is alpha + x beta, which is a scalar if x is one row and alpha a scalar.
func (e *Env) linearPredictor(x, alpha, beta value.Value) value.Value {
	sameSize("the columns of the predictors", x.Cols(), "the number of coefficients", len(beta.Data))
	if x.Kind == value.Matrix && !alpha.IsScalar() {
		sameSize("the rows of the predictors", x.Rows(), "the number of intercepts", len(alpha.Data))
	}
	terms := e.Arena.Values(2)
	terms[0], terms[1] = e.product(x, beta), alpha
	return addElements(e, terms)
}

var addElements = broadcast(func(b *graph.Builder, x []graph.Real) graph.Real { return b.Add(x[0], x[1]) })

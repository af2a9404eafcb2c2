package library

import (
	"slices"
	"strings"
)

// omission is a part of Stan's library that Chainmill leaves out.
type omission struct{ feature, names string }

var omissions = []omission{
	{"complex numbers", "arg complex_schur_decompose complex_schur_decompose_t complex_schur_decompose_u conj " +
		"eigendecompose eigenvalues eigenvectors fft fft2 get_imag get_real inv_fft inv_fft2 norm polar proj to_complex"},
	{"differential-algebraic equations", "dae dae_tol"},
	{"the embedded Laplace approximation", "generate_laplace_options laplace_latent_bernoulli_logit_rng " +
		"laplace_latent_neg_binomial_2_log_rng laplace_latent_poisson_log_rng laplace_latent_rng " +
		"laplace_latent_tol_bernoulli_logit_rng laplace_latent_tol_neg_binomial_2_log_rng " +
		"laplace_latent_tol_poisson_log_rng laplace_latent_tol_rng laplace_marginal " +
		"laplace_marginal_bernoulli_logit_lpmf laplace_marginal_neg_binomial_2_log_lpmf " +
		"laplace_marginal_poisson_log_lpmf laplace_marginal_tol laplace_marginal_tol_bernoulli_logit_lpmf " +
		"laplace_marginal_tol_neg_binomial_2_log_lpmf laplace_marginal_tol_poisson_log_lpmf"},
}

// replacements gives, for each function that Stan has removed, what to write now.
var replacements = map[string]string{
	"binomial_coefficient_log": "lchoose",
	"cov_exp_quad":             "gp_exp_quad_cov",
	"fabs":                     "abs",
	"get_lp":                   "target()",
	"if_else":                  "the operator condition ? a : b",
	"increment_log_prob":       "target +=",
	"multiply_log":             "lmultiply",
}

// Missing says why a function that Stan has, or once had, is not here, and what replaces it.
func Missing(name string) (why string, ok bool) {
	for _, o := range omissions {
		if slices.Contains(strings.Fields(o.names), canonical(name)) {
			return name + " needs " + o.feature + ", which Chainmill does not support", true
		}
	}
	if now, ok := Replacement(name); ok {
		return name + " was removed from Stan; use " + now, true
	}
	return "", false
}

// Replacement gives what to write in place of a function that Stan has removed.
func Replacement(name string) (now string, ok bool) {
	if now, ok := replacements[name]; ok {
		return now, true
	}
	for _, suffix := range [][2]string{{"_cdf_log", "_lcdf"}, {"_ccdf_log", "_lccdf"}, {"_log", "_lpdf"}, {"_log", "_lpmf"}} {
		if stem, ok := strings.CutSuffix(name, suffix[0]); ok && Has(stem+suffix[1]) {
			return stem + suffix[1], true
		}
	}
	return "", false
}

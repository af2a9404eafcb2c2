package uses_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/model/uses"
)

func never() error { return nil }

// groups is the size of no other axis in these programs.
const groups = 5

const functions = `functions {
  real scaled(vector b, int k) { return b[1] * k; }
  real rise(vector b, int k) { return b[k + 1] - b[k]; }
  real picked(vector b, int k) { return b[k]; }
  vector centred(vector z) { vector[rows(z)] c; for (j in 1:rows(z)) c[j] = z[j] - mean(z); return c; }
  vector summed(vector z) { vector[rows(z)] c; real s = 0; for (j in 1:size(z)) { s += z[j]; c[j] = s; } return c; }
  real upTo(vector z, int k) { return k == 0 ? 0 : z[k] + upTo(z, k - 1); }
  real first(vector z) { for (x in z) return x; return 0; }
  matrix scale_r_cor(matrix z, vector SD, matrix L) { return transpose(diag_pre_multiply(SD, L) * z); }
  real someGroups(array[] real a, int start, int end, vector y, array[] int g) {
    real sum = 0;
    for (j in start:end) for (n in 1:size(g)) if (g[n] == j) sum += normal_lpdf(y[n] | a[j - start + 1], 1);
    return sum;
  }
  real someSteps(array[] real slice, int start, int end, vector a) {
    real sum = 0;
    for (j in start:end) if (j > 1) sum += normal_lpdf(a[j] | a[j - 1], 1);
    return sum;
  }
  real part_lpmf(array[] int seq, int start, int end, vector y, array[] int g, vector a) {
    real sum = 0;
    for (n in 1:(end - start + 1)) { int nn = n + start - 1; sum += normal_lpdf(y[nn] | a[g[nn]], 1); }
    return sum;
  }
}
data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] x; vector[N] y; }
`

// Each case is "parameters | transformed parameters | model", beside the parameters a, z and s.
var cases = map[uses.Reliance][]string{
	uses.Nothing: {
		"|| target += reduce_sum(someGroups, to_array_1d(a), 1, y, g);",
		"|| y ~ normal(a[g], 1); } generated quantities { vector[J] d; for (j in 2:J) d[j - 1] = a[j] - a[j - 1];",
		"|| matrix[J, 3] m = append_col(append_col(a, z), a .* z); y ~ normal(append_row(m', z')[3][g], 1);",
		"|| a ~ normal(0, s); y ~ normal(a[g], 1);",
		"| vector[J] m = 1 + s * z; | z ~ std_normal(); y ~ normal(m[g] + a[g] .* x, 1);",
		"| vector[J] m; for (j in 1:J) m[j] = s * z[j]; | for (n in 1:N) y[n] ~ normal(m[g[n]], 1);",
		"|| real m; for (j in 1:J) { m = s * z[j]; a[j] ~ normal(m, 1); } y ~ normal(a[g], 1);",
		"|| real lp = 0; for (j in 1:J) lp = lp + normal_lpdf(a[j] | 0, s) - z[j]^2; target += lp + sum(a[g]);",
		"|| for (j in 1:J) for (n in 1:N) if (g[n] == j) y[n] ~ normal(a[j], 1);",
		"|| for (j in 1:max(g)) if (g[1] == j) a[j] ~ normal(0, size(g));",
		"|| for (e in a) e ~ normal(0, 1) T[-9, ]; for (k in g) target += picked(a, k);",
		"|| vector[2] ab; for (j in 1:J) { ab[1] = a[j]; ab[2] = z[j]; ab ~ normal(0, s); } y ~ normal(a[g], 1);",
		"|| for (j in 1:J) [a[j], z[j]]' ~ multi_normal([0, 1]', [[2, 1], [1, 2]]); y ~ normal(a[g], 1);",
		"array[J] vector[2] b; || b ~ multi_normal([0, 1]', [[2, 1], [1, 2]]); for (n in 1:N) y[n] ~ normal(b[g[n], 1] + b[g[n]][2] * x[n], 1);",
		"matrix[2, J] w; | matrix[J, 2] r = scale_r_cor(w, [s, 2]', [[1, 0], [0.6, 0.8]]); vector[J] r1 = r[, 1]; vector[J] r2 = col(r, 2); |" +
			"vector[N] mu = rep_vector(0.0, N); for (n in 1:N) mu[n] += r1[g[n]] + r2[g[n]] * x[n];" +
			"target += normal_lpdf(y | mu, 1) + std_normal_lpdf(to_vector(w));",
		"array[1] vector[J] w; | vector[J] r = s * w[1]; | target += std_normal_lpdf(w[1]) + reduce_sum(part_lpmf, g, 1, y, g, r);",
		"matrix[J, 2] b; || y ~ normal(rows_dot_product(b[g], append_col(x, y)), 1); b[1:J, 1] ~ normal(0, 1);",
		"matrix[J, 2] b; || matrix[J, 2] c = rep_matrix([1, s], J) + b; y ~ normal(c[g, 2], 1);",
		"|| y ~ normal(centred(a)[g], 1); target += summed([s, 1]')[2];",
		"|| g ~ categorical_logit(a); softmax(z) ~ dirichlet(rep_vector(2, J)); z ~ normal(a, 1);",
		"matrix[J, 2] b; || for (n in 1:N) target += categorical_logit_lpmf(g[n] | b * [1, x[n]]');",
		"|| vector[J] count = zeros_vector(J); for (n in 1:N) count[g[n]] += 1; target += dot_product(count, a);",
		"| real gap = a[2] - a[1]; | y ~ normal(a[g], 1);",
		"|| y ~ normal(a[g], 1); } generated quantities { real gap = a[2] - a[1]; vector[J] sorted = sort_asc(a);",
	},
	uses.Reference: {
		"vector[J - 1] b; | vector[J] m; m[1] = 0; for (j in 2:J) m[j] = b[j - 1]; | y ~ normal(m[g], 1);",
		"vector[J - 1] b; | vector[J] m; m[1] = 0; for (j in 1:(J - 1)) m[j + 1] = b[j]; | y ~ normal(m[g], 1);",
		"vector[J - 1] b; | vector[J] m; for (j in 1:(J - 1)) m[j] = b[j]; m[J] = -sum(b); | y ~ normal(m[g], 1);",
		"|| a[1] ~ normal(0, 0.1); for (j in 2:J) a[j] ~ normal(0, 1); y ~ normal(a[g], 1);",
		"|| y ~ normal(a[g] - a[1] + first(z), 1);",
		"vector[J - 1] b; | vector[J] m; m[1] = 0; m[2:J] = b; | y ~ normal(m[g], 1);",
		"vector[J - 1] b; | vector[J] m; m[1:(J - 1)] = b; m[J] = -sum(b); | y ~ normal(m[g], 1);",
		"vector[J - 1] b; || y ~ normal(append_row(rep_vector(0, 1), b)[g], 1);",
		"vector[J - 1] b; || for (k in 1:(J - 1)) b[k] ~ normal(0, 1); y ~ normal(append_row(0, b)[g], 1);",
		"vector[J - 1] b; | vector[J] m = append_row(b, -sum(b)); | y ~ normal(m[g], 1);",
		"matrix[2, J - 1] b; || g ~ categorical_logit_glm(append_col(x, y), a, append_col(zeros_vector(2), b));",
	},
	uses.Order: {
		"ordered[J] c; || y ~ normal(c[g], 1);",
		"ordered[J - 1] c; || g ~ ordered_logistic(s * x, c);",
		"|| y ~ normal(([0, 1, 2, 5, 9]' .* a)[g], 1);",
	},
	uses.Spacing: {
		"vector[J - 1] b; | vector[J] m; m[1] = 0; m[2:J] = cumulative_sum(b); | y ~ normal(m[g], 1);",
		"vector[J - 1] b; | vector[J] m; m[1] = 0; m[2:J] = b; m[J] = 1; | y ~ normal(m[g], 1);",
		"|| a[2:] ~ normal(z[:(J - 1)], s); y ~ normal(a[g] + z[g], 1);",
		"|| y ~ normal(cumulative_sum(a)[g], 1);",
		"vector[J - 1] b; || y ~ normal(append_row(0, cumulative_sum(b))[g], 1);",
		"vector[J - 1] b; || y ~ normal((append_row(0, b) - append_row(b, 0))[g], 1);",
		"vector[J - 2] b; || y ~ normal(append_row(0, append_row(1, b))[g], 1);",
		"|| for (j in 2:J) a[j] ~ normal(a[j - 1], s); y ~ normal(a[g], 1);",
		"|| a[2:J] ~ normal(a[1:(J - 1)], s); y ~ normal(a[g], 1);",
		"|| tail(a, J - 1) ~ normal(head(a, J - 1), s); y ~ normal(a[g], 1);",
		"|| y ~ normal(summed(a)[g], 1);",
		"|| real last = 0; for (e in a) { e ~ normal(last, s); last = e; } y ~ normal(a[g], 1);",
		"|| real m = 0; for (j in 1:J) m = 0.5 * m + a[j]; y ~ normal(m + a[g], 1);",
		"|| real m = 0; for (j in 1:J) { m += a[j]; m *= z[j]; } y ~ normal(m + a[g], 1);",
		"|| real m; for (j in 1:J) m = a[j]; y ~ normal(m + a[g], 1);",
		"|| vector[2] v = [0, 0]'; for (j in 1:J) { v[1] = a[j]; z[j] ~ normal(v[2], 1); v[2] = v[1]; } y ~ normal(a[g], 1);",
		"|| vector[J] m = a; for (j in 1:J) m[j] = sum(m); y ~ normal(m[g], 1);",
		"|| for (j in 1:J) { if (a[j] > -9) { target += z[j]; break; } } y ~ normal(a[g], 1);",
		"|| for (j in 1:J) target += 0.1 * target() + a[j]; y ~ normal(a[g], 1);",
		"|| for (j in 1:J) a[j] ~ normal(s * j, 1); y ~ normal(a[g], 1);",
		"|| for (j in 1:3) a[j] ~ normal(0, 1); y ~ normal(a[g], 1);",
		"|| int j = 1; while (j < J) { a[j] ~ normal(0, 1); j += 1; } y ~ normal(a[g], 1);",
		"|| a ~ normal(linspaced_vector(J, 0, 1), 1); y ~ normal(a[g], 1);",
		"|| a ~ multi_normal(z, add_diag(gp_exp_quad_cov(linspaced_array(J, 1, J), 1, 1), 1)); y ~ normal(a[g], 1);",
		"|| y ~ normal(a[g] - a[2], 1);",
		"|| for (j in 1:2) a[j + 1] ~ normal(0, 1); y ~ normal(a[g], 1);",
		"|| for (j in 1:(J - 2)) target += rise(a, j + 1)^2; y ~ normal(a[g], 1);",
		"vector[J - 1] b; || b[1] ~ normal(5, 1); y ~ normal(append_row(0, b)[g], 1);",
		"|| for (j in 1:(J - 1)) a[j + 1] ~ normal(a[j], s); y ~ normal(a[g], 1);",
		"|| for (j in 2:J) a[j] ~ normal(z[j - 1], s); y ~ normal(a[g] + z[g], 1);",
		"|| for (j in 2:J) { int k = j - 1; a[j] ~ normal(a[k], s); } y ~ normal(a[g], 1);",
		"|| for (j in 2:J) a[j] ~ normal(s * (j - 1), 1); y ~ normal(a[g], 1);",
		"|| for (j in 2:(J - 1)) a[j] ~ normal(0, 1); y ~ normal(a[g], 1);",
		"vector[J - 1] b; | vector[J] m; m[1] = 0; for (j in 2:J) m[j] = m[j - 1] + b[j - 1]; | y ~ normal(m[g], 1);",
		"vector[J - 1] b; | vector[J] m; m[1] = 0; for (j in 2:J) m[j] = sum(b[1:(j - 1)]); | y ~ normal(m[g], 1);",
		"vector[J + 1] b; | vector[J] m; for (j in 1:J) m[j] = b[j + 1] - b[j]; | y ~ normal(m[g], 1);",
		"|| target += reduce_sum(someSteps, to_array_1d(z), 1, a); y ~ normal(a[g], 1);",
		"|| y ~ normal(a[g] + first(a), 1);",
		"|| tuple(vector[J], real) t = (a, s); y ~ normal(a[g] + t.1[2], 1);",
		"matrix[2, J] w; || y ~ normal(w[1][g]' + to_vector(w)[3], 1);",
		"|| for (n in 1:N) { vector[J] p; p[1] = 1; for (j in 2:J) p[j] = s * j; g[n] ~ categorical_logit(p); }",
		"|| y ~ normal(a[g], 1); } generated quantities { vector[J] upToEach = cumulative_sum(a);",
	},
	uses.Numbers: {
		"|| for (n in 1:N) y[n] ~ normal(s * g[n], 1);",
		"|| y ~ normal(to_vector(g), 1);",
		"|| g ~ poisson(s);",
		"|| int d = g[1]; target += s * d;",
		"|| for (d in g) target += s * (d == 2);",
		"|| target += scaled(a, g[1]);",
		"|| for (n in 1:N) y[n] ~ normal(upTo(a, g[n]), 1);",
		"|| for (n in 1:N) y[n] ~ normal(sum(a[1:g[n]]), 1);",
		"|| for (n in 1:N) target += g[n] == 1 ? a[1] : a[g[n]] - a[g[n] - 1];",
		"|| for (n in 1:N) for (j in 1:J) target += (g[n] > j) * a[j];",
	},
}

func parse(t *testing.T, blocks string) (*model.Program, uses.Use) {
	parts := strings.SplitN(blocks, "|", 3)
	text := functions + "parameters { vector[J] a; vector[J] z; real s; " + parts[0] + "} transformed parameters {" +
		parts[1] + "} model {" + parts[2] + "}"
	program, err := model.Parse(never, model.Spec{Stan: text}, nil, model.Limits{})
	if err != nil {
		t.Fatalf("%s: %v", blocks, err)
	}
	needs, err := program.Needs(never, new(data.Set), nil, model.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return program, needs[2].Use
}

func TestRelianceOnTheNumbersOfGroups(t *testing.T) {
	for want, programs := range cases {
		for _, blocks := range programs {
			if _, use := parse(t, blocks); use.Reliance != want {
				t.Errorf("%s: got %d, since %s; want %d", blocks, use.Reliance, use.Reason, want)
			}
		}
	}
}

// The density is the judge: it is the same with the groups renumbered just where nothing relies on their numbers.
func TestVerdictsAgreeWithTheDensity(t *testing.T) {
	for _, reliance := range []uses.Reliance{uses.Nothing, uses.Reference, uses.Spacing, uses.Numbers} {
		for _, blocks := range cases[reliance] {
			if strings.Contains(blocks, "generated") {
				continue
			}
			program, _ := parse(t, blocks)
			before := density(t, program, [groups]int{0, 1, 2, 3, 4})
			after := density(t, program, [groups]int{3, 0, 4, 2, 1})
			if unchanged := math.Abs(before-after) < 1e-9; unchanged != (reliance == uses.Nothing) {
				t.Errorf("%s: the density goes from %v to %v", blocks, before, after)
			}
		}
	}
}

// density evaluates a program at one seeded point, with each group and its elements moved to a new place.
func density(t *testing.T, program *model.Program, place [groups]int) float64 {
	var g []float64
	for _, group := range []int{0, 1, 1, 2, 3, 3, 4} {
		g = append(g, float64(place[group]+1))
	}
	m, err := program.Bind(never, data.New(data.Scalar("N", 7), data.Scalar("J", groups), data.Column("g", g),
		data.Column("x", []float64{1, -2, 0.5, 3, 2, -1, 0}), data.Column("y", []float64{2, 1, 0, -1, 4, 3, 0.5})), model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var draw func(dims []int) any
	draw = func(dims []int) any {
		if len(dims) == 0 {
			return 0.5 + rng.Float64()
		}
		list := make([]any, dims[0])
		for i := range list {
			if len(list) == groups {
				i = place[i]
			}
			list[i] = draw(dims[1:])
		}
		return list
	}
	point := map[string]any{}
	for _, v := range m.Description().Variables {
		if v.Role == model.RoleParameter {
			point[v.Name] = draw(v.Dims)
		}
	}
	text, _ := json.Marshal(point)
	values, err := m.ReadValues(text, "")
	if err != nil {
		t.Fatal(err)
	}
	x, err := m.Place(never, values, nil, model.Unconstrained)
	if err != nil {
		t.Fatal(err)
	}
	target, err := m.Target(model.Unconstrained)
	if err != nil {
		t.Fatal(err)
	}
	return target.NewEvaluator(never).LogDensity(x)
}

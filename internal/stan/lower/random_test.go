package lower

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/syntax"
)

var (
	programs  = flag.Int("programs", 70, "how many random programs to compare")
	firstSeed = flag.Int("seed", 0, "of the first random program")
)

// generator writes well-typed programs from templates. In those, $R stands for a real expression,
// $V a vector of size N, $C a condition, $I an index up to N, $S some statements, $r and $v for
// variables that may be assigned, and $# for a number that is unique to the template's use.
type generator struct {
	*rand.Rand
	scope
	names int
}

type scope struct {
	reals, vectors, indices []string // that may be read
	ownReals, ownVectors    []string // that may be assigned
	statements, calls       []string // templates that only this place allows
}

var (
	realTemplates = strings.Split(`($R + $R);($R - $R);($R * $R);($R / (2 + square($R)));-($R);tanh($R);sin($R);inv_logit($R);log1p_exp($R);`+
		`exp(-square($R));sqrt(1 + ($R)^2);log(2 + cos($R));log_sum_exp($R, $R);fmax($R, 0.123);($C ? $R : $R);$V[$I];$V[$I];$V[$I];`+
		`sum($V) / N;dot_product($V, $V) / N;log_sum_exp($V);mean($V[1:$I]);X[$I] * b;normal_lpdf($R | $R, s) / 9;lgamma(1 + square($R)) / 9;`+
		`dot_self($V) / N;dot_self(y - X * b - $R) / (N * s);sum(square((y - $V) / s)) / N;`+
		`squared_distance(y, X * b + a[g]) / N;`+
		// Roots and powers of exact zeros, underflows and overflows, and differences of far numbers.
		`sqrt(square(a[$I] - a[$I]));norm2(a - a[g]) / N;abs(a[$I] - a[$I])^0.6;pow(k[$I] * s, 0.3 + inv_logit($R));`+
		`sqrt(exp($R - 3000 * k[$I]));inv_cloglog(tanh($R) + 800 * k[$I]);inv(1 + exp(tanh($R) + 800 * k[$I]));`+
		`log_sum_exp(log(k[$I] * s), $R);(times[$I] - epoch);mean(times - epoch)`, ";")
	vectorTemplates = strings.Split(`($V + $V);($V .* $V);($R * $V);($V - $R);tanh($V);$V[g];(X * b);rep_vector($R, N);`+
		`(cumulative_sum($V) / N);softmax($V);reverse($V);($C ? $V : $V);append_row($V[2:N], $R);`+
		`sqrt(s * X[:, 1]);sqrt(square(a - a[g]));exp(-s * exp(tanh($V) + 800 * X[:, 1]));(times - epoch)`, ";")
	// The odd constants keep both sides from being equal but for rounding.
	conditionTemplates = strings.Split(`$R > 0.1234;$R < $R + 0.0789;$R < -0.4321;k[$I];$I > 2;($C && $C);($C || $C);!($C)`, ";")
	simpleTemplates    = strings.Split(`$r = $R;|$r += $R;|$r = tanh($r * $R);|$v = $V;|$v[$I] = $R;|$v[$I] += $R;|$v[g] = $V;|$v[2:N] = $V[1:N - 1];`, "|")
	compoundTemplates  = []string{
		"if ($C) { $S }", "if ($C) { $S } else { $S }", "for (i$# in 1:N) { $S }", "for (i$# in 1:N) { $S }",
		"for (i$# in 1:2) { if ($C) continue; $S }", "for (i$# in 1:N) { $S if ($C) break; }",
		"for (i$# in 1:min(N, 3)) { $S if ($C) { $S if ($C) break; else continue; } $S }",
		"for (i$# in 1:min(N, 3)) { if ($C) { $S continue; } $S if ($C) { $S break; } if ($C) continue; $S }",
		"for (i$# in 1:2) { if ($C) continue; $S break; }",
		"{ real t$# = 9 * tanh($R); int n$# = 0; while (exp(n$#) < t$# + 0.0789) { n$# += 1; $r = tanh($r + $R); } }",
		"{ real r$# = $R; vector[N] v$# = $V; $S }",
		"for (j$# in 2:N) $v[j$#] = 0.5 * $v[j$# - 1] + $R;",
		"{ int n$# = 0; while (n$# < 2 && $C) { n$# += 1; $S } }",
		// What is not reached would be NaN or infinite.
		"{ real t$# = $R; if (t$# > 0.1234) $r += sqrt(t$#) * $R; }",
		"{ real t$# = 3 + 2 * tanh($R); for (i$# in 1:N) { t$# -= 1; if (t$# < 0.1234) break; $r = tanh($r) * $R + sqrt(t$#); } }",
		"{ real t$# = 0; for (i$# in 1:N) { if (a[i$#] < 0.1234) continue; t$# = t$# * log(a[i$#]) / 3 + sqrt(a[i$#]); } $r += t$#; }",
		// Sums in loops.
		"{ real t$# = $R; for (i$# in 1:N) t$# += square(y[i$#] - X[i$#] * b - $R); $r += t$# / (N * s); }",
		"{ real t$# = 0; for (i$# in 1:N) { real e$# = y[i$#] - b[1] * k[i$#] - a[g[i$#]]; t$# -= e$# * e$#; $v[i$#] = t$# / N; } $r = sin(t$#); }",
		// Recurrences: narrow, and one for each of N subjects.
		"{ real t$# = $R; for (i$# in 1:N) { real e$# = t$# * b[1]; t$# = tanh(e$# + t$# * b[2] + $R); $v[i$#] = k[i$#] ? e$# : t$#; } }",
		"for (i$# in 1:N) { vector[2] t$# = b; for (j$# in 1:12) { int c$# = 1 + k[1 + i$# * j$# % N]; " +
			"if (y[1 + (i$# + j$#) % N] > 0) t$#[c$#] += inv_logit(a[i$#]) * (1 - t$#[c$#]); else t$#[c$#] = b[2] * t$#[c$#] + t$#[3 - c$#] / 2; " +
			"t$# = tanh(t$#); $v[i$#] += t$#[c$#] / 12; } }",
	}
	targetTemplates = []string{
		"target += $R;", "target += $V;", "y ~ normal($V, s);", "y[$I] ~ normal($R, s);", "k ~ bernoulli_logit($V);", "g[$I] ~ poisson_log(tanh($R));",
		"y ~ normal(X * b + a[g], s);", "$R ~ student_t(4, $R, s);", "$r += tanh(target() / 99);", `if ($R > 2.345) reject("far");`,
		"0 ~ normal(0, 2.345 + $R);", "s ~ normal(tanh($R), 1) T[0, ];",
		"times ~ normal(epoch, s);", "times - epoch ~ normal(X * b + a[g], 0.7);", "times ~ gumbel(epoch, 3);",
		"times[$I] ~ logistic(epoch, 0.7);", "k ~ poisson_log(tanh($R) + (times - epoch) / 3);",
	}
)

func (g *generator) pick(lists ...[]string) string {
	var all []string
	for _, list := range lists {
		all = append(all, list...)
	}
	return all[g.IntN(len(all))]
}

// expand fills in a template, nesting no deeper than depth.
func (g *generator) expand(template string, depth int) string {
	g.names++
	number := fmt.Sprint(g.names)
	pieces := strings.Split(strings.ReplaceAll(template, "$#", number), "$")
	text := pieces[0]
	for _, piece := range pieces[1:] {
		outer := g.scope
		if piece[0] == 'S' && strings.Contains(template, "i$#") {
			g.indices = append(g.indices, "i"+number, "i"+number)
		}
		if piece[0] == 'S' && strings.Contains(template, "r$#") {
			g.declare("r"+number, "v"+number)
		}
		text += g.part(piece[0], depth) + piece[1:]
		g.scope = outer
	}
	return text
}

func (g *generator) declare(real, vector string) {
	g.reals, g.ownReals = append(g.reals, real), append(g.ownReals, real)
	g.vectors, g.ownVectors = append(g.vectors, vector), append(g.ownVectors, vector)
}

func (g *generator) part(kind byte, depth int) string {
	leaf := depth <= 0 || g.IntN(4) == 0
	switch kind {
	case 'r':
		return g.pick(g.ownReals)
	case 'v':
		return g.pick(g.ownVectors)
	case 'I':
		if depth > 0 && g.IntN(25) == 0 {
			return g.expand("(1 + ($C))", depth-1)
		}
		return fmt.Sprintf(g.pick([]string{"%s", "%s", "g[%s]"}), g.pick(g.indices))
	case 'C':
		if leaf {
			return g.expand(g.pick(conditionTemplates[:5]), depth-1)
		}
		return g.expand(g.pick(conditionTemplates), depth-1)
	case 'R':
		if leaf {
			return g.expand(g.pick(g.reals, []string{"0.7", "y[$I]", "a[$I]"}), 0)
		}
		return g.expand(g.pick(realTemplates, g.calls), depth-1)
	case 'V':
		if leaf {
			return g.pick(g.vectors)
		}
		return g.expand(g.pick(vectorTemplates), depth-1)
	}
	var text string
	for range 1 + g.IntN(3) {
		if depth > 0 && g.IntN(2) == 0 {
			text += g.expand(g.pick(compoundTemplates), depth-1) + "\n"
		} else {
			text += g.expand(g.pick(simpleTemplates, g.statements), 2) + "\n"
		}
	}
	return text
}

// block writes statements that may assign two new variables.
func (g *generator) block(real, vector string, statements ...string) string {
	g.ownReals, g.ownVectors, g.statements = nil, nil, statements
	text := g.expand("real "+real+" = $R; vector[N] "+vector+" = $V;\n", 2)
	g.declare(real, vector)
	return text + g.expand("$S", 2)
}

// farTime is where the data times and the parameter epoch lie.
const farTime = 1.7e12

func randomProgram(seed int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	fresh := scope{reals: []string{"s", "b[1]"}, vectors: []string{"a", "y"}, indices: []string{"1", "2", "N"}}
	g.scope = fresh
	function := g.block("p", "u", "if ($C) return $R;", "if ($C) { $r = $R; if ($C) return $r; }") + g.expand("return $R;", 1)
	g.scope = fresh
	g.calls = []string{"tanh(f(N, g, k, y, times, X, $V, b, s, epoch))"}
	if seed%5 == 0 {
		g.calls = append(g.calls, "ode_rk45_tol(rates, [tanh($R), 1]', 0, {0.5}, 1e-11, 1e-11, 9999, tanh($R), b)[1, 1]")
	}
	transformed := g.block("q", "w")
	globals := g.scope
	model := g.block("r", "v", targetTemplates...) + g.expand("target += r + sum(v); $S", 2)
	g.scope = globals
	return fmt.Sprintf(`functions {
real f(int N, array[] int g, array[] int k, vector y, vector times, matrix X,
  vector a, vector b, real s, real epoch) {
%s
}
vector rates(real t, vector u, real c, vector b) { return [c * u[2] - b[1] * sin(u[1] + t), b[2] * u[1] - (c > 0.1234 ? u[2] : t)]'; }
}
transformed data {
int N = %d; array[N] int g; array[N] int k; vector[N] y; matrix[N, 2] X;
for (n in 1:N) { k[n] = bernoulli_rng(0.5); g[n] = 1 + binomial_rng(N - 1, 0.3); y[n] = normal_rng(0, 1); X[n] = [k[n], normal_rng(0, 1)]; }
vector[N] times = %e + reverse(y);
}
parameters { vector[N] a; vector[2] b; real<lower=0> s; real epoch; }
transformed parameters {
%s}
model {
%s}
generated quantities {
%s}`, function, []int{2, 3, 4, 5, 9, 18, 33}[seed%7], farTime, transformed, model, g.block("z", "o"))
}

func TestRandomProgramsAgreeHoweverTheyAreRun(t *testing.T) {
	passes := graph.Passes()
	compiled, compared := 0, 0
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		text := randomProgram(seed)
		var want [][]float64
		for _, options := range []Options{{Interpret: true}, {}, {Portable: true}, {Disable: passes}, {Disable: passes[seed%len(passes):][:1]}} {
			m := bind(t, text, "", options)
			p := density(t, m, withGradient)
			if !options.Interpret && p.single.graph == nil && isFinite(want[0][0]) {
				t.Fatalf("program %d was not traced with %+v:\n%s", seed, options, text)
			}
			got := results(t, m, p, seed)
			if options.Interpret {
				want = got
			}
			for i := range got {
				// The floor is for a number that is the rounding left by terms of size 1.
				if !agreeAbove(1e-3, got[i], want[i], 1e-8) {
					t.Fatalf("program %d, result %d, with %+v:\n got %v\nwant %v\n%s", seed, i, options, got[i], want[i], text)
				}
			}
			if options.Portable && p.Compiled() {
				compiled++
			}
		}
		if isFinite(want[0][0]) {
			compared++
		}
	}
	if compiled < *programs/4 || compared < *programs/2 {
		t.Errorf("only %d programs compiled whole, and %d had a density", compiled, compared)
	}
}

// results gives, for a few points, the log density with its gradient, then alone, then the outputs.
func results(t *testing.T, m *Model, p *Program, seed int) (all [][]float64) {
	rng := rand.New(rand.NewPCG(uint64(seed), 2))
	gradient, value := p.NewRunner(never), density(t, m, Density{Jacobian: true}).NewRunner(never)
	w := newWriter(t, m, syntax.Parameters)
	for range 3 {
		x := make([]float64, m.free)
		for i := range x {
			x[i] = 2*rng.Float64() - 1
		}
		x[len(x)-1] += farTime
		both := at(gradient, x...)
		if math.IsInf(both[0], -1) {
			clear(both[1:])
		}
		w.write(x...)
		all = append(all, both, at(value, x...), append([]float64{}, w.out...))
	}
	for _, r := range []*Runner{gradient, value, w.Runner} {
		if r.Err() != nil {
			t.Fatalf("program %d: %v", seed, r.Err())
		}
	}
	return all
}

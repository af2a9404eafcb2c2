package dist

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// point is a row of reference values. A value that the source lacks is nil.
type point struct {
	Family     string
	Params     []float64
	Y          float64
	LogDensity *float64 `json:"log_density"`
	LogCDF     *float64 `json:"log_cdf"`
	LogCCDF    *float64 `json:"log_ccdf"`
}

func (p point) family() *Family   { return Lookup(p.Family, len(p.Params)) }
func (p point) inputs() []float64 { return append([]float64{p.Y}, p.Params...) }

func (p point) values() (v Values) {
	copy(v[:], p.Params)
	return v
}

func (p point) integer(i int) bool {
	if i == 0 {
		return p.family().Discrete
	}
	return p.family().Params[i-1].Integer
}

// over makes a formula of y and then the parameters.
func over(method func(*graph.Builder, graph.Real, Args) graph.Real) formula {
	return func(b *graph.Builder, x []graph.Real) graph.Real {
		var p Args
		copy(p[:], x[1:])
		return method(b, x[0], p)
	}
}

// formulas returns the point's log density and, where they exist, its log CDF and CCDF.
func (p point) formulas() []formula {
	f := p.family()
	switch n := len(p.Params); {
	case f.HasCDF():
		return []formula{over(f.LogDensity), over(f.LogCDF), over(f.LogCCDF)}
	case n == 4 || n == 7:
		return []formula{over(f.LogDensity),
			over(func(b *graph.Builder, y graph.Real, p Args) graph.Real { return WienerLogTail(b, y, p, n, false) }),
			over(func(b *graph.Builder, y graph.Real, p Args) graph.Real { return WienerLogTail(b, y, p, n, true) })}
	}
	return []formula{over(f.LogDensity)}
}

var kinds = [...]string{" density", " cdf", " ccdf"}

func TestEveryFamilyHasPoints(t *testing.T) {
	points := readRows[point](t, "stan.json")
	for _, f := range Families() {
		if !slices.ContainsFunc(points, func(p point) bool { return p.family() == f }) {
			t.Errorf("%s with %d parameters is not tested", f.Name, len(f.Params))
		}
	}
}

func TestAgreesWithStan(t *testing.T) {
	for _, p := range readRows[point](t, "stan.json") {
		tolerance := 1e-9
		if p.Family == "wiener" {
			tolerance = 1e-6 // the error that Stan allows its own series
		}
		for i, want := range [...]*float64{p.LogDensity, p.LogCDF, p.LogCCDF} {
			if want == nil {
				continue
			}
			if got := p.formulas()[i].value(p.inputs()...); !near(got, *want, tolerance) {
				t.Errorf("%s%v = %v, want %v", p.Family+kinds[i], p.inputs(), got, *want)
			}
		}
	}
}

func TestFarTails(t *testing.T) {
	for _, p := range slices.Concat(readRows[point](t, "tails.json"), readRows[point](t, "precise.json")) {
		for i, want := range [...]*float64{p.LogDensity, p.LogCDF, p.LogCCDF} {
			if want == nil {
				continue
			}
			f := p.formulas()[i]
			if got := f.value(p.inputs()...); !near(got, *want, 1e-8) {
				t.Errorf("%s%v = %v, want %v", p.Family+kinds[i], p.inputs(), got, *want)
			}
			for j, slope := range f.gradient(p.inputs()) {
				if !p.integer(j) && !graph.Finite.Contains(slope) {
					t.Errorf("%s%v: derivative %d is %v", p.Family+kinds[i], p.inputs(), j, slope)
				}
			}
		}
	}
}

func TestDerivatives(t *testing.T) {
	for _, p := range readRows[point](t, "stan.json") {
		for i, f := range p.formulas() {
			f.checkDerivatives(t, p.Family+kinds[i], p.inputs(), p.integer)
		}
	}
}

func TestTailsMatchDensity(t *testing.T) {
	for _, p := range readRows[point](t, "stan.json") {
		f, x := p.formulas(), p.inputs()
		if len(f) == 1 {
			continue
		}
		density, below, above := math.Exp(f[0].value(x...)), math.Exp(f[1].value(x...)), math.Exp(f[2].value(x...))
		if p.family().HasCDF() && !near(below+above, 1, 1e-10) {
			t.Errorf("%s%v: the tails sum to %v", p.Family, x, below+above)
		}
		var rise, fall float64
		if p.family().Discrete {
			before := append([]float64{p.Y - 1}, p.Params...)
			rise, fall = below-math.Exp(f[1].value(before...)), math.Exp(f[2].value(before...))-above
		} else {
			rise, fall = below*f[1].gradient(x)[0], -above*f[2].gradient(x)[0]
		}
		if !near(rise, density, 1e-7) || !near(fall, density, 1e-7) {
			t.Errorf("%s%v: the CDF rises by %v and the CCDF falls by %v, want %v", p.Family, x, rise, fall, density)
		}
	}
}

func TestWienerTailsSumToTheBoundarysProbability(t *testing.T) {
	const a, w, v = 1.4, 0.42, 0.9
	want := math.Expm1(-2*v*a*w) / math.Expm1(-2*v*a)
	for _, y := range []float64{0.26, 0.38, 0.6, 9} {
		p := point{Family: "wiener", Y: y, Params: []float64{a, 0.25, w, v, 0, 0, 0.15}}
		f := p.formulas()
		if got := math.Exp(f[1].value(p.inputs()...)) + math.Exp(f[2].value(p.inputs()...)); !near(got, want, 1e-10) {
			t.Errorf("at %v the tails sum to %v, want %v", y, got, want)
		}
	}
}

func massOf(f *Family, p Values) func(from, to float64) float64 {
	return func(from, to float64) float64 {
		var b graph.Builder
		return math.Exp(valueOf(&b, f.LogMass(&b, graph.Const(from+indicator(f.Discrete)), graph.Const(to), p.args())))
	}
}

func TestGeneratorsFollowCDFs(t *testing.T) {
	points := append(readRows[point](t, "stan.json"),
		point{Family: "beta", Params: []float64{0.05, 3}}, point{Family: "poisson", Params: []float64{10}},
		point{Family: "poisson", Params: []float64{1e11}}, point{Family: "binomial", Params: []float64{20, 0.5}},
		point{Family: "binomial", Params: []float64{1e12, 3e-12}}, point{Family: "von_mises", Params: []float64{1, 1e12}})
	r := random.New(1, 0, random.Generated)
	for _, p := range slices.CompactFunc(points, func(p, q point) bool { return p.Family == q.Family && slices.Equal(p.Params, q.Params) }) {
		f, values := p.family(), p.values()
		if !f.CanDraw() {
			continue
		}
		checkSample(t, fmt.Sprint(p.Family, p.Params), sortedSample(func() float64 { return f.Sample(r, values) }), massOf(f, values))
	}
}

func TestSampleBetween(t *testing.T) {
	r := random.New(2, 0, random.Generated)
	for _, c := range []struct {
		f         *Family
		p         Values
		low, high float64
		below     float64
	}{
		{normal, Values{1, 2}, 80, math.Inf(1), 80.03}, {normal, Values{1, 2}, math.Inf(-1), -30, -30.1},
		{gamma, Values{3, 2}, -1, 0.01, 0.008}, {cauchy, Values{1, 2}, 0, 0.3, 0.1},
		{poisson, Values{30}, 70, 90, 70}, {poisson, Values{30}, -5, 6.5, 5},
	} {
		const n = 4000
		hits := 0.0
		for range n {
			y := c.f.SampleBetween(r, c.low, c.high, c.p)
			if !(c.low <= y && y <= c.high) || c.f.Discrete && y != math.Floor(y) {
				t.Fatalf("%s from %v to %v drew %v", c.f.Name, c.low, c.high, y)
			}
			hits += indicator(y <= c.below)
		}
		logMass := formula(func(b *graph.Builder, x []graph.Real) graph.Real { return c.f.LogMass(b, x[0], x[1], c.p.args()) })
		want := math.Exp(logMass.value(c.low, c.below) - logMass.value(c.low, c.high))
		if !(math.Abs(hits/n-want) <= 4.5*math.Sqrt(want*(1-want)/n)) {
			t.Errorf("%s from %v to %v: a share %v is up to %v, want %v", c.f.Name, c.low, c.high, hits/n, c.below, want)
		}
	}
	if y := gamma.SampleBetween(r, -2, -1, Values{3, 2}); !math.IsNaN(y) {
		t.Errorf("drew %v where there is no mass", y)
	}
}

func TestErrorsAndEdges(t *testing.T) {
	none := math.Inf(-1)
	drawn := func(f *Family) formula {
		return over(func(b *graph.Builder, _ graph.Real, p Args) graph.Real {
			b.Env = &graph.Env{Rand: random.New(3, 0, random.Generated)}
			return f.Draw(b, p)
		})
	}
	for i, c := range []struct {
		f       formula
		x       []float64
		want    float64
		message string
	}{
		{f: over(normal.LogDensity), x: []float64{0, 0, -1}, message: "normal_lpdf: sigma is -1, but must be positive"},
		{f: over(gamma.LogDensity), x: []float64{0, 2, 1}, message: "gamma_lpdf: the random variable is 0"},
		{f: over(binomial.LogDensity), x: []float64{6, 5, 0.5}, message: "is 6, but must be between 0 and 5"},
		{f: over(bernoulli.LogDensity), x: []float64{2, 0.5}, message: "bernoulli_lpmf: the random variable is 2"},
		{f: over(uniform.LogDensity), x: []float64{0, 1, 1}, message: "must be above alpha"},
		{f: over(wiener4.LogDensity), x: []float64{0.2, 1, 0.2, 0.5, 1}, message: "is 0.2, but must be above 0.2"},
		{f: over(wiener7.LogDensity), x: []float64{1, 1, 0.2, 0.9, 1, 0, 0.3, 0}, message: "var_beta is 0.3"},
		{f: over(lognormal.LogCDF), x: []float64{-1, 0, 1}, message: "lognormal_lcdf: the random variable is -1"},
		{f: drawn(poissonLog), x: []float64{0, 800}, message: "poisson_log_rng: the count drawn"},
		{f: drawn(normal), x: []float64{0, 0, math.Inf(1)}, message: "normal_rng: sigma is +Inf"},
		{f: drawn(vonMises), x: []float64{0, -1, 1e40}, want: 2*math.Pi - 1},
		{f: over(uniform.LogDensity), x: []float64{3, 0, 1}, want: none},
		{f: over(weibull.LogDensity), x: []float64{-1, 2, 1}, want: none},
		{f: over(weibull.LogDensity), x: []float64{0, 1, 1}},
		{f: over(Lookup("inv_gamma", 2).LogDensity), x: []float64{0, 2, 1}, want: none},
		{f: over(lognormal.LogDensity), x: []float64{0, 0, 1}, want: none},
		{f: over(pareto.LogDensity), x: []float64{-1, 2, 1}, want: none},
		{f: over(betaBinomial.LogDensity), x: []float64{6, 5, 1, 1}, want: none},
		{f: over(beta.LogDensity), x: []float64{0, 1, 1}},
		{f: over(binomial.LogDensity), x: []float64{5, 5, 1}},
		{f: over(binomial.LogCDF), x: []float64{2, 5, 1}, want: none},
		{f: over(binomial.LogCDF), x: []float64{2, 5, 0}},
		{f: over(binomial.LogCCDF), x: []float64{9, 5, 0.5}, want: none},
		{f: over(poisson.LogDensity), x: []float64{0, 0}},
		{f: over(poisson.LogCDF), x: []float64{0, 0}},
		{f: over(poisson.LogCDF), x: []float64{-1, 2}, want: none},
		{f: over(poisson.LogDensityAnywhere), x: []float64{1.5, 2}, want: none},
		{f: over(bernoulliLogit.LogDensity), x: []float64{1, math.Inf(1)}},
		{f: over(negBinomial2.LogDensity), x: []float64{1, 1, 1e30}, want: -1},
		{f: over(studentT.LogCCDF), x: []float64{math.Inf(1), 3, 0, 1}, want: none},
	} {
		switch message := c.f.failure(c.x...); {
		case !strings.Contains(message, c.message) || message != "" && c.message == "":
			t.Errorf("case %d: the error is %q, want %q", i, message, c.message)
		case message == "" && !near(c.f.value(c.x...), c.want, 1e-13):
			t.Errorf("case %d: %v, want %v", i, c.f.value(c.x...), c.want)
		}
	}
}

// A compiled program runs its functions and draws before it learns that a check has failed.
func TestInvalidArgumentsFailTheProgram(t *testing.T) {
	r := random.New(4, 0, random.Generated)
	awkward := []float64{math.NaN(), math.Inf(-1), -1, 0, 1e-300, 1e300, math.Inf(1)}
	points := readRows[point](t, "stan.json")
	for _, p := range slices.CompactFunc(points, func(p, q point) bool { return p.family() == q.family() }) {
		for kind, f := range p.formulas() {
			w := f.compile(p.inputs())
			for i := range w.In {
				for _, v := range awkward {
					copy(w.In, p.inputs())
					w.In[i] = v
					if passed, message := w.Run(), f.failure(w.In...); passed != (message == "") {
						t.Errorf("%s%v: the program passed is %v, but the error is %q", p.Family+kinds[kind], w.In, passed, message)
					}
					if q := (point{Params: w.In[1:]}); p.family().CanDraw() {
						p.family().Sample(r, q.values())
					}
				}
			}
		}
	}
}

func TestFamiliesDoNotAllocate(t *testing.T) {
	b := &graph.Builder{Env: &graph.Env{Rand: random.New(5, 0, random.Generated)}}
	for _, p := range readRows[point](t, "stan.json") {
		f, y, args := p.family(), graph.Const(p.Y), p.values().args()
		if f == wiener7 || f == wiener7Precise {
			continue // their pooled tapes are dropped at random under the race detector
		}
		if n := testing.AllocsPerRun(5, func() {
			f.LogDensity(b, y, args)
			if f.CanDraw() {
				f.Draw(b, args)
			}
		}); n != 0 {
			t.Errorf("%s allocates %v times", p.Family, n)
		}
	}
}

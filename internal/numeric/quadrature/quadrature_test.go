package quadrature

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"
)

var tolerance = Tolerance{Relative: 1.5e-8}

var inf = math.Inf(1)

// plain is an integrand that has no parameters and shows no exponents.
type plain func(x, xc float64) float64

func (f plain) At(x, xc float64) (float64, []float64, error) { return f(x, xc), nil, nil }
func (f plain) Exponents(x, xc float64) (float64, []float64) { return f(x, xc), nil }
func (plain) Poll() error                                    { return nil }

type normal struct{ mean, sd float64 }

// mixture is a sum of normal densities. Its one parameter is the logarithm of a factor on the first.
type mixture struct {
	parts []normal
	calls int
	stop  error
}

func (m *mixture) Exponents(x, _ float64) (height float64, exponents []float64) {
	m.calls++
	for _, p := range m.parts {
		z := (x - p.mean) / p.sd
		exponents = append(exponents, -z*z/2-math.Log(p.sd*math.Sqrt(2*math.Pi)))
		height += math.Exp(exponents[len(exponents)-1])
	}
	return height, exponents
}

func (m *mixture) At(x, xc float64) (float64, []float64, error) {
	height, exponents := m.Exponents(x, xc)
	return height, []float64{math.Exp(exponents[0])}, nil
}

func (m *mixture) Poll() error { return m.stop }

func (p normal) mass(a, b float64) float64 {
	return (math.Erf((b-p.mean)/p.sd/math.Sqrt2) - math.Erf((a-p.mean)/p.sd/math.Sqrt2)) / 2
}

func TestPeaksOfAnyWidthAnywhere(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var q Integrator
	for range 300 {
		scale := math.Pow(10, 16*rng.Float64()-8)
		a, b := []float64{-inf, -scale, 0}[rng.IntN(3)], []float64{scale, inf}[rng.IntN(2)]
		m, want := new(mixture), 0.0
		for range 1 + rng.IntN(3) {
			low := max(a, -scale)
			p := normal{low + (scale-low)*rng.Float64(), scale * math.Pow(10, -7*rng.Float64())}
			m.parts, want = append(m.parts, p), want+p.mass(a, b)
		}
		slopes := make([]float64, 1)
		got, err := q.Integrate(m, a, b, tolerance, slopes)
		if err != nil || math.Abs(got/want-1) > 1e-7 || math.Abs(slopes[0]-m.parts[0].mass(a, b)) > 1e-7 {
			t.Errorf("%v over (%v, %v): got %v with slope %v, %v; want %v", m.parts, a, b, got, slopes, err, want)
		}
	}
}

func TestClosedForms(t *testing.T) {
	step := func(x float64) float64 { return max(0, math.Copysign(1, x)) }
	for _, c := range []struct {
		name       string
		f          plain
		a, b, want float64
	}{
		{"a step at zero", func(x, _ float64) float64 { return step(x) }, -1, 2, 2},
		{"a step on the line", func(x, _ float64) float64 { return step(x) / (1 + x*x) }, -inf, inf, math.Pi / 2},
		{"a corner at zero", func(x, _ float64) float64 { return math.Exp(-math.Abs(x)) }, -inf, 1, 2 - 1/math.E},
		{"a pole at zero", func(x, _ float64) float64 { return 1 / math.Sqrt(math.Abs(x)) }, -1, 4, 6},
		{"poles at both limits", func(_, xc float64) float64 { return math.Pow(math.Abs(xc), -0.9) }, 1, 3, 20},
		{"a slow tail", func(x, _ float64) float64 { return math.Pow(x, -1.1) }, 1, inf, 10},
		{"a vast scale", func(x, _ float64) float64 { return math.Exp(-x / 1e30) }, 0, inf, 1e30},
		{"a tiny scale", func(x, _ float64) float64 { return math.Exp(-x * 1e30) }, 0, 1, 1e-30},
		{"oscillation", func(x, _ float64) float64 { return math.Sin(20*x) * math.Exp(-x) }, 0, inf, 20.0 / 401},
		{"a narrow peak with heavy tails",
			func(x, _ float64) float64 { return 1e-7 / (1e-14 + (x-3)*(x-3)) }, -inf, inf, math.Pi},
		{"a narrow peak that shows no exponent",
			func(x, _ float64) float64 { return math.Exp(-1e5 * (x - 4) * (x - 4)) },
			-10, 10, math.Sqrt(math.Pi / 1e5)},
		{"zero", func(_, _ float64) float64 { return 0 }, -1, inf, 0},
	} {
		got, err := new(Integrator).Integrate(c.f, c.a, c.b, tolerance, nil)
		if err != nil || math.Abs(got-c.want) > 1e-8*c.want {
			t.Errorf("%s: got %v, %v; want %v", c.name, got, err, c.want)
		}
	}
}

func TestWhatCannotBeIntegratedIsAnError(t *testing.T) {
	for name, f := range map[string]plain{
		"a step":       func(x, _ float64) float64 { return math.Floor(x / 0.7) },
		"a narrow box": func(x, _ float64) float64 { return max(0, math.Copysign(1, 1e-3-math.Abs(x-0.7))) },
		"a pole":       func(x, _ float64) float64 { return 1 / x },
		"NaN":          func(x, _ float64) float64 { return math.Sqrt(x - 0.3) },
	} {
		if got, err := new(Integrator).Integrate(f, 0, 1, tolerance, nil); err == nil {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestCommonIntegralsTakeFewCalls(t *testing.T) {
	for _, c := range []struct {
		part normal
		a, b float64
		most int
	}{
		{normal{0.3, 1}, 0, 2, 200},
		{normal{0.3, 1}, -inf, inf, 650},
		{normal{0.4, 0.01}, -10, 10, 6000},
		{normal{100, 1}, 0, 1, 200}, // which underflows
	} {
		m := &mixture{parts: []normal{c.part}}
		_, err := new(Integrator).Integrate(m, c.a, c.b, tolerance, make([]float64, 1))
		if err != nil || m.calls > c.most {
			t.Errorf("%v over (%v, %v): %d calls, %v", c.part, c.a, c.b, m.calls, err)
		}
	}
}

func TestAPollStopsIt(t *testing.T) {
	m := &mixture{parts: []normal{{0.4, 0.01}}, stop: errors.New("stop")}
	_, err := new(Integrator).Integrate(m, 0, 1, tolerance, make([]float64, 1))
	if !errors.Is(err, m.stop) || m.calls > 100 {
		t.Errorf("got %v after %d calls", err, m.calls)
	}
}

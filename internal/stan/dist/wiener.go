package dist

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
)

// The positions of the Wiener diffusion model's parameters.
const (
	separation = iota
	nonDecision
	bias
	drift
	driftSD
	biasRange
	nonDecisionRange
)

// The density of first passage through the upper boundary, in each of Stan's five spellings. The
// precision that two of them take is checked, and has no use: the accuracy here is fixed.
var (
	wienerParams = []Param{
		positive("alpha"), nonNegative("tau"), {Name: "beta", Domain: insideUnit}, finite("delta"),
		nonNegative("var_delta"), probability("var_beta"), nonNegative("var_tau"), positive("precision"),
	}
	wiener4        = defineWiener(wienerParams[:4], false)
	wiener5        = defineWiener(wienerParams[:5], false)
	_              = defineWiener(append(wienerParams[:5:5], positive("precision")), false)
	wiener7        = defineWiener(wienerParams[:7], true)
	wiener7Precise = defineWiener(wienerParams, true)
)

func defineWiener(params []Param, ranges bool) *Family {
	f := Family{
		Name: "wiener", Params: params, support: positives, variate: graph.PositiveFinite,
		bounds: func(_ *graph.Builder, p Args) (low, high graph.Real) { return p[nonDecision], infinity },
		density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
			if len(params) <= driftSD {
				p[driftSD] = zero
			}
			if ranges && (p[biasRange] != zero || p[nonDecisionRange] != zero) {
				return b.Call(rangedPassage, p[0], p[1], p[2], p[3], p[4], p[5], p[6], y)
			}
			return logPassage(b, b.Sub(y, p[nonDecision]), p[bias], &p)
		},
	}
	if ranges {
		f.relate = func(b *graph.Builder, p Args, function string) {
			if room := b.Scale(2, b.Min(p[bias], b.Sub(one, p[bias]))); !b.Holds(b.Less(p[biasRange], room)) {
				graph.Failf("%s: var_beta is %v, but must be below %v for the start to lie between the boundaries",
					function, valueOf(b, p[biasRange]), valueOf(b, room))
			}
		}
	}
	return define(f)
}

// logPassage is the log density of reaching the upper boundary at time t from the relative start
// (Navarro and Fuss 2009; with a normally distributed drift, Blurton et al. 2017).
func logPassage(b *graph.Builder, t, start graph.Real, p *Args) graph.Real {
	a, v, w := p[separation], p[drift], b.Sub(one, start)
	driftless := b.Sub(logUnitPassage(b, b.Div(t, b.Square(a)), w), b.Scale(2, b.Log(a)))
	distance := b.Mul(a, w)
	tilt := b.Mul(v, b.Sub(distance, b.Mul(b.Scale(0.5, v), t)))
	if p[driftSD] == zero {
		return b.Add(driftless, tilt)
	}
	variance := b.Square(p[driftSD])
	spread := b.MulAdd(variance, t, one)
	tilt = b.Div(b.MulAdd(b.Scale(0.5, variance), b.Square(distance), tilt), spread)
	return b.Add(driftless, b.Sub(tilt, b.Scale(0.5, b.Log(spread))))
}

// logUnitPassage is the log density, at time u, of a driftless walk's leaving the unit interval by
// the end at distance w. Six terms of the small-time series up to u = 1/2, and three of the
// large-time series beyond, are good to about 1e-14. All terms are powers of two exponentials.
func logUnitPassage(b *graph.Builder, u, w graph.Real) graph.Real {
	early, rate := b.Less(u, half), b.Div(graph.Const(-2), u)
	decay := b.Scale(-math.Pi*math.Pi/2, u)
	x := b.Exp(b.Select(early, b.Mul(rate, b.Sub(one, w)), decay))
	x2 := b.Square(x)
	x3 := b.Mul(x2, x)
	sum := special.Choose(b, early, func() graph.Real {
		y := b.Exp(b.Mul(rate, b.Shift(w, 1)))
		y3 := b.Mul(b.Square(y), y)
		withY := b.MulAdd(b.Shift(w, -4), x3, b.Shift(w, 2))
		withY3 := b.MulAdd(b.Shift(w, -6), b.Square(x3), b.Mul(b.Shift(w, 4), x))
		return b.Div(b.MulAdd(y3, withY3, b.MulAdd(y, withY, b.MulAdd(b.Shift(w, -2), x, w))), b.Mul(u, b.Sqrt(u)))
	}, func() graph.Real {
		angle := b.Scale(math.Pi, w)
		cos := special.Cos(b, angle)
		later := b.MulAdd(b.Shift(b.Scale(12, b.Square(cos)), -3), b.Mul(x3, x2), b.Scale(4, cos))
		return b.Mul(b.Scale(math.Pi*math.Sqrt(2*math.Pi), special.Sin(b, angle)), b.MulAdd(later, x3, one))
	})
	exponent := b.Select(early, b.Mul(rate, b.Scale(0.25, b.Square(w))), decay)
	return b.Shift(b.Add(b.Log(sum), exponent), -special.HalfLog2Pi)
}

// passageGrids holds, for a rule over times and a rule over starts, the log of the mean of the density
// times t/from. The times run from `from` over a span of log time, and the starts down from the top.
var passageGrids = func() map[[2]int]*graph.Function {
	grids, rules := map[[2]int]*graph.Function{}, []special.Rule{midpointRule, gentleRule, steepRule, steepestRule}
	for _, times := range rules {
		for _, starts := range rules {
			grids[[2]int{len(times.Nodes), len(starts.Nodes)}] = special.Compiled("wiener_grid", 7, func(b *graph.Builder, args []graph.Real) graph.Real {
				p := Args{separation: args[0], drift: args[1], driftSD: args[2]}
				from, span, top, covered := args[3], args[4], args[5], args[6]
				var terms []graph.Real
				for i, node := range times.Nodes {
					growth := b.Scale(node, span)
					t, logWeight := b.Mul(from, b.Exp(growth)), b.Shift(growth, math.Log(times.Weights[i]))
					for j, node := range starts.Nodes {
						density := logPassage(b, t, b.Sub(top, b.Scale(node, covered)), &p)
						terms = append(terms, b.Shift(b.Add(density, logWeight), math.Log(starts.Weights[j])))
					}
				}
				return b.LogSumExp(terms)
			})
		}
	}
	return grids
}()

// passageRule halves the variation, which is bounded at a panel's steepest corner, where the density is least.
func passageRule(variation float64) special.Rule { return ruleFor(variation / 2) }

// logPassagePanel is one of passageGrids, averaged over the whole range of starts.
func logPassagePanel(b *graph.Builder, times special.Rule, from, span graph.Real, p *Args) graph.Real {
	width := p[biasRange]
	top, covered, starts, logShare := b.MulAdd(half, width, p[bias]), width, midpointRule, zero
	if reach := valueOf(b, width); reach != 0 {
		a, nearest := valueOf(b, p[separation]), 1-valueOf(b, top)
		v, sd := valueOf(b, p[drift]), valueOf(b, p[driftSD])
		variance := func(t float64) float64 { return t * (1 + sd*sd*t) / (a * a) }
		first := valueOf(b, from)
		last := first * math.Exp(valueOf(b, span))
		// The density is about normal in the start, so at short times the farthest starts do not count.
		mode := max(0, v*last/a)
		gap := max(0, nearest-mode)
		if counted := mode + math.Sqrt(gap*gap+50*variance(last)) - nearest; counted < reach {
			reach, covered = counted, graph.Const(counted)
			logShare = logRatio(b, covered, width)
		}
		starts = passageRule(reach * ((nearest+reach/2)/variance(first) + (math.Abs(v)+sd)*a + 1))
	}
	grid := passageGrids[[2]int{len(times.Nodes), len(starts.Nodes)}]
	return b.Add(b.Call(grid, p[separation], p[drift], p[driftSD], from, span, top, covered), logShare)
}

// logSpreadPassage is logPassage averaged over the range of starts.
func logSpreadPassage(b *graph.Builder, t graph.Real, p *Args) graph.Real {
	if valueOf(b, p[biasRange]) == 0 {
		return logPassage(b, t, p[bias], p)
	}
	return logPassagePanel(b, midpointRule, t, zero, p)
}

// rangedPassage takes the seven parameters and then y. It averages over the range of non-decision
// times too, in log time, where the density's steep rise is smooth.
var rangedPassage = special.Adaptive("wiener_full", func(b *graph.Builder, args []graph.Real) graph.Real {
	p := Args(args)
	latest, width := b.Sub(args[7], p[nonDecision]), p[nonDecisionRange]
	if valueOf(b, width) <= 1e-9*valueOf(b, latest) {
		return logSpreadPassage(b, b.Sub(latest, b.Scale(0.5, width)), &p)
	}
	a, end := valueOf(b, p[separation]), valueOf(b, latest)
	distance := a * (1 - valueOf(b, p[bias]) - valueOf(b, p[biasRange])/2)
	speed := math.Abs(valueOf(b, p[drift])) + 3*valueOf(b, p[driftSD])
	onset := 1 / (1/end + 2*(25+speed*distance)/(distance*distance)) // earlier passages are negligible
	earliest := b.Max(b.Sub(latest, width), graph.Const(onset))
	logEarliest, span := b.Log(earliest), b.Log(b.Div(latest, earliest))

	panels, total := min(math.Ceil(valueOf(b, span)/2), 30), logOfZero
	step := b.Scale(1/panels, span)
	for panel, length := 0.0, valueOf(b, step); panel < panels; panel++ {
		logFrom := b.Add(logEarliest, b.Scale(panel, step))
		from := b.Exp(logFrom)
		first := valueOf(b, from)
		steepness := 3 + distance*distance/(2*first) + (speed*speed+10/(a*a))*first*math.Exp(length)/2
		total = b.LogAddExp(total, b.Add(logPassagePanel(b, passageRule(length*steepness), from, step, &p), logFrom))
	}
	return b.Add(total, logRatio(b, span, b.Scale(panels, width)))
})

// WienerLogTail is Stan's wiener_lcdf_unnorm, or if upper wiener_lccdf_unnorm: the log probability
// of reaching the upper boundary by y, or after it. The parameters are the first 4 or 7 of p.
func WienerLogTail(b *graph.Builder, y graph.Real, p Args, params int, upper bool) graph.Real {
	function := "wiener_lcdf_unnorm"
	if upper {
		function = "wiener_lccdf_unnorm"
	}
	if params < 7 {
		clear(p[driftSD:])
	}
	b.Require(y, graph.PositiveFinite, function, variable)
	wiener7.check(b, p, function)
	wiener7.requireInside(b, y, p, function)
	return b.Call(passageTail, p[0], p[1], p[2], p[3], p[4], p[5], p[6], y, graph.Bool(upper))
}

// passageTail takes the seven parameters, y and whether the tail is the upper. It integrates the
// density of decision times. Those between earliest and latest fall in both tails, in shares that
// the range of non-decision times sets.
var passageTail = special.Adaptive("wiener_tail", func(b *graph.Builder, args []graph.Real) graph.Real {
	p, upper := Args(args), valueOf(b, args[8]) != 0
	latest, width := b.Sub(args[7], p[nonDecision]), p[nonDecisionRange]
	earliest := b.Max(zero, b.Sub(latest, width))
	integrate := func(from, to graph.Real, logShare func(left graph.Real) graph.Real) graph.Real {
		length := b.Sub(to, from)
		if !(valueOf(b, length) > 0) {
			return logOfZero
		}
		return special.LogIntegral(b, 0, func(u graph.Real) graph.Real {
			gone, left := b.Mul(length, b.InvLogit(u)), b.Mul(length, b.InvLogit(b.Neg(u)))
			jacobian := b.Add(b.Log(length), logisticDensity(b, u))
			return b.Add(logSpreadPassage(b, b.Add(from, gone), &p), b.Add(jacobian, logShare(left)))
		})
	}
	if !upper {
		return b.LogAddExp(integrate(zero, earliest, func(graph.Real) graph.Real { return zero }),
			integrate(earliest, latest, func(left graph.Real) graph.Real { return logRatio(b, left, width) }))
	}
	return b.LogAddExp(
		special.LogIntegral(b, 0, func(u graph.Real) graph.Real { return b.Add(logSpreadPassage(b, b.Add(latest, b.Exp(u)), &p), u) }),
		integrate(earliest, latest, func(left graph.Real) graph.Real { return special.Log1m(b, b.Div(left, width)) }))
})

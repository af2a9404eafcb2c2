package main

import (
	"math"
	"math/bits"
)

// The functions have no branches, so a lane's value never affects its neighbours.

// polynomial evaluates by Estrin's scheme, for low latency. Interleaved shapes
// lack the registers for it, and run Horner's rule in x² instead.
func (s shape) polynomial(x value, coefficients []float64) value {
	powers := []value{x} // x, x², x⁴...
	var evaluate func(c []float64) value
	evaluate = func(c []float64) value {
		if len(c) == 1 {
			return s.variable(c[0])
		}
		level := bits.Len(uint(len(c)-1)) - 1
		if s.count > 1 {
			level = min(level, 1)
		}
		for len(powers) <= level {
			last := powers[len(powers)-1]
			powers = append(powers, s.mul(last, last))
		}
		low, high := c[:1<<level], c[1<<level:]
		var upper value
		if len(high) == 1 {
			upper = s.constant(high[0])
		} else {
			upper = evaluate(high)
		}
		return addProduct(evaluate(low), upper, powers[level])
	}
	return evaluate(coefficients)
}

const (
	// Adding rounder leaves an integer k in the low bits, as k plus twice the exponent bias.
	rounder = 0x1.8p52 + 2*1023
	ln2Head = 0x1.62e42fefa39efp-1

	expUnderflow, expOverflow = -746, 710
)

// reduceExp writes exp(x) as 2^k (1 + q), after Cody and Waite, and returns k + rounder and q.
func (s shape) reduceExp(x value) (rounded, q value) {
	rounded = addProduct(s.variable(rounder), x, s.constant(math.Log2E))
	k := s.sub(rounded, s.constant(rounder))
	r := subProduct(x, k, s.constant(ln2Head))
	r = subProduct(r, k, s.constant(math.Ln2-ln2Head))
	tail := s.polynomial(r, expTail)
	return rounded, addProduct(r, s.mul(r, r), tail)
}

// halves splits 2^k into two factors, which stay normal when their product does not.
func (s shape) halves(rounded value) (value, value) {
	half := s.shiftRight(rounded, 1)
	return s.shiftLeft(half, 52), s.shiftLeft(s.subInt(rounded, half), 52)
}

func (s shape) exp(x value) value { return s.boundedExp(s.min(s.constant(expOverflow), x)) }

// boundedExp is exp for x up to expOverflow.
func (s shape) boundedExp(x value) value {
	rounded, q := s.reduceExp(s.max(s.constant(expUnderflow), x))
	first, second := s.halves(rounded)
	return s.mul(addProduct(first, first, q), second)
}

// expm1 is 2^k (q + (1 - 2^-k)).
func (s shape) expm1(x value) value {
	rounded, q := s.reduceExp(s.max(s.constant(-40), s.min(s.constant(expOverflow), x)))
	capped := s.min(rounded, s.constant(rounder+60))
	inverse := s.shiftLeft(s.subInt(s.bits(3*1023), capped), 52)
	sum := s.add(q, s.sub(s.constant(1), inverse))
	first, second := s.halves(rounded)
	return s.mul(s.mul(sum, first), second)
}

const (
	mantissaBits = 1<<52 - 1
	oneBits      = 1023 << 52
	rootHalfBits = 0x3fe6a09e667f3bcd
)

// toFloat converts an integer below 2^52 and subtracts bias.
func (s shape) toFloat(n value, bias float64) value {
	return s.sub(s.or(n, s.constant(0x1p52)), s.constant(0x1p52+bias))
}

// reduceLog writes a normal x as m 2^e, with m between √½ and √2.
func (s shape) reduceLog(x value) (m, e value) {
	shifted := s.addInt(x, s.bits(oneBits-rootHalfBits))
	m = s.addInt(s.and(shifted, s.bits(mantissaBits)), s.bits(rootHalfBits))
	return m, s.toFloat(s.shiftRight(shifted, 52), 1023)
}

// logSpecials replaces the exponent by the logarithm itself where that is not finite.
func (s shape) logSpecials(x, e value) value {
	e = s.choose(s.compare(x, less, s.constant(math.Inf(1))), e, x)
	e = s.choose(s.compare(x, equal, s.constant(0)), s.constant(math.Inf(-1)), e)
	return s.nanIfNegative(x, e)
}

func (s shape) nanIfNegative(x, y value) value {
	return s.or(y, s.spread(s.compare(x, less, s.constant(0))))
}

// logSeries is log(1 + f) = 2 atanh(t) with t = f/(2 + f), arranged as in fdlibm so
// that t's rounding enters only a correction to f. It overwrites f. A base that is not
// nil is added, and early, which frees its registers.
func (s shape) logSeries(base, f value, atanhTail []float64) value {
	t := s.div(f, s.add(f, s.constant(2)))
	z := s.mul(t, t)
	sum, cube := subProduct(f, t, f), s.mul(t, z)
	if base != nil {
		sum = s.add(sum, base)
	}
	return addProduct(sum, cube, s.polynomial(z, atanhTail))
}

// joinLog is log((1 + f) 2^e).
func (s shape) joinLog(f, e value) value {
	return addProduct(s.logSeries(nil, f, atanhNarrow), e, s.constant(math.Ln2))
}

func (s shape) log(x value) value {
	tiny := s.compare(x, less, s.constant(0x1p-1022))
	m, e := s.reduceLog(s.choose(tiny, s.mul(x, s.constant(0x1p54)), x))
	e = s.logSpecials(x, s.sub(e, s.keep(tiny, s.constant(54))))
	return s.joinLog(s.sub(m, s.constant(1)), e)
}

func (s shape) log1p(x value) value {
	u := s.add(x, s.constant(1))
	m, e := s.reduceLog(u)
	// Near 0, where the rounding of u would matter, the reduced argument is x itself.
	f := s.choose(s.compare(m, equal, u), x, s.sub(m, s.constant(1)))
	return s.joinLog(f, s.logSpecials(u, e))
}

// decay is exp(-|x|), from which the logistic functions follow without overflow.
func (s shape) decay(x value) value { return s.boundedExp(s.negAbs(x)) }

// log1pExp overwrites decay.
func (s shape) log1pExp(x, decay value) value {
	return s.logSeries(s.max(x, s.constant(0)), decay, atanhWide)
}

func (s shape) invLogit(x, decay value) value {
	one := s.constant(1)
	return s.div(s.choose(s.compare(x, less, s.constant(0)), decay, one), s.add(decay, one))
}

// gap is a - b, but 0 for equal infinities.
func (s shape) gap(a, b value) value { return s.keep(s.compare(a, notEqual, b), s.sub(a, b)) }

func (s shape) logAddExp(a, b value) value {
	larger := s.max(a, b)
	return s.logSeries(larger, s.decay(s.gap(a, b)), atanhWide)
}

// climb raises an x below 6 to z = x + 6, where asymptotic forms hold. The gamma
// function grows by rising = x(x+1)...(x+5) = u(u+4)(u+6), with u = x(x+5).
func (s shape) climb(x value) (small mask, z, u, rising value) {
	small = s.compare(x, less, s.constant(6))
	z = s.add(x, s.keep(small, s.constant(6)))
	u = s.mul(x, s.add(x, s.constant(5)))
	return small, z, u, s.mul(s.mul(u, s.add(u, s.constant(4))), s.add(u, s.constant(6)))
}

// logLarge is log for z of at least 1.
func (s shape) logLarge(z value) value {
	m, e := s.reduceLog(z)
	return s.joinLog(s.sub(m, s.constant(1)), s.choose(s.compare(z, less, s.constant(math.Inf(1))), e, z))
}

func (s shape) logGamma(x value) value {
	small, z, _, rising := s.climb(x)
	z = s.nanIfNegative(x, z)
	sum := s.sub(s.constant(0.5*math.Log(2*math.Pi)-0.5), s.log(s.choose(small, rising, s.constant(1))))
	sum = addProduct(sum, s.sub(s.logLarge(z), s.constant(1)), s.sub(z, s.constant(0.5)))
	r := s.div(s.constant(1), z)
	return addProduct(sum, r, s.polynomial(s.mul(r, r), stirlingTail))
}

func (s shape) digamma(x value) value {
	small, z, u, rising := s.climb(s.abs(x))
	z = s.nanIfNegative(x, z)
	slope := s.mul(s.polynomial(u, []float64{24, 20, 3}), s.polynomial(x, []float64{5, 2}))
	steps := s.keep(small, s.div(slope, rising))
	sum := s.sub(s.logLarge(z), steps)
	r := s.div(s.constant(1), z)
	sum = subProduct(sum, r, s.constant(0.5))
	w := s.mul(r, r)
	return subProduct(sum, w, s.polynomial(w, digammaTail))
}

// erfcx maps the half line to an interval, as do Shepherd and Laframboise (1981).
func (s shape) erfcx(x value) value {
	r := s.div(s.constant(1), s.add(s.nanIfNegative(x, x), s.constant(4)))
	return s.mul(r, s.polynomial(s.polynomial(r, []float64{1, -8}), erfcxScaled))
}

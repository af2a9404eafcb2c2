package vec

import (
	"math"
	"math/big"
)

// These are the portable machine's forms of the functions of [Eval], to which they leave rare
// arguments. They hold whether or not the compiler fuses a product with a sum, and do not branch
// on a sign, which no processor predicts. The exponential and the logarithm follow Tang (1989 and
// 1990), Table-driven implementation of the exponential, and of the logarithm, function.

const (
	expBits, logBits = 9, 8 // of an index into each table

	// ln2Head is short enough for its multiples to be exact.
	ln2Head = 0x1.62e42feep-1
	ln2Tail = math.Ln2 - ln2Head

	rounder = 0x1.8p52 // adding it leaves the nearest integer in the low bits
)

var (
	// 2^(j/512) is powers[j] (1 + powerErrors[j]). The former are bits, less j in the place where splitExp adds it.
	powers      [1 << expBits]uint64
	powerErrors [1 << expBits]float64

	// The logarithm of a centre, 1 + j/256, is head + tail.
	logarithms [1 << logBits]struct{ centre, inverse, head, tail float64 }
)

func fillTables() {
	root := big.NewFloat(2).SetPrec(128)
	for range expBits {
		root.Sqrt(root)
	}
	power, excess := big.NewFloat(1).SetPrec(128), new(big.Float)
	for j := range powers {
		head, _ := power.Float64()
		tail, _ := excess.Sub(power, big.NewFloat(head)).Float64()
		powers[j], powerErrors[j] = math.Float64bits(head)-uint64(j)<<(52-expBits), tail/head
		power.Mul(power, root)
	}
	for j := range logarithms {
		l := &logarithms[j]
		l.centre = 1 + float64(j)/(1<<logBits)
		l.inverse, l.head = 1/l.centre, math.Round(math.Log(l.centre)*0x1p40)/0x1p40
		scale, q := preciseExp(splitExp(l.head))
		l.tail = math.Log1p((l.centre - scale - scale*q) / (scale + scale*q))
	}
}

// splitExp writes x as k log(2)/512 + r. The low bits of k are those of the result.
func splitExp(x float64) (k uint64, r float64) {
	rounded := x*(math.Log2E*(1<<expBits)) + rounder
	whole := rounded - rounder
	return math.Float64bits(rounded), x - whole*(ln2Head/(1<<expBits)) - whole*(ln2Tail/(1<<expBits))
}

// isModerate reports whether an exponential lies within 2^±960, where no intermediate result is denormal.
func isModerate(k uint64) bool {
	const limit = 960 << expBits
	return k-math.Float64bits(rounder-limit) < 2*limit
}

// power is 2^(k/512).
func power(k uint64) float64 { return math.Float64frombits(powers[k%(1<<expBits)] + k<<(52-expBits)) }

// joinExp is exp(x), given its split.
func joinExp(k uint64, r float64) float64 {
	scale, square := power(k), r*r
	return scale + scale*(r+square*(0.5+r*(1.0/6)+square*(1.0/24)))
}

// preciseExp is joinExp as scale (1 + q), to some ten more bits than a float64 has.
func preciseExp(k uint64, r float64) (scale, q float64) {
	square := r * r
	return power(k), r + (powerErrors[k%(1<<expBits)] + square*(0.5+r*(1.0/6)+square*(1.0/24+r*(1.0/120))))
}

func tableExp(x float64) float64 {
	if k, r := splitExp(x); isModerate(k) {
		return joinExp(k, r)
	}
	return exp(x)
}

func expLanes(dst, x []float64) {
	dst = dst[:len(x)]
	for i, v := range x {
		if k, r := splitExp(v); isModerate(k) {
			dst[i] = joinExp(k, r)
		} else {
			dst[i] = exp(v)
		}
	}
}

func tableExpm1(x float64) float64 {
	if k, r := splitExp(x); isModerate(k) {
		scale, q := preciseExp(k, r)
		return scale - 1 + scale*q
	}
	return math.Expm1(x)
}

// isNormal reports whether x is positive and finite, and not denormal.
func isNormal(x float64) bool { return math.Float64bits(x)-1<<52 < 2046<<52 }

// normalLog writes x as 2^e centre (1 + r). Around 1 the centre is 1, so nothing cancels.
func normalLog(x float64) float64 {
	bits := math.Float64bits(x)
	rounded := bits + 1<<(51-logBits) - 1023<<52
	l, e := &logarithms[rounded>>(52-logBits)%(1<<logBits)], float64(int64(rounded)>>52)
	r := (math.Float64frombits(bits-rounded>>52<<52) - l.centre) * l.inverse
	square := r * r
	series := square * (r*(1.0/3) - 0.5 + square*(r*0.2-0.25-square*(1.0/6)))
	return e*ln2Head + l.head + (r + (e*ln2Tail + l.tail + series))
}

func tableLog(x float64) float64 {
	if isNormal(x) {
		return normalLog(x)
	}
	return log(x)
}

func logLanes(dst, x []float64) {
	dst = dst[:len(x)]
	for i, v := range x {
		if isNormal(v) {
			dst[i] = normalLog(v)
		} else {
			dst[i] = log(v)
		}
	}
}

// tableLog1p corrects for the rounding of 1 + x.
func tableLog1p(x float64) float64 {
	if u := 1 + x; isNormal(u) {
		return (x-(u-1))/u + normalLog(u)
	}
	return math.Log1p(x)
}

// bySign is one of two values, by the sign bit of x.
func bySign(x, negative, positive float64) float64 {
	bits, other := math.Float64bits(positive), math.Float64bits(negative)
	if int64(math.Float64bits(x)) < 0 {
		bits = other
	}
	return math.Float64frombits(bits)
}

// stirlingFrom is where the asymptotic forms start to hold.
const stirlingFrom = 6

func stirlingLogGamma(x float64) float64 {
	if !(x >= stirlingFrom && x < 0x1p1000) {
		return logGamma(x)
	}
	const offset = 0.4189385332046727418 // (log(2π) - 1)/2
	r := 1 / x
	return (normalLog(x)-1)*(x-0.5) + (offset + r*stirlingTail(r*r))
}

func stirlingDigamma(x float64) float64 {
	if !(x > 0x1p-70 && x < 0x1p1000) {
		return digamma(x)
	}
	steps := 0.0
	if x < stirlingFrom {
		u := x * (x + 5) // 1/x + ... + 1/(x+5) is one fraction in u
		steps, x = (24+u*(20+3*u))*(5+2*x)/(u*(u+4)*(u+6)), x+stirlingFrom
	}
	r := 1 / x
	return normalLog(x) - (steps + r*(0.5+r*digammaTail(r*r)))
}

// mappedErfcx maps the half line to an interval, as do Shepherd and Laframboise (1981).
func mappedErfcx(x float64) float64 {
	if x < 0 {
		return math.NaN()
	}
	r := 1 / (x + 4)
	return r * erfcxScaled(1-8*r)
}

package vec

import "math"

// Eval is the meaning of an elementwise operation, from Copy to Select, on one
// lane. Operands beyond the operation's arity are ignored.
func Eval(op Op, a, b, c float64) float64 {
	switch op {
	case Copy:
		return a
	case Neg:
		return -a
	case Abs:
		return math.Abs(a)
	case Square:
		return a * a
	case Sqrt:
		return math.Sqrt(a)
	case Exp:
		return exp(a)
	case Expm1:
		return math.Expm1(a)
	case Log:
		return log(a)
	case Log1p:
		return math.Log1p(a)
	case Log1pExp:
		return max(a, 0) + math.Log1p(exp(-math.Abs(a)))
	case InvLogit:
		return share(a, exp(-math.Abs(a)))
	case LogGamma:
		return logGamma(a)
	case Digamma:
		return digamma(a)
	case Erfcx:
		return erfcx(a)
	case Floor:
		return math.Floor(a)
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case MulZero:
		return mulZero(a, b)
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	case Less:
		return indicator(a < b)
	case LessEq:
		return indicator(a <= b)
	case Equal:
		return indicator(a == b)
	case LogAddExp:
		return logAddExp(a, b)
	case MulAdd:
		return a*b + c
	case MulZeroAdd:
		return mulZero(a, b) + c
	case Select:
		return choose(a, b, c)
	default:
		panic("vec: " + op.String() + " has no scalar meaning")
	}
}

// indicator and choose select bits, for which the compiler needs no branch.
func indicator(holds bool) float64 {
	var bits uint64
	if holds {
		bits = math.Float64bits(1)
	}
	return math.Float64frombits(bits)
}

func choose(condition, yes, no float64) float64 {
	bits, other := math.Float64bits(no), math.Float64bits(yes)
	if math.Float64bits(condition)<<1 != 0 {
		bits = other
	}
	return math.Float64frombits(bits)
}

func mulZero(a, b float64) float64 {
	if a == 0 {
		return 0
	}
	return a * b
}

// exp is math.Exp, whose amd64 assembly overflows early, from 709.44.
func exp(x float64) float64 {
	if x > 709 {
		return math.E * math.Exp(x-1)
	}
	return math.Exp(x)
}

// log is math.Log, whose amd64 assembly misreads denormals.
func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// share is InvLogit(x), given exp(-|x|).
func share(x, decay float64) float64 { return bySign(x, decay, 1) / (1 + decay) }

// difference is a - b, but 0 for equal infinities.
func difference(a, b float64) float64 {
	if a == b {
		return 0
	}
	return a - b
}

func logAddExp(a, b float64) float64 {
	if a == b { // the difference of equal infinities is NaN
		return a + math.Ln2
	}
	return max(a, b) + math.Log1p(exp(-math.Abs(a-b)))
}

func logGamma(x float64) float64 {
	switch {
	case x < 0:
		return math.NaN()
	case x < 0x1p-70:
		return -log(x)
	}
	y, _ := math.Lgamma(x)
	return y
}

// digamma climbs to 10 by the recurrence and applies the asymptotic series
// (Abramowitz and Stegun 6.3.5 and 6.3.18).
func digamma(x float64) float64 {
	if x < 0 {
		return math.NaN()
	}
	steps := 0.0
	for x = math.Abs(x); x < 10; x++ {
		steps += 1 / x
	}
	r := 1 / (x * x)
	series := r * (1.0/12 - r*(1.0/120-r*(1.0/252-r*(1.0/240-r*(1.0/132-r*(691.0/32760-r/12))))))
	return math.Log(x) - 0.5/x - series - steps
}

func erfcx(x float64) float64 {
	switch {
	case x < 0:
		return math.NaN()
	case x < 25:
		// The head's square is exact, so the exponential amplifies no rounding.
		head := float64(float32(x))
		return math.Exp(head*head) * math.Exp((x-head)*(x+head)) * math.Erfc(x)
	}
	r := 0.5 / (x * x) // Abramowitz and Stegun 7.1.23
	return (1 - r*(1-3*r*(1-5*r*(1-7*r*(1-9*r*(1-11*r*(1-13*r))))))) / math.SqrtPi / x
}

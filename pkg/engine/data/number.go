package data

import (
	"bytes"
	"math"
	"strconv"
)

// words are the values other than numerals that stand for numbers. Python writes the non-finite ones
// without quotes, and R and JavaScript with them.
var words = []struct {
	text  []byte
	value float64
}{
	{[]byte("nan"), math.NaN()}, {[]byte("-nan"), math.NaN()},
	{[]byte("inf"), math.Inf(1)}, {[]byte("+inf"), math.Inf(1)}, {[]byte("-inf"), math.Inf(-1)},
	{[]byte("infinity"), math.Inf(1)}, {[]byte("+infinity"), math.Inf(1)}, {[]byte("-infinity"), math.Inf(-1)},
}

// number reads one number. If the next value is none, it leaves the scanner at that value.
func (s *scanner) number() (x float64, ok bool) {
	s.skipSpace()
	start := s.at
	if x, ok = s.numeral(); ok {
		return x, true
	}
	s.at = start
	if c := s.peek(); c == '[' || c == '{' {
		return 0, false
	}
	text, _ := s.skipValue()
	switch string(text) {
	case "true":
		return 1, true
	case "false":
		return 0, true
	}
	for _, word := range words {
		if bytes.EqualFold(bytes.Trim(text, `"`), word.text) {
			return word.value, true
		}
	}
	s.at = start
	return 0, false
}

// numeral reads a finite decimal number.
func (s *scanner) numeral() (float64, bool) {
	const exactDigits = 15
	text, start, at := s.text, s.at, s.at
	sign := 1.0
	if at < len(text) && text[at] == '-' {
		sign = -1
		at++
	}
	// Whole numbers are most of what is read, and are far quicker by hand.
	whole, first := 0, at
	for ; at < len(text) && text[at]-'0' <= 9 && at-first < exactDigits; at++ {
		whole = 10*whole + int(text[at]-'0')
	}
	if at == first {
		return 0, false
	}
	// So are short fractions: a quotient of two exact numbers is rounded correctly (Clinger 1990).
	scale := 1.0
	if at+1 < len(text) && text[at] == '.' && text[at+1]-'0' <= 9 {
		for at++; at < len(text) && text[at]-'0' <= 9 && at-first <= exactDigits; at++ {
			whole, scale = 10*whole+int(text[at]-'0'), 10*scale
		}
	}
	if at == len(text) || endsWord(text[at]) {
		s.at = at
		return sign * float64(whole) / scale, true
	}
	for ; at < len(text) && !endsWord(text[at]); at++ {
		// ParseFloat would also take Go's hexadecimal notation.
		if c := text[at]; c > '9' && c != 'e' && c != 'E' {
			return 0, false
		}
	}
	s.at = at
	x, err := strconv.ParseFloat(string(text[start:at]), 64)
	return x, err == nil
}

// isInt reports whether x is a value of Stan's int, which has 32 bits.
func isInt(x float64) bool { return x == math.Trunc(x) && x >= math.MinInt32 && x <= math.MaxInt32 }

package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	respell       = strings.NewReplacer(",", ".", "−", "-")
	groupedDigits = regexp.MustCompile(`^[-+−]?\d{1,3}([,.'’\p{Zs}]\d{3})+([.,]\d*)?$`)
	quantity      = regexp.MustCompile(`^[(\p{Sc}]?[-+−－]?\p{Nd}[\p{Nd}.,．]*\p{Zs}?([)%\p{Sc}-]|°?\pL{1,4})?$`)
)

// parseNumber takes a comma, like a point, for the decimal mark. Whether it is one is for decimalMarks to say.
func parseNumber(cell string) (float64, bool) {
	if len(cell) == 0 {
		return 0, false
	}
	// ParseFloat allocates its errors, so words do not get there.
	if first := cell[0]; first > '9' && !strings.HasPrefix(cell, "−") || first == '-' && len(cell) == len("-nan") {
		switch {
		case strings.EqualFold(cell, "true"):
			return 1, true
		case strings.EqualFold(cell, "false"):
			return 0, true
		case strings.EqualFold(cell, "nan"), cell == "-nan":
			return math.NaN(), true
		case strings.EqualFold(cell, "inf"), strings.EqualFold(cell, "infinity"):
			return math.Inf(1), true
		case first != '-':
			return 0, false
		}
	}
	if cell[0] > '9' || strings.IndexByte(cell, ',') >= 0 {
		cell = respell.Replace(cell)
	}
	x, err := strconv.ParseFloat(cell, 64)
	// Go would read the label 1_2 as twelve.
	return x, err == nil && strings.IndexByte(cell, '_') < 0
}

func looksNumeric(cell string) bool {
	_, numeric := parseNumber(cell)
	return numeric || strings.ContainsAny(cell[:min(1, len(cell))], "+-0123456789") && groupedDigits.MatchString(cell)
}

func whyNoNumber(cell string) string {
	if why := whyNoValue(cell); why != "" {
		return why
	}
	if groupedDigits.MatchString(cell) {
		return "; save the file without thousands separators"
	}
	return "; write a plain one, such as -12.5, with no units or words"
}

// couldGroup reports whether a number could be a whole one with a thousands separator, as 1,234 and 1.234 could.
func couldGroup(cell string, markAt int) bool {
	if len(cell)-markAt != len(",000") {
		return false
	}
	whole := strings.TrimLeft(cell[:markAt], "+-−")
	return len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' && !strings.ContainsAny(cell, "eE")
}

// decimalMarks gathers how a column uses points and commas.
type decimalMarks struct{ point, comma mark }

type mark struct {
	decimal   bool // whether it is surely the decimal mark somewhere
	ambiguous int  // the first cell in which it could group thousands, or -1
}

func (d *decimalMarks) note(cell string, i int) {
	m, at := &d.point, strings.IndexByte(cell, '.')
	if at < 0 {
		m, at = &d.comma, strings.IndexByte(cell, ',')
	}
	switch {
	case at < 0:
	case !couldGroup(cell, at):
		m.decimal = true
	case m.ambiguous < 0:
		m.ambiguous = i
	}
}

// doubtful returns a cell whose mark neither its column nor the table shows to be decimal, or -1.
func (d *decimalMarks) doubtful(usualMark func() byte) int {
	switch {
	case d.point.ambiguous < 0 && d.comma.ambiguous < 0:
		return -1
	case d.point.decimal && d.comma.decimal:
		return max(d.point.ambiguous, d.comma.ambiguous)
	case d.point.decimal:
		return d.comma.ambiguous
	case d.comma.decimal || usualMark() == ',':
		return d.point.ambiguous
	case usualMark() == '.' || d.comma.ambiguous >= 0:
		return d.comma.ambiguous
	}
	return d.point.ambiguous
}

// findUsualMark returns the decimal mark that some cell shows beyond doubt, the comma first. Otherwise it
// is the point, or 0 where a comma may be decimal, or among semicolons, which spreadsheets write where it is.
func (t *Table) findUsualMark(semicolons bool) byte {
	someComma, sureComma := t.showsDecimal(',')
	if sureComma || someComma && semicolons {
		return ','
	}
	if someComma {
		return 0
	}
	if !semicolons {
		return '.'
	}
	if _, surePoint := t.showsDecimal('.'); surePoint {
		return '.'
	}
	return 0
}

// showsDecimal reports whether any cell is a number only if this mark is decimal, and whether one of those
// is surely a number.
func (t *Table) showsDecimal(mark byte) (some, sure bool) {
	if strings.IndexByte(t.text, mark) < 0 {
		return false, false
	}
	for i := 1; i < len(t.ends); i++ {
		cell := t.text[t.ends[i-1]:t.ends[i]]
		at := strings.IndexByte(cell, mark)
		if at < 0 || couldGroup(cell, at) {
			continue
		}
		if _, numeric := parseNumber(cell); numeric {
			if !couldBeCode(cell[:at], mark, cell[at+1:]) {
				return true, true
			}
			some = true
		}
	}
	return some, false
}

// couldBeCode reports whether digits around a mark could be a date, a time, a code or the numbers of items:
// 01.02, 2024.03, 3.2024, 0.30, 401.9 or 1,2.
func couldBeCode(whole string, mark byte, fraction string) bool {
	before, err := strconv.ParseUint(whole, 10, 32)
	after, otherErr := strconv.ParseUint(fraction, 10, 32)
	switch {
	case err != nil || otherErr != nil:
		return false
	case whole == "0":
		return mark == '.' && len(fraction) == 2 && after < 60
	case mark == '.' && len(fraction) <= 2:
		return true
	}
	return (before < 60 || isYear(float64(before))) && (len(fraction) <= 2 && after < 60 || isYear(float64(after)))
}

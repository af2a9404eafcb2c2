package table

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Column is one column of a [Table].
type Column struct {
	Name string

	table *Table
	index int
}

func (c Column) cell(i int) string {
	at := int(c.table.rows[i].first) + c.index
	return c.table.text[c.table.ends[at]:c.table.ends[at+1]]
}

// Errorf returns a fault in the cell at an index of the column. The words follow the cell's text.
func (c Column) Errorf(i int, format string, args ...any) error {
	return Errorf("row %d, column %.100q: %.60q %s", c.table.rows[i].line, c.Name, c.cell(i), fmt.Sprintf(format, args...))
}

func isMissing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", ".":
		return true
	}
	return false
}

// MissingError is an [*Error] about a cell that has no value.
type MissingError struct{ error }

func (e MissingError) Unwrap() error { return e.error }

func (c Column) missing(i int) error {
	return MissingError{c.Errorf(i, "is a missing value; fill it in or remove the row")}
}

// Gaps says which cells without a value are read as NaN. The others are refused.
type Gaps int

// The choices.
const (
	NoGaps  Gaps = iota
	OnlyNaN      // cells that say NaN
	AnyGaps      // also those that are empty, or say NA or the like
)

// Numbers reads the column as numbers. TRUE is 1 and FALSE is 0.
func (c Column) Numbers(gaps Gaps) ([]float64, error) {
	numbers := make([]float64, c.table.Rows())
	marks := decimalMarks{point: mark{ambiguous: -1}, comma: mark{ambiguous: -1}}
	for i := range numbers {
		if err := c.table.pollAt(i); err != nil {
			return nil, err
		}
		cell := c.cell(i)
		x, ok := parseNumber(cell)
		switch {
		case ok && (gaps > NoGaps || !math.IsNaN(x)):
			marks.note(cell, i)
		case !ok && !isMissing(cell):
			return nil, c.Errorf(i, "is not a number%s", whyNoNumber(cell))
		case gaps == AnyGaps:
			x = math.NaN()
		default:
			return nil, c.missing(i)
		}
		numbers[i] = x
	}
	if i := marks.doubtful(c.table.usualMark); i >= 0 {
		return nil, c.Errorf(i, "may have a decimal mark or a thousands separator; save the file with commas between cells, decimal points and no thousands separators")
	}
	return numbers, nil
}

// Decimal returns the cell at an index if it is a decimal fraction as JSON writes it, such as -0.25.
func (c Column) Decimal(i int) (string, bool) {
	cell := c.cell(i)
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(cell, "-"), ".")
	return cell, allDigits(whole) && allDigits(fraction) && (whole[0] != '0' || len(whole) == 1)
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

// IsText reports whether the column holds labels: fewer than half of its values are numbers. A column
// of numbers with a few words in it is thus not text, and [Column.Numbers] names the words.
func (c Column) IsText() bool {
	words := 0
	for i := range c.table.Rows() {
		if looksNumeric(c.cell(i)) {
			words--
		} else if !isMissing(c.cell(i)) {
			words++
		}
	}
	return words > 0
}

// IsWords reports whether the column is text that can be passed over: none of it is a number, not even
// one that cannot be read, such as 12 ms, 45% or (1.5).
func (c Column) IsWords() bool {
	for i := range c.table.Rows() {
		if cell := c.cell(i); looksNumeric(cell) || quantity.MatchString(cell) {
			return false
		}
	}
	return c.IsText()
}

// Text reads the column as labels, in Unicode's composed form. It refuses a missing one, and two
// that look like one label typed in two ways.
func (c Column) Text() ([]string, error) {
	labels := make([]string, c.table.Rows())
	composed, firstLike := map[string]string{}, map[string]int{}
	for i := range labels {
		if err := c.table.pollAt(i); err != nil {
			return nil, err
		}
		cell := c.cell(i)
		var seen bool
		if labels[i], seen = composed[cell]; seen {
			continue
		}
		if isMissing(cell) {
			return nil, c.missing(i)
		} else if !utf8.ValidString(cell) {
			return nil, c.Errorf(i, `is not UTF-8 text; save the file as "CSV UTF-8"`)
		}
		labels[i] = strings.Clone(norm.NFC.String(cell))
		composed[cell] = labels[i]
		likeness := likenessOf(cell)
		if j, ok := firstLike[likeness]; !ok {
			firstLike[likeness] = i
		} else if labels[j] != labels[i] {
			return nil, c.Errorf(i, "differs from %.60q in row %d only in how it is typed; spell them alike, or rename one", labels[j], c.table.rows[j].line)
		}
	}
	return labels, nil
}

// unseen is what a label may hold without showing it: a terminal's colour codes, soft hyphens, marks of direction.
var unseen = regexp.MustCompile(`\x1b\[[\d;]*m|\p{Cf}`)

// likenessOf is the same for labels that a reader would take for one.
func likenessOf(label string) string {
	plain := strings.ToLower(norm.NFKC.String(unseen.ReplaceAllString(label, "")))
	return strings.Join(strings.Fields(strings.TrimSuffix(plain, ".")), " ")
}

// Levels returns the distinct labels, sorted as text, and each label's place among them, from 1.
func Levels(labels []string) (levels []string, indices []int) {
	places := map[string]int{}
	for _, label := range labels {
		places[label] = 0
	}
	levels = slices.Sorted(maps.Keys(places))
	for i, level := range levels {
		places[level] = i + 1
	}
	indices = make([]int, len(labels))
	for i, label := range labels {
		indices[i] = places[label]
	}
	return levels, indices
}

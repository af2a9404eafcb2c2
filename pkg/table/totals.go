package table

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// statistic is a figure that a row of a spreadsheet may give for other rows.
type statistic struct {
	words string
	// of is nil for a figure that an ordinary row often equals, as one does the largest value.
	of func(values []float64) float64
}

var (
	total = &statistic{"total totals subtotal subtotals sum gesamt summe totaal totale somme suma", floats.Sum}
	mean  = &statistic{"mean means average avg overall all mittelwert durchschnitt moyenne promedio gemiddelde",
		func(x []float64) float64 { return stat.Mean(x, nil) }}
	statistics = []*statistic{total, mean,
		{"sd std stdev stddev deviation standardabweichung", func(x []float64) float64 { return stat.StdDev(x, nil) }},
		{"se sem stderr", func(x []float64) float64 { return stat.StdErr(stat.StdDev(x, nil), float64(len(x))) }},
		{"var variance", func(x []float64) float64 { return stat.Variance(x, nil) }},
		{"median", func(x []float64) float64 {
			x = slices.Sorted(slices.Values(x))
			return (x[len(x)/2] + x[(len(x)-1)/2]) / 2
		}},
		{"min minimum max maximum range count n", nil},
	}
	statisticByWord = func() map[string]*statistic {
		byWord := map[string]*statistic{}
		for _, s := range statistics {
			for word := range strings.FieldsSeq(s.words) {
				byWord[word] = s
			}
		}
		return byWord
	}()
)

// summaryLabel is a cell that may mark a row of statistics.
type summaryLabel struct {
	*statistic
	// closing is set if it is hardly ever a label of data in the last row, and anywhere if in no row.
	closing, anywhere bool
}

// readSummaryLabel knows labels such as "Total", "Std. dev.", "S.D.", "Mean (n = 3)" and "North Total".
func readSummaryLabel(cell string) summaryLabel {
	cell, _, _ = strings.Cut(strings.ToLower(strings.ReplaceAll(cell, ".", "")), "(")
	words := strings.FieldsFunc(cell, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) > 1 && (words[0] == "grand" || words[0] == "sub") {
		words = words[1:]
	}
	for _, word := range words {
		if s := statisticByWord[word]; s != nil {
			alone := len(words) == 1
			anywhere := alone && s == total
			return summaryLabel{s, anywhere || alone && (word == "mean" || word == "average"), anywhere}
		}
	}
	return summaryLabel{}
}

// refuseTotals refuses rows that a spreadsheet computed from the others, which would pass for data. Since
// "SD" may be a state and "average" a rating, most labels count only among numbers, or if the figures bear them out.
func (t *Table) refuseTotals() error {
	if len(t.rows) == 1 {
		return nil
	}
	const fix = "marks a row that sums up the others; remove the row, or rename the cell if it is data"
	checks := 0
	for index, hasWords := range t.columnsWithWords() {
		if !hasWords {
			continue
		}
		c := Column{Name: t.names[index], table: t, index: index}
		marked, amongNumbers, err := c.summaryRows()
		if err != nil {
			return err
		}
		for _, rows := range marked {
			label := readSummaryLabel(c.cell(rows[0]))
			once := len(rows) == 1
			if amongNumbers || once && (label.anywhere || label.closing && rows[0] == len(t.rows)-1) {
				return c.Errorf(rows[0], fix)
			}
			// Each check reads the whole table.
			const mostChecks = 8
			if label.of != nil && checks < mostChecks {
				checks++
				if t.sumsUp(rows, slices.Concat(marked...), label.statistic) {
					return c.Errorf(rows[0], fix)
				}
			}
		}
	}
	// A last row may have no label, or one in another language.
	first, last := Column{Name: t.names[0], table: t}, []int{len(t.rows) - 1}
	if len(t.rows) > 3 && first.lastStandsOut() && (t.sumsUp(last, last, total) || t.sumsUp(last, last, mean)) {
		return first.Errorf(last[0], "begins a row that sums up the others; remove the row")
	}
	return nil
}

// columnsWithWords takes one quick pass, which is all that a table of numbers needs.
func (t *Table) columnsWithWords() []bool {
	found := make([]bool, len(t.names))
	for _, r := range t.rows {
		ends := t.ends[r.first:][:len(found)+1]
		for index := range found {
			if cell := t.text[ends[index]:ends[index+1]]; cell != "" && !hasDigitsAtEnds(cell) {
				found[index] = true
			}
		}
	}
	return found
}

// hasDigitsAtEnds allows for a sign.
func hasDigitsAtEnds(cell string) bool { return cell[0] <= '9' && cell[len(cell)-1]-'0' <= 9 }

// summaryRows lists the rows of each cell that may mark statistics, and reports whether the other cells are numbers.
func (c Column) summaryRows() (marked [][]int, amongNumbers bool, err error) {
	const longest, mostRemembered = 40, 1 << 12
	places := map[string]int{} // in marked, or -1
	numbers, words := 0, 0
	for i := range c.table.rows {
		if err := c.table.pollAt(i); err != nil {
			return nil, false, err
		}
		cell := c.cell(i)
		if cell != "" && hasDigitsAtEnds(cell) {
			numbers++
			continue
		}
		if isMissing(cell) {
			continue
		}
		place, seen := places[cell]
		if !seen {
			place = -1
			if len(cell) <= longest && readSummaryLabel(cell).statistic != nil {
				place, marked = len(marked), append(marked, nil)
			}
			if place >= 0 || len(places) < mostRemembered {
				places[cell] = place
			}
		}
		if place < 0 {
			words++
		} else {
			marked[place] = append(marked[place], i)
		}
	}
	// A remark in a column of notes, or the answer "all" among counts, is no such label.
	labelsRows := c.index == 0 || c.index == 1 && c.table.names[0] == ""
	repeated := slices.ContainsFunc(marked, func(rows []int) bool { return len(rows) > 1 })
	return marked, labelsRows && !repeated && words == 0 && numbers > 1, nil
}

// lastStandsOut reports whether only the last cell is empty, or only it is no number.
func (c Column) lastStandsOut() bool {
	last := c.table.Rows() - 1
	if looksNumeric(c.cell(last)) || c.cell(last) != "" && isMissing(c.cell(last)) {
		return false
	}
	for i := range last {
		if c.cell(i) == "" || c.cell(last) != "" && !looksNumeric(c.cell(i)) {
			return false
		}
	}
	return true
}

// sumsUp reports whether the first of the rows, and the next two, give a statistic of the block of rows above
// each, or below each, or of all. The marked rows bound the blocks, and are in none.
func (t *Table) sumsUp(rows, marked []int, s *statistic) bool {
	isMarked := make([]bool, len(t.rows))
	for _, row := range marked {
		isMarked[row] = true
	}
	block := func(row, step int) (rows []int) {
		for row += step; row >= 0 && row < len(t.rows) && (!isMarked[row] || rows == nil); row += step {
			if !isMarked[row] {
				rows = append(rows, row)
			}
		}
		return rows
	}
	var all []int
	for row := range t.rows {
		if !isMarked[row] {
			all = append(all, row)
		}
	}
	above, below, whole := true, true, true
	for _, row := range rows[:min(len(rows), 3)] {
		above = above && t.gives(row, block(row, -1), s)
		below = below && t.gives(row, block(row, 1), s)
		whole = whole && t.gives(row, all, s)
	}
	return above || below || whole
}

// gives reports whether most numbers of a row are a statistic of other rows, as far as their digits go.
func (t *Table) gives(row int, others []int, s *statistic) bool {
	agreeing, differing := 0, 0
	var values []float64
	for index := range t.names {
		c := Column{table: t, index: index}
		figure, numeric := parseNumber(c.cell(row))
		if !numeric || t.poll() != nil {
			continue
		}
		values = values[:0]
		for _, other := range others {
			if x, ok := parseNumber(c.cell(other)); ok && !math.IsNaN(x) {
				values = append(values, x)
			}
		}
		switch {
		case len(values) < 2:
		case floats.Min(values) == figure && floats.Max(values) == figure:
		case math.Abs(s.of(values)-figure) <= rounding(c.cell(row), figure):
			agreeing++
		default:
			differing++
		}
	}
	return agreeing > differing
}

// rounding is how far a cell may be from the figure that it shows. A small whole number must be exact,
// or a rating would pass for the mean of the others.
func rounding(cell string, figure float64) float64 {
	const slack = 1e-9
	halfUnit := 0.5
	if at := strings.IndexAny(cell, ".,"); at >= 0 {
		halfUnit *= math.Pow10(at + 1 - len(cell))
	} else if math.Abs(figure) < 20 {
		halfUnit = 0
	}
	return halfUnit + slack*math.Abs(figure)
}

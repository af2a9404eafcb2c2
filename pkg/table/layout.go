package table

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The layout is judged from the first rows.
const (
	sampledRows  = 60
	sampledCells = 1 << 20
)

type layout struct {
	separator rune
	header    record
	agreeing  int // sampled rows, from the header on, that are as wide as it
}

// record is a row that is not empty.
type record struct {
	cells     []string
	filled    int  // cells up to the last that is not empty
	afterGap  bool // whether an empty row comes before it
	row       int  // as a spreadsheet numbers it
	from, end int  // in the text
}

// findLayout chooses the separator under which most rows are as wide as the header. The comma loses
// ties, since it also occurs within numbers.
func findLayout(text []byte, separators string) (layout, error) {
	var best, single layout
	for _, separator := range separators {
		records := sample(text, separator)
		if len(records) == 0 {
			return layout{}, Errorf("the file is empty")
		}
		at := findHeader(records)
		if at < 0 {
			if separator == ',' && best.agreeing == 0 && records[0].filled > 1 {
				single = layout{} // its "name" is a row of numbers
			}
			continue
		}
		l := layout{separator: separator, header: records[at]}
		for _, r := range records[at:] {
			if len(r.cells) >= len(l.header.cells) && r.filled <= len(l.header.cells) {
				l.agreeing++
			}
		}
		if len(l.header.cells) > 1 && l.agreeing > best.agreeing {
			best = l
		} else if len(l.header.cells) == 1 && (separator == ';' || len(separators) == 1) {
			single = l
		}
	}
	if best.agreeing > 0 {
		return best, best.checkHeader(text)
	} else if single.agreeing > 0 {
		return single, single.checkHeader(text)
	}
	return layout{}, Errorf("the file has no header; add a first row that names the columns")
}

func newReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	// Trimming would take the tab of an empty cell for space.
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// linesOf returns the first line of the cells that were just read, and the line breaks within them.
func linesOf(reader *csv.Reader, cells []string) (first, breaks int) {
	first, _ = reader.FieldPos(0)
	last, _ := reader.FieldPos(len(cells) - 1)
	return first, last - first + strings.Count(cells[len(cells)-1], "\n")
}

// checkHeader refuses a header in which a quotation mark, read leniently, has swallowed rows.
func (l layout) checkHeader(text []byte) error {
	text = bytes.Trim(text[l.header.from:l.header.end], "\r\n")
	if _, err := newReader(text, l.separator).Read(); err != nil && bytes.ContainsRune(text, '\n') {
		return strayQuote(l.header.row)
	}
	return nil
}

func strayQuote(row int) error {
	return Errorf("row %d has a stray or unclosed quotation mark; put the whole cell in quotes, with no space after "+
		"them, and double any within it", row)
}

func sample(text []byte, separator rune) (records []record) {
	reader := newReader(text, separator)
	reader.LazyQuotes = true
	for lastRow, breaks, seen := 0, 0, 0; len(records) < sampledRows && (seen < sampledCells || len(records) < 3); {
		from := int(reader.InputOffset())
		cells, err := reader.Read()
		if err != nil {
			break
		}
		line, within := linesOf(reader, cells)
		row := line - breaks
		breaks += within
		// Excel takes "sep=;" as an instruction.
		if filled := trimCells(cells); filled > 0 && !strings.HasPrefix(cells[0], "sep=") {
			records = append(records, record{cells: cells, filled: filled, afterGap: row > lastRow+1, row: row,
				from: from, end: int(reader.InputOffset())})
			lastRow, seen = row, seen+len(cells)
		}
	}
	return records
}

// findHeader returns the first record that has most names, or -1. A title has fewer names than the
// header or, in a narrow table, an empty row below it. A table above another is no title: rows of numbers
// end the search, and so does a header's repetition.
func findHeader(records []record) int {
	widths, usualWidth, mostFilled := map[int]int{}, 0, 0
	for _, r := range records {
		mostFilled = max(mostFilled, r.filled)
		widths[len(r.cells)]++
		if widths[len(r.cells)] >= widths[usualWidth] {
			usualWidth = len(r.cells)
		}
	}
	usualWidth = min(usualWidth, mostFilled) // a spreadsheet may add empty columns
	scores := make([]int, len(records))
	named := false // whether a record has named every column
	for i, r := range records {
		scores[i] = r.names()
		if !named && r.filled == usualWidth && i+1 < len(records) && r.headsWithNumbers(records[i+1]) {
			scores[i] = r.filled
		}
		if r.filled > usualWidth {
			scores[i] = min(scores[i], 1)
		}
		named = named || scores[i] == usualWidth && i+1 < len(records) && len(records[i+1].numbers()) > 0
	}
	header, most := -1, 0
	for i, score := range scores {
		if header >= 0 && (score < 0 && scores[i-1] < 0 || slices.Equal(records[i].cells, records[header].cells)) {
			break
		}
		belowTitle := score == most && score > 0 && records[i].afterGap && i+1 < len(scores) && scores[i+1] < score
		if score > most || belowTitle {
			header, most = i, score
		}
	}
	return header
}

// names counts the cells that could name a column, less those that are numbers.
func (r record) names() (count int) {
	for i, cell := range r.cells {
		switch _, numeric := parseNumber(cell); {
		case numeric:
			count--
		case !isMissing(cell) || i == 0 && cell == "": // R leaves its row numbers unnamed
			count++
		}
	}
	return count
}

func (r record) numbers() (numbers []float64) {
	for _, cell := range r.cells {
		if x, numeric := parseNumber(cell); numeric {
			numbers = append(numbers, x)
		}
	}
	return numbers
}

// headsWithNumbers reports whether a record's numbers are names, as years, doses or the numbers of trials may be.
// Either they rise or fall and a word stands above a number, or they run in a way that the next record's do not.
func (r record) headsWithNumbers(next record) bool {
	own, below := r.numbers(), next.numbers()
	if len(own) == 0 || len(below) == 0 || slices.ContainsFunc(r.cells[1:r.filled], isMissing) {
		return false
	}
	for i, cell := range r.cells[:min(r.filled, len(next.cells))] {
		if !looksNumeric(cell) && !isMissing(cell) && looksNumeric(next.cells[i]) {
			falling := func(a, b float64) int { return cmp.Compare(b, a) }
			return slices.IsSorted(own) || slices.IsSortedFunc(own, falling) || areYears(own)
		}
	}
	return areYears(own) && !areYears(below) || len(own) < r.filled && counts(own) && !counts(below)
}

func areYears(numbers []float64) bool {
	return !slices.ContainsFunc(numbers, func(x float64) bool { return !isYear(x) })
}

// counts reports whether there are at least three numbers, and they count up from 0 or 1.
func counts(numbers []float64) bool {
	for i, x := range numbers {
		if x != numbers[0]+float64(i) {
			return false
		}
	}
	return len(numbers) > 2 && (numbers[0] == 0 || numbers[0] == 1)
}

// trimCells strips the padding of each cell, and counts them up to the last that is not empty.
func trimCells(cells []string) (filled int) {
	isPadding := func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\u200b' || r == '\ufeff' }
	isPlain := func(b byte) bool { return '!' <= b && b <= '~' }
	for i, cell := range cells {
		if cell != "" && (!isPlain(cell[0]) || !isPlain(cell[len(cell)-1])) {
			cells[i] = strings.TrimFunc(cell, isPadding)
		}
		if cells[i] != "" {
			filled = i + 1
		}
	}
	return filled
}

// withLineFeeds replaces the lone carriage returns of Excel's "CSV (Macintosh)".
func withLineFeeds(text []byte) []byte {
	if bytes.Count(text, []byte("\r")) == bytes.Count(text, []byte("\r\n")) {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

var fenced = regexp.MustCompile("^```\\w*\r?\n")

// withoutFence empties the lines of backticks around a table that was copied from Markdown.
func withoutFence(text []byte) []byte {
	opening := fenced.Find(text)
	if opening == nil {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text[len(opening)-1:], "\r\n"), []byte("```"))
}

// withoutComments empties comment lines. In a file that does not start with one, such a line is data.
func withoutComments(text []byte) (rest []byte, comments []string) {
	isComment := func(line []byte) bool {
		return len(line) > 1 && line[0] == '#' && unicode.IsSpace(rune(line[1])) || string(line) == "#"
	}
	if !isComment(text) {
		return text, nil
	}
	rest = make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		if isComment(line) {
			comments, line = append(comments, string(bytes.TrimSpace(line[1:]))), []byte("\n")
		}
		rest = append(rest, line...)
	}
	return rest, comments
}

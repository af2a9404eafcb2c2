// Package table reads CSV and .xlsx files as people save them: with commas, semicolons or tabs, decimal points
// or commas, a title above the header, and empty rows. What is ambiguous is refused, by row and column.
package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Error is a fault in a file: every error of this package but a poll's.
type Error struct {
	Message string
	// Index is the place in its column of the cell at fault, if one is.
	Index int
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error].
func Errorf(format string, args ...any) error { return &Error{Message: fmt.Sprintf(format, args...)} }

// Table is a header and at least one row. It is never changed.
type Table struct {
	// Comments are the lines that start with "# ", in a file that starts with one, as CmdStan's do.
	Comments []string

	names []string
	byKey map[string][]int // the columns that have a name, by its [Key]
	text  string           // the cells, one after another and row by row
	ends  []uint32         // 0, then where each cell ends in text
	rows  []row

	usualMark func() byte // see findUsualMark
	poll      func() error
}

const pollEvery = 1 << 12

// pollAt polls at the first of the cells or rows that a loop counts, and then now and again.
func (t *Table) pollAt(i int) error {
	if i%pollEvery != 0 {
		return nil
	}
	return t.poll()
}

type row struct {
	first int32 // its first cell
	line  int32 // in the file, from 1, as a spreadsheet numbers its rows
}

// The bytes that a table takes for each byte, cell and column of its text.
const perByte, perCell, perColumn = 3, 24, 400

// Memory bounds the bytes of the table of a file, with its columns read as numbers and written again.
func Memory(text []byte) float64 {
	if isWorkbook(text) {
		size, _ := measureWorkbook(text) // Parse reports the fault
		return size.memory()
	}
	return perByte*float64(len(text)) + perCell*float64(countCells(text)) + perColumn*float64(widestRow(text))
}

func countCells(text []byte) (cells int) {
	for _, end := range []string{",", ";", "\t", "\n", "\r"} {
		cells += bytes.Count(text, []byte(end))
	}
	return cells
}

// widestRow bounds the cells of a row, unless all rows are too short to matter.
func widestRow(text []byte) (widest int) {
	const short = 4096
	end, hasQuotes := []byte("\n"), bytes.ContainsRune(text, '"')
	if !bytes.Contains(text, end) {
		end = []byte("\r")
	}
	from, to, quotes := 0, 0, 0
	for line := range bytes.SplitAfterSeq(text, end) {
		if to += len(line); hasQuotes && (quotes > 0 || !bytes.HasPrefix(line, []byte("#"))) {
			quotes += bytes.Count(line, []byte(`"`))
		}
		if quotes%2 == 1 && to < len(text) { // a cell goes on in the next line
			continue
		}
		if to-from > short {
			widest = max(widest, countCells(text[from:to]))
		}
		from, quotes = to, 0
	}
	return widest
}

// Parse reads a table from UTF-8 text or a workbook. An error of poll ends that, and any later reading of a column.
func Parse(poll func() error, file []byte) (*Table, error) { return ParseSheet(poll, file, "") }

// ParseSheet is [Parse] for the sheet of a workbook that has this name, unless the name is empty.
func ParseSheet(poll func() error, file []byte, sheet string) (*Table, error) {
	if isWorkbook(file) {
		return parseWorkbook(poll, file, sheet)
	}
	if err := refuseOtherFormats(file); err != nil {
		return nil, err
	}
	if sheet != "" {
		return nil, Errorf("sheet chooses from an .xlsx workbook, and the file is none")
	}
	if !bytes.ContainsAny(file, "\r\n") {
		return nil, Errorf("the file is a single line, %.80q; with curl, send it as -F data=@FILE or "+
			"--data-binary @FILE, since -d drops line ends", file)
	}
	return parseText(poll, file, "\t;,")
}

func parseText(poll func() error, text []byte, separators string) (*Table, error) {
	if len(text) > math.MaxInt32 {
		return nil, Errorf("the file is over the limit of 2 GiB")
	}
	t := &Table{byKey: map[string][]int{}, poll: poll}
	text, t.Comments = withoutComments(withoutFence(withLineFeeds(text)))
	layout, err := findLayout(text, separators)
	if err != nil {
		return nil, err
	}
	t.names = layout.header.cells
	t.usualMark = sync.OnceValue(func() byte { return t.findUsualMark(layout.separator == ';' && len(t.names) > 1) })
	if err := t.readRows(text[layout.header.end:], layout.separator, layout.header.row); err != nil {
		return nil, err
	}
	if len(t.rows) == 0 {
		return nil, Errorf("the file has no rows below its header, %.80q", strings.Join(t.names,
			string(layout.separator)))
	}
	for i, name := range t.names {
		if err := t.pollAt(i); err != nil {
			return nil, err
		}
		if key := Key(name); name != "" {
			t.byKey[key] = append(t.byKey[key], i)
		}
	}
	return t, t.refuseTotals()
}

// readRows numbers a row by its line plus offset, which falls with each line break within a cell.
func (t *Table) readRows(text []byte, separator rune, offset int) error {
	reader := newReader(text, separator)
	reader.ReuseRecord = true
	var all strings.Builder
	all.Grow(len(text))
	width, lines := len(t.names), bytes.Count(text, []byte("\n"))+1
	t.ends, t.rows = make([]uint32, 1, min(lines*width, len(text))+2), make([]row, 0, min(lines, len(text)/2+1))
	const pollBytes = 1 << 18
	var first []string
	for pollFrom := int64(0); ; {
		from := reader.InputOffset()
		if from >= pollFrom {
			if err := t.poll(); err != nil {
				return err
			}
			pollFrom = from + pollBytes
		}
		cells, err := reader.Read()
		if err == io.EOF {
			t.text = all.String()
			return nil
		} else if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return strayQuote(offset + fault.StartLine)
		}
		line, breaks := linesOf(reader, cells)
		line, offset = line+offset, offset-breaks
		filled := trimCells(cells)
		// In a single column, "" is how a missing cell differs from an empty row.
		if filled == 0 && (width > 1 || !bytes.ContainsRune(text[from:reader.InputOffset()], '"')) {
			continue
		}
		if first == nil {
			first = slices.Clone(cells)
		}
		// Some programs end every row with a separator. Anything else may have moved the cells along.
		moved := len(cells) > width && (len(cells) > len(first) || separator == ',' && splitsNumber(cells))
		if filled > width || len(cells) < width || moved {
			return t.wrongWidth(line, cells, separator)
		}
		if len(cells) < len(first) {
			return t.wrongWidth(int(t.rows[0].line), first, separator)
		}
		if slices.Equal(cells[:width], t.names) {
			return Errorf("row %d repeats the header; remove it, or send each table as a file of its own", line)
		}
		t.rows = append(t.rows, row{first: int32(len(t.ends) - 1), line: int32(line)})
		for _, cell := range cells[:width] {
			all.WriteString(cell)
			t.ends = append(t.ends, uint32(all.Len()))
		}
	}
}

var splitNumber = regexp.MustCompile(`(^|,)[-+−]?\d+,(\d+|\d{3}\.\d+),`)

// splitsNumber reports whether two cells may be one number with a comma in it.
func splitsNumber(cells []string) bool { return splitNumber.MatchString(strings.Join(cells, ",")) }

func (t *Table) wrongWidth(line int, cells []string, separator rune) error {
	fix := "fill in the row, or remove it if it is a note"
	if len(cells) > len(t.names) {
		fix = fmt.Sprintf("name every column, and put in quotes any cell that holds %q", separator)
	}
	return Errorf("row %d, %.60q, has %d cells but the header has %d; %s",
		line, strings.Join(cells, string(separator)), len(cells), len(t.names), fix)
}

// Rows is the number of rows below the header, apart from empty ones.
func (t *Table) Rows() int { return len(t.rows) }

// Columns lists the columns that have a name, which R's row numbers do not.
func (t *Table) Columns() (columns []Column) {
	for i, name := range t.names {
		if name != "" {
			columns = append(columns, Column{Name: name, table: t, index: i})
		}
	}
	return columns
}

// Matching lists the columns of exactly this name or, if there is none, those whose names have its [Key].
func (t *Table) Matching(name string) []Column {
	var exact, alike []Column
	for _, i := range t.byKey[Key(name)] {
		if column := (Column{Name: t.names[i], table: t, index: i}); column.Name == name {
			exact = append(exact, column)
		} else {
			alike = append(alike, column)
		}
	}
	if exact != nil {
		return exact
	}
	return alike
}

// Has reports whether a column matches the name.
func (t *Table) Has(name string) bool { return len(t.Matching(name)) > 0 }

// Column returns the one column that matches the name.
func (t *Table) Column(name string) (Column, error) {
	switch found := t.Matching(name); len(found) {
	case 0:
		return Column{}, Errorf("the file has no column %.100q; %s", name, t.DescribeHeader())
	case 1:
		return found[0], nil
	default:
		return Column{}, Errorf("columns %d and %d, %.100q and %.100q, both stand for %.100s; rename one",
			found[0].index+1, found[1].index+1, found[0].Name, found[1].Name, name)
	}
}

// DescribeHeader lists the names, for a message.
func (t *Table) DescribeHeader() string {
	if len(t.names) == 1 {
		return fmt.Sprintf("its header has only %.100q (cells are separated by commas, semicolons or tabs)", t.names[0])
	}
	return "its header has " + Quoted(t.names)
}

// Quoted lists the first of some names or labels, for a message.
func Quoted(names []string) string {
	const mostListed = 20
	if len(names) > mostListed {
		return fmt.Sprintf("%.40q and %d more", names[:mostListed], len(names)-mostListed)
	}
	return fmt.Sprintf("%.40q", names)
}

// Key is a name without letter case, spaces, underscores and hyphens.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Complete returns the table without the rows in which one of the columns is missing, and the
// numbers of those rows in the file.
func (t *Table) Complete(columns []Column) (complete *Table, dropped []int, err error) {
	kept := *t
	kept.rows = nil
	for i, r := range t.rows {
		if err := t.pollAt(i); err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(columns, func(c Column) bool { return isMissing(c.cell(i)) }) {
			dropped = append(dropped, int(r.line))
		} else {
			kept.rows = append(kept.rows, r)
		}
	}
	if len(kept.rows) == 0 {
		return nil, nil, Errorf("every row has a missing cell, so none is left")
	}
	return &kept, dropped, nil
}

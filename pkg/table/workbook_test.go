package table

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trial is a workbook with a title, dates, a formula, and numbers that are shown rounded, after some changes.
func trial(t *testing.T, change func(*excelize.File)) []byte {
	f := excelize.NewFile()
	day := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	for cell, row := range map[string][]any{
		"B1": {"Trial 1, first wave"},
		"B3": {"day", "group", "rt", "ok"},
		"B4": {day, `a, "b"`, 0.5, true},
		"B6": {day.Add(36 * time.Hour), "c", 1.234, false},
	} {
		must(t, f.SetSheetRow("Sheet1", cell, &row))
	}
	rounded, err := f.NewStyle(&excelize.Style{CustomNumFmt: new(`0.0 "ms"`)})
	must(t, err)
	must(t, f.SetCellStyle("Sheet1", "D4", "D6", rounded))
	change(f)
	file, err := f.WriteToBuffer()
	must(t, err)
	return edited(t, file.Bytes(), "<v>0.5</v>", "<v>0.12345678901234568</v>")
}

// edited changes the XML of a workbook's parts.
func edited(t *testing.T, file []byte, changes ...string) []byte {
	reader, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	must(t, err)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, part := range reader.File {
		from, err := part.Open()
		must(t, err)
		content, err := io.ReadAll(from)
		must(t, err)
		to, err := writer.Create(part.Name)
		must(t, err)
		_, err = strings.NewReplacer(changes...).WriteString(to, string(content))
		must(t, err)
	}
	must(t, writer.Close())
	return out.Bytes()
}

func addSheet(t *testing.T, name string, row ...any) func(*excelize.File) {
	return func(f *excelize.File) {
		_, err := f.NewSheet(name)
		must(t, err)
		must(t, f.SetSheetRow(name, "A1", &[]any{"rt"}))
		must(t, f.SetSheetRow(name, "A2", &row))
	}
}

func TestWorkbooks(t *testing.T) {
	plain := trial(t, func(*excelize.File) {})
	for name, file := range map[string][]byte{
		"plain":            plain,
		"a sheet of notes": trial(t, addSheet(t, "Notes", "is in seconds")),
		"a hidden sheet": trial(t, func(f *excelize.File) {
			addSheet(t, "Old", 7)(f)
			must(t, f.SetSheetVisible("Old", false))
		}),
		"a formula": edited(t, plain, "<v>1.234</v>", "<f>1+0.234</f><v>1.234</v>"),
	} {
		table, err := Parse(never, file)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		columns := table.Columns()
		days, _ := columns[0].Text()
		groups, _ := columns[1].Text()
		rt, _ := columns[2].Numbers(NoGaps)
		ok, _ := columns[3].Numbers(NoGaps)
		if !slices.Equal(days, []string{"2024-01-31", "2024-02-01 12:00:00"}) || !slices.Equal(groups, []string{`a, "b"`, "c"}) ||
			!slices.Equal(rt, []float64{0.12345678901234568, 1.234}) || !slices.Equal(ok, []float64{1, 0}) {
			t.Errorf("%s: got %q, %q, %v and %v", name, days, groups, rt, ok)
		}
	}
}

func TestASheetIsChosenByName(t *testing.T) {
	file := trial(t, addSheet(t, "Wave 2", 7))
	table, err := ParseSheet(never, file, "Wave 2")
	must(t, err)
	if rt, err := table.Columns()[0].Numbers(NoGaps); err != nil || !slices.Equal(rt, []float64{7}) {
		t.Errorf("got %v, %v", rt, err)
	}
	if _, err := ParseSheet(never, file, "Wave 3"); err == nil || !strings.Contains(err.Error(), `it has ["Sheet1" "Wave 2"]`) {
		t.Errorf("got %v", err)
	}
}

func TestWorkbooksThatAreRefused(t *testing.T) {
	plain := trial(t, func(*excelize.File) {})
	var huge bytes.Buffer
	writer := zip.NewWriter(&huge)
	_, err := writer.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", UncompressedSize64: 1 << 40})
	must(t, err)
	must(t, writer.Close())
	manyRows := func(cell string) string { return strings.Repeat("<row>"+cell+"</row>", 2000) + "</sheetData>" }
	for _, test := range []struct {
		file  []byte
		words string
	}{
		{trial(t, addSheet(t, "Wave 2", 7)), `several sheets, ["Sheet1" "Wave 2"]`},
		{edited(t, plain, "<v>1.234</v>", "<f>1+1</f>"), `row 6, column "rt": "#UNCOMPUTED" is not a number: the workbook holds a formula`},
		{edited(t, plain, "<v>1.234</v>", "<f>1+1</f><v>0</v>", "<calcPr ", `<calcPr fullCalcOnLoad="1" `), "without its value"},
		{edited(t, plain, "<v>1.234</v>", "<f>1/0</f><v>#DIV/0!</v>"), "a formula's error"},
		{edited(t, plain, `<row r="6"`, "\x01"+`<row r="6"`), "cannot be read"},
		{plain[:len(plain)/2], "cannot be read"},
		{huge.Bytes(), "over the limit of 256 MiB"},
		{edited(t, plain, "</sheetData>", manyRows(`<c r="XFD9"><v>1</v></c>`)), "far more room"},
		{edited(t, plain, "Trial 1", strings.Repeat("long", 1<<14), ">day<", ">"+strings.Repeat("long", 1<<14)+"<",
			"</sheetData>", manyRows(`<c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c><c t="s"><v>3</v></c><c t="s"><v>4</v></c>`+
				`<c t="s"><v>5</v></c><c t="s"><v>6</v></c>`)), "far more room"},
	} {
		if _, err := numbers(string(test.file), "rt", NoGaps); err == nil || !strings.Contains(err.Error(), test.words) {
			t.Errorf("got %.300v, want %q", err, test.words)
		}
	}
}

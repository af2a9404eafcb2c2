package table

import (
	"bytes"
	"regexp"
)

const zipMagic = "PK\x03\x04"

// otherFormats are the files that people send in place of a table, by their first bytes.
var otherFormats = []struct{ magic, what string }{
	{"\xd0\xcf\x11\xe0", "an .xls workbook, or one with a password; save it as .xlsx without a password, or as CSV"},
	{"\x1f\x8b", "compressed with gzip, as R's .rds and .RData files are; send CSV or JSON, unpacked"},
	{"PAR1\x15", "in the Parquet format; save it as CSV"},
	{"ARROW1\x00", "in the Arrow or Feather format; save it as CSV"},
	{"$FL2", "in SPSS's format; save it as CSV"},
	{"<stata_dta>", "in Stata's format; save it as CSV"},
}

var rDump = regexp.MustCompile("^\\s*(#.*\\s+)*[\"'`]?[\\pL.][\\w.]*[\"'`]?\\s*<-\\s*([-.\\d]|[\\w.]+\\()")

// refuseOtherFormats names the format of a file that is no table.
func refuseOtherFormats(file []byte) error {
	const judged = 1 << 12
	for _, format := range otherFormats {
		if bytes.HasPrefix(file, []byte(format.magic)) {
			return Errorf("the file is %s", format.what)
		}
	}
	if rDump.Match(file[:min(len(file), judged)]) {
		return Errorf("the file is in the R dump format, which is not read; save it as JSON, " +
			"as cmdstanr::write_stan_json does, or as CSV")
	}
	return nil
}

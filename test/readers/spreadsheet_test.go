package readers

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// formulas counts the cells that LibreOffice runs, in each CSV file of a folder.
func formulas(t *testing.T, folder string, separator rune) map[string]int {
	files, err := filepath.Glob(filepath.Join(folder, "*.csv"))
	must(t, err)
	// The options are the separator, the quote and UTF-8; the eleventh trims spaces, and the last runs formulas.
	filter := fmt.Sprintf("--infilter=CSV:%d,34,76,1,,0,false,false,false,false,true,0,true", separator)
	profile := "-env:UserInstallation=file://" + filepath.Join(folder, "profile")
	execute(t, folder, "soffice", append([]string{profile, "--headless", filter, "--convert-to", "fods"}, files...)...)
	counts := map[string]int{}
	for _, file := range files {
		sheet, err := os.ReadFile(strings.TrimSuffix(file, "csv") + "fods")
		must(t, err)
		counts[filepath.Base(file)] = bytes.Count(sheet, []byte("table:formula="))
	}
	return counts
}

func TestASpreadsheetRunsNoCell(t *testing.T) {
	start(t)
	const text = `=1+1;=2+2;\t=3+3\t|=4+4| =5+5 ; =6+6;\"=7+7\";,=8+8,\n=9+9\nx`
	folder := t.TempDir()
	save(t, folder, "unguarded.csv", []byte(strings.NewReplacer(`\t`, "\t", `\n`, "\n").Replace("x"+text)))

	trials := submit(t, `{"abs": {"stopping_rule": "relative", "stimuli": ["`+text+`"], "discrim": 1, "delta": 2,
		"proposal_sd": 1, "lambda": 1}}`)
	save(t, folder, "trials.csv", fetch(t, trials+"/trials?format=csv", ""))
	sweep := submit(t, `{"model": {"distribution": "normal", "params": {"mean": 0, "sd": 1}}, "data": {},
		"sweep": {"list": [{}, {"/data/`+text+`": 1}, {"/model/distribution": "`+text+`"}]}}`)
	save(t, folder, "table.csv", fetch(t, sweep+"/table?format=csv", ""))
	save(t, folder, "summary.csv", fetch(t, "/v1/diagnostics?format=csv", `{"draws": {"`+text+`": [[1, 2, 3]]}}`))

	for _, separator := range ",;\t| " {
		for file, count := range formulas(t, folder, separator) {
			if (count > 0) != (file == "unguarded.csv") {
				t.Errorf("split at %q, %s has %d formulas", separator, file, count)
			}
		}
	}
}

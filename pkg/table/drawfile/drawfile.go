// Package drawfile reads draws that were made elsewhere: CmdStan's files, and the tables of R's
// posterior package, of ArviZ and of spreadsheets.
package drawfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/table"
)

// Reader gathers the chains of one file after another.
type Reader struct {
	// An error of Poll ends the reading.
	Poll func() error
	// Sheet, unless empty, chooses the sheet of each workbook.
	Sheet string
	Draws diagnostics.InMemory
	// LeftOut names the columns that hold text.
	LeftOut []string
}

// Add reads a file, which must have the variables of those before it. A file with no column of chain
// numbers is one chain.
func (r *Reader) Add(text []byte) error {
	t, err := table.ParseSheet(r.Poll, text, r.Sheet)
	if err != nil {
		return err
	}
	if t.Has(".log_weight") {
		return table.Errorf("the draws have weights, in .log_weight; resample them first, as " +
			"posterior::resample_draws does")
	}
	columns, index := sortColumns(t)
	if columns, err = r.withoutText(columns); err != nil {
		return err
	} else if len(columns) == 0 {
		return table.Errorf("the file has no column of draws; %s", t.DescribeHeader())
	}
	chains, err := index.chains(t)
	if err != nil {
		return err
	}
	places, err := r.places(columns)
	if err != nil {
		return err
	}
	for i, column := range columns {
		values, err := column.Numbers(table.OnlyNaN)
		if err != nil {
			return err
		}
		for _, rows := range chains {
			chain := make([]float64, len(rows))
			for j, row := range rows {
				chain[j] = values[row]
			}
			r.Draws.Values[places[i]] = append(r.Draws.Values[places[i]], chain)
		}
	}
	return nil
}

// withoutText leaves out columns such as remarks. It refuses a table in long form, whose one column of
// values would pass for one variable.
func (r *Reader) withoutText(columns []table.Column) (numeric []table.Column, err error) {
	for _, column := range columns {
		switch {
		case !column.IsWords():
			numeric = append(numeric, column)
		case slices.Contains([]string{"variable", "parameter", "name", "term", "key"},
			strings.TrimPrefix(table.Key(column.Name), ".")):
			return nil, column.Errorf(0, "names a variable, as in a table in long form; give each variable a column "+
				"of its own")
		case len(r.Draws.Names) == 0:
			r.LeftOut = append(r.LeftOut, column.Name)
		}
	}
	return numeric, nil
}

// places returns the variable that each column is.
func (r *Reader) places(columns []table.Column) ([]int, error) {
	if r.Draws.Names == nil {
		for _, column := range columns {
			r.Draws.Names = append(r.Draws.Names, column.Name)
		}
		r.Draws.Values = make([][][]float64, len(columns))
	}
	unused := map[string]int{}
	for i, name := range r.Draws.Names {
		if _, twice := unused[name]; twice {
			return nil, table.Errorf("two columns are named %.100q; rename one", name)
		}
		unused[name] = i
	}
	var places []int
	for _, column := range columns {
		place, ok := unused[column.Name]
		if !ok {
			return nil, table.Errorf("it has a column %.100q that the first file has not; all files must have the "+
				"same variables", column.Name)
		}
		delete(unused, column.Name)
		places = append(places, place)
	}
	if len(unused) > 0 {
		return nil, table.Errorf("it has %d variables, but the first file has %d; all files must have the same",
			len(columns), len(r.Draws.Names))
	}
	return places, nil
}

// indexColumns are those that place a draw. Either may be nil.
type indexColumns struct{ chain, iteration *table.Column }

var stanIndices = regexp.MustCompile(`(\.\d+)+`)

// sortColumns tells the variables from the columns that index them. Where posterior's dotted names are
// used, a "chain" or a "draw" is a variable like any other, as it is in CmdStan's files.
func sortColumns(t *table.Table) (variables []table.Column, index indexColumns) {
	fromStan, prefix := t.Has("lp__") && len(t.Comments) > 0, ""
	if fromStan || t.Has(".chain") || t.Has(".iteration") || t.Has(".draw") {
		prefix = "."
	}
	for _, column := range t.Columns() {
		switch key := table.Key(column.Name); {
		case key == prefix+"chain":
			index.chain = &column
		case key == prefix+"iteration", key == prefix+"iter":
			index.iteration = &column
		case key == prefix+"draw":
			index.iteration = cmp.Or(index.iteration, &column)
		case strings.HasSuffix(column.Name, "__") && column.Name != "lp__": // the sampler's own
		default:
			if fromStan {
				column.Name = strings.ReplaceAll(stanIndices.ReplaceAllStringFunc(column.Name,
					func(indices string) string {
						return "[" + strings.ReplaceAll(indices[1:], ".", ",") + "]"
					}), ":", ".")
			}
			variables = append(variables, column)
		}
	}
	return variables, index
}

// chains returns the rows of each chain, in the order of their iterations and without warm-up.
func (index indexColumns) chains(t *table.Table) (chains [][]int, err error) {
	first, err := warmupRows(t)
	if err != nil {
		return nil, err
	}
	numbers, iterations := make([]float64, t.Rows()), []float64(nil)
	if index.chain != nil {
		if numbers, err = chainNumbers(*index.chain); err != nil {
			return nil, err
		}
	}
	if index.iteration != nil {
		if iterations, err = index.iteration.Numbers(table.NoGaps); err != nil {
			return nil, err
		}
	}
	places := map[float64]int{}
	for row := first; row < t.Rows(); row++ {
		place, seen := places[numbers[row]]
		if !seen {
			place, places[numbers[row]], chains = len(chains), len(chains), append(chains, nil)
		}
		chains[place] = append(chains[place], row)
	}
	for i := 0; iterations != nil && i < len(chains); i++ {
		rows := chains[i]
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(iterations[a], iterations[b]) })
		for j := 1; j < len(rows); j++ {
			if iterations[rows[j]] == iterations[rows[j-1]] {
				return nil, index.iteration.Errorf(rows[j], "occurs twice in one chain; give each chain its own "+
					"number, in a column named chain")
			}
		}
	}
	return chains, nil
}

func chainNumbers(column table.Column) ([]float64, error) {
	numbers, err := column.Numbers(table.NoGaps)
	if err == nil || !column.IsText() {
		return numbers, err
	}
	labels, err := column.Text()
	_, indices := table.Levels(labels)
	for _, index := range indices {
		numbers = append(numbers, float64(index))
	}
	return numbers, err
}

// warmupRows is how many rows of a Stan file are saved warm-up, by the settings in its comments.
func warmupRows(t *table.Table) (int, error) {
	settings := map[string]string{}
	for _, comment := range t.Comments {
		if name, value, ok := strings.Cut(comment, "="); ok && settings[strings.TrimSpace(name)] == "" {
			settings[strings.TrimSpace(name)], _, _ = strings.Cut(strings.TrimSpace(value), " ")
		}
	}
	if method := settings["method"]; t.Has("lp__") && method != "" && method != "sample" {
		return 0, table.Errorf("the file is from Stan's method %.40q, whose rows are not chains of draws", method)
	}
	if saved, _ := strconv.ParseBool(settings["save_warmup"]); !saved || settings["algorithm"] == "fixed_param" {
		return 0, nil
	}
	warmup, err := strconv.Atoi(cmp.Or(settings["num_warmup"], settings["warmup"]))
	thin, thinErr := strconv.Atoi(cmp.Or(settings["thin"], "1"))
	if err != nil || thinErr != nil || warmup < 0 || thin < 1 {
		return 0, table.Errorf("the file says that it holds warm-up, but not how much; remove those rows and the " +
			"comments")
	}
	rows := warmup/thin + min(1, warmup%thin)
	if rows >= t.Rows() {
		return 0, table.Errorf("all %d rows of the file are warm-up", t.Rows())
	}
	return rows, nil
}

// Warnings says what was left out of the files so far.
func (r *Reader) Warnings() []fault.Warning {
	const mostListed = 20
	if r.LeftOut == nil {
		return nil
	}
	listed := r.LeftOut[:min(len(r.LeftOut), mostListed)]
	return []fault.Warning{fault.Warn("unused_data", "Columns that hold no numbers were left out: %.100q.", listed)}
}

// Spelling returns a variable's name as some columns spell it, which may be in another letter case.
func Spelling(columns []string, name string) string {
	found := name
	for _, column := range columns {
		whole := fit.WholeOf(column)
		if whole == name {
			return name
		} else if table.Key(whole) == table.Key(name) {
			found = whole
		}
	}
	return found
}

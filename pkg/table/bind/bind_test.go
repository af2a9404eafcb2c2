package bind

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/table"
)

func never() error { return nil }

// example is a model, a file whose rows are parted by spaces, and the rest of a request.
type example struct {
	model, file, request string
	// want is a part of the data that is made, or of the refusal.
	want string
}

func (e example) bind() (string, error) {
	var request struct {
		Data    json.RawMessage
		Levels  map[string][]string
		Missing Missing
	}
	spec := model.Spec{Stan: e.model}
	if err := json.Unmarshal([]byte("{"+e.request+"}"), &request); err != nil {
		return "", err
	}
	if e.model[0] == '{' {
		spec.Stan = ""
		if err := json.Unmarshal([]byte(e.model), &spec); err != nil {
			return "", err
		}
	}
	program, err := model.Parse(never, spec, nil, model.Limits{})
	if err != nil {
		return "", err
	}
	in := Input{Levels: request.Levels, Missing: request.Missing}
	in.Given, err = data.Parse(request.Data)
	if err == nil && e.file != "" {
		in.Table, err = table.Parse(never, []byte(strings.ReplaceAll(e.file, " ", "\n")))
	}
	if err != nil {
		return "", err
	}
	binding, err := Data(never, program, in, model.Limits{})
	if err != nil {
		return "", err
	}
	made := ""
	for _, d := range binding.Made {
		made += fmt.Sprintf("%s=%v", d.Name, d.Numbers)
		if d.Labels != nil {
			made += fmt.Sprint(d.Labels)
		}
		made += " "
	}
	for _, warning := range binding.Warnings {
		made += warning.Code
	}
	_, err = program.Bind(never, in.Given.With(binding.Made...), model.Options{})
	return made, err
}

func accept(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		if got, err := e.bind(); err != nil || !strings.Contains(got, e.want) {
			t.Errorf("%+v\ngives %s, %v", e, got, err)
		}
	}
}

func refuse(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		if got, err := e.bind(); err == nil || !strings.Contains(err.Error(), e.want) {
			t.Errorf("%+v\ngives %s, %v", e, got, err)
		}
	}
}

func grouped(parameters, statements string) string {
	return "data { int N; int J; array[N] int<lower=1, upper=J> g; } parameters {" + parameters + "} model {" + statements + "}"
}

func unrolled(first, second string) string {
	return grouped("vector[J] a;", "a[1] ~ normal("+first+", 1); a[2] ~ normal("+second+", 1); 1 ~ normal(a[g], 1);")
}

func inline(likelihood string) string {
	return `{"parameters": [{"name": "b"}, {"name": "a", "size": 3, "prior": "normal(0, 1)"}], "likelihood": "` + likelihood + `"}`
}

var (
	exchangeable = grouped("vector[J] a;", "a ~ normal(0, 1); 1 ~ normal(a[g], 1);")
	walk         = grouped("vector[J] a;", "a[2:J] ~ normal(a[1:(J - 1)], 1); 1 ~ normal(a[g], 1);")
	monotone     = grouped("ordered[J] a;", "1 ~ normal(a[g], 1);")
	slope        = grouped("real b;", "1 ~ normal(b * to_vector(g), 1);")
	ordinal      = grouped("ordered[J - 1] c;", "for (k in g) target += log((k == J ? 1 : inv_logit(c[k])) - (k == 1 ? 0 : inv_logit(c[k - 1])));")
	predictors   = "data { int N; int J; array[N] int g; vector[J] u; } parameters { vector[J] a; } model { a ~ normal(u, 1); 1 ~ normal(a[g], 1); }"
	matches      = "data { int N; int J; array[N] int home; array[N] int away; } parameters { vector[J] a; } model { 1 ~ normal(a[home] - a[away], 1); }"
	unbounded    = "data { int N; array[N] int y; } parameters { real b; } model { y ~ bernoulli_logit(b); }"
	binary       = strings.Replace(unbounded, "int y", "int<lower=0, upper=1> y", 1)
	regression   = "data { int N; vector[N] x; } parameters { real b; } model { 1 ~ normal(b * x, 1); }"
)

const doses = `"levels": {"g": ["Low", "Medium", "High"]}`

func TestTheOrderOfLabels(t *testing.T) {
	accept(t, []example{
		{exchangeable, "g Low High Medium", "", "J=[3] g=[2 1 3][High Low Medium]"},
		{exchangeable, "g s10 s9 s200", "", "g=[2 1 3][s9 s10 s200]"},
		{walk, "g W11 W9 W10 W9", "", "g=[3 1 2 1][W9 W10 W11]"},
		{walk, "g 2024-03-01 2024-02-28 2024-02-29", "", "g=[3 1 2]"},
		{monotone, "g 20mg 5mg 10mg", "", "g=[3 1 2]"},
		{ordinal, "g grade2 grade1 grade3", "", "g=[2 1 3]"},
		{walk, "g Low High Medium", doses, "g=[1 3 2][Low Medium High]"},
		{ordinal, "G High Low", `"levels": {"G": ["Low", "Medium", "High"]}`, "J=[3] g=[3 1]"},
		{walk, "g 1 2 04", `"levels": {"g": ["1", "2", "3", "4"]}`, "J=[4] g=[1 2 4]"},
		{walk, "", doses + `, "data": {"g": ["High", "Low"]}`, "N=[2] J=[3] g=[3 1]"},
		{exchangeable, "", `"data": {"N": 2, "g": ["b", "a"]}`, "J=[2] g=[2 1][a b]"},
		{inline("1 ~ normal(cumulative_sum(a)[g], 1)"), "g Low High", doses, "g=[1 3]"},
		{inline("for (j in 1:3) a[j] ~ normal(b, 1); 1 ~ normal(a[g], 1);"), "g Low High", "", "g=[2 1]"},
		{predictors, "g Low High Medium", doses + `, "data": {"u": [0, 5, 10]}`, "g=[1 3 2]"},
		{predictors, "g Low High Medium", `"data": {"u": [1, 1, 1]}`, "g=[2 1 3]"},
		{matches, "home,away A,C B,D", "", "J=[4] home=[1 2][A B C D] away=[3 4][A B C D]"},
		{matches, "home,away A,B", `"levels": {"home": ["B", "A"]}`, "home=[2][B A] away=[1][B A]"},
		{grouped("vector[J - 1] b;", "1 ~ normal(append_row(0, b)[g], 1);"), "g x y", "", "reference_level"},
		{unrolled("-1", "1"), "g y x", "", "reference_level"},
		{grouped("real b;", "vector[J] m; m[1] = -b; m[2] = b; 1 ~ normal(m[g], 1);"), "g y x", "", "reference_level"},
		{grouped("real b;", "1 ~ normal([-b, b][g], 1);"), "g y x", "", "reference_level"},
		{unrolled("0", "0"), "g y x", "", "g=[2 1][x y] "},
		{grouped("vector[J] a;", "for (j in 1:2) a[j] ~ normal(0, 1); 1 ~ normal(a[g], 1);"), "g y x", "", "g=[2 1]"},
		{inline("a[1] ~ normal(b, 1); a[3] ~ normal(b, 1); a[2] ~ normal(b, 1); 1 ~ normal(a[g], 1);"), "g y x z", "", "g=[2 1 3]"},
		{exchangeable, "g,h a,b", `"levels": {"h": ["b"]}`, "unused_data"},
	})
	refuse(t, []example{
		{walk, "g Low High Medium", "", `no evident order; rearrange them from first to last. Edit this and add it to the request: "levels": {"g": ["High", "Low", "Medium"]}. See line 1`},
		{grouped("real<lower=0> b;", "1 ~ normal(append_row(0, [b, 2 * b]')[g], 1);"), "g Low High Medium", "", "/levels/g"},
		{grouped("real<lower=0> b;", "vector[3] m; m[1] = 0; m[2] = b; m[3] = 2 * b; 1 ~ normal(m[g], 1);"), "g Low High Medium", "", "/levels/g"},
		{unrolled("0", "0"), "g Low High Medium", "", "/levels/g"},
		{walk, "g Pre Post", "", "/levels/g"},
		{regression, "", `"data": {"x": ["a", "b"]}`, "/data/x/0"},
		{exchangeable, "", `"data": {"g": ["a", "b", "NA"]}`, "/data/g/2"},
		{monotone, "g Low High", "", "a is an ordered vector"},
		{ordinal, "g Low High Medium", "", "/levels/g"},
		{inline("1 ~ normal(cumulative_sum(a)[g], 1)"), "g Low High", "", "applies cumulative_sum"},
		{walk, "g W1 W2 W8", "", "not evenly spaced"},
		{slope, "g d10 d20 d30", "", "uses g as a number"},
		{predictors, "g Low High Medium", `"data": {"u": [0, 5, 10]}`, "u has a value for each"},
		{matches, "home A B", `"data": {"away": [2, 1]}`, "away refers to them by number"},
		{matches, "home,away A,1 B,2", "", "one holds labels and one numbers"},
		{matches, "home,away A,B", `"levels": {"home": ["B", "A"], "away": ["A", "B"]}`, "different levels"},
		{walk, "g Low high", doses, `/levels/g: row 3, column "g": "high" is not among the levels`},
		{walk, "g Low", `"levels": {"dose": ["Low"]}`, `/levels/dose: levels names "dose", but the file has no such column`},
		{walk, "", `"levels": {"dose": ["Low"]}, "data": {"g": [1]}`, "no such column or list"},
		{walk, "g Low", `"levels": {"g": ["Low", "Low "]}`, "/levels/g/1"},
		{walk, "g Low", `"levels": {"g": []}`, "the list is empty"},
		{inline("1 ~ normal(a[g], 1)"), "g a b c d", "", "has 4 labels"},
	})
}

func TestNumbersThatNameGroups(t *testing.T) {
	accept(t, []example{
		{exchangeable, "g 372 308 1000 308", "", "J=[3] g=[2 1 3 1][308 372 1000]"},
		{exchangeable, "g 1 0 2", "", "J=[3] g=[2 1 3][0 1 2]"},
		{exchangeable, "g 20240000001 20240000007", "", "g=[1 2][20240000001 20240000007]"},
		{exchangeable, "g 372 308", `"data": {"J": 2}`, "g=[2 1][308 372]"},
		{exchangeable, "g 372 308", `"data": {"J": 400}`, "g=[372 308] "},
		{exchangeable, "g 2 1", "", "J=[2] g=[2 1] "},
		{matches, "home,away 30,10 20,30", "", "J=[3] home=[3 2][10 20 30] away=[1 3]"},
		{inline("1 ~ normal(a[g], 1)"), "g 372 308 309", "", "g=[3 1 2]"},
		{inline("1 ~ normal(a[g], 1)"), "g 3 1", "", "g=[3 1] "},
		{inline("for (k in g) if (k > 0) 1 ~ normal(a[k], 1);"), "g 0 1 3", "", "g=[0 1 3] "},
		{walk, "g 1 2 8", `"data": {"J": 8}`, "g=[1 2 8] "},
	})
	refuse(t, []example{
		{walk, "g 1 2 8", "", "depends on their order"},
		{walk, "g 1 2 8", `"data": {"J": 3}`, "depends on their order"},
		{inline("1 ~ normal(cumulative_sum(a)[g], 1)"), "g 1 2 8", "", "depends on their order"},
		{grouped("vector[J] a;", "g ~ categorical_logit(a);"), "g 1 2 4", "", "give J"},
	})
}

func TestYesAndNo(t *testing.T) {
	accept(t, []example{
		{binary, "y Yes no YES", "", "y=[1 0 1] "},
		{binary, "y No No", "", "y=[0 0] "},
		{unbounded, "y N Y", "", "y=[0 1] "},
		{inline("y ~ bernoulli_logit(b * x)"), "y,x Yes,F No,T", "", "y=[1 0] x=[0 1] "},
		{regression, "x yes no", "", "x=[1 0] "},
		{exchangeable, "g Yes No", "", "g=[2 1][No Yes]"},
		{binary, "y dead alive", `"levels": {"y": ["dead", "alive"]}`, "y=[0 1] "},
		{regression, "x drug none", `"levels": {"x": ["none", "drug"]}`, "x=[1 0] "},
	})
	refuse(t, []example{
		{binary, "y Yes No Maybe", "", "list its labels"},
		{binary, "y Yes NA No", "", "missing value"},
		{unbounded, "y c1 c2", "", "list its labels"},
		{regression, "x F F", "", "not a number"},
		{inline("1 ~ normal(b * x, 1)"), "x drug none", `"levels": {"x": ["none", "drug"]}`, "0 and 1, or 1 and 2"},
	})
}

func TestMissingCells(t *testing.T) {
	const imputing = `functions { int gaps(vector v) { int k = 0; for (e in v) k += is_nan(e); return k; } }
		data { int N; vector[N] x; vector[N] y; } parameters { vector[gaps(x)] filled; }`
	accept(t, []example{
		{imputing, "x,y 1,1 ,2 NA,3", "", "x=[1 NaN NaN]"},
		{imputing, "x,y 1,1 ,2", `"missing": "drop"`, "x=[1] "},
		{regression, "x 1 NA", `"missing": "nan"`, "x=[1 NaN]"},
		{inline("for (e in y) if (!is_nan(e)) e ~ normal(b, 1);"), "y 1 NA", "", "y=[1 NaN]"},
	})
	refuse(t, []example{
		{imputing, "x,y 1,1 2,", "", `column "y": "" is a missing value`},
		{binary, "y 1 NA", `"missing": "nan"`, "an integer cannot be NaN"},
		{regression, "x 1  2", `"missing": "nan"`, "row 3 is empty"},
	})
}

func BenchmarkBind(b *testing.B) {
	var file strings.Builder
	file.WriteString("g,x")
	for row := range 300_000 {
		fmt.Fprintf(&file, "\ng%d,%.3f", row%50, float64(row)/7)
	}
	program, _ := model.Parse(never, model.Spec{Stan: strings.Replace(exchangeable, "int J;", "int J; vector[N] x;", 1)}, nil, model.Limits{})
	b.SetBytes(int64(file.Len()))
	for b.Loop() {
		t, err := table.Parse(never, []byte(file.String()))
		if err == nil {
			_, err = Data(never, program, Input{Table: t, Given: new(data.Set)}, model.Limits{})
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

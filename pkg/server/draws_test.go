package server_test

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func thinned(values []float64, thin int) (kept []float64) {
	for part := range slices.Chunk(values, thin) {
		kept = append(kept, part[0])
	}
	return kept
}

func TestFormatsAndFiltersAgree(t *testing.T) {
	onceIfShort(t)
	c := start(t)
	// The chains are longer than the blocks in which either format is read.
	j := decode[job](c.call("POST /v1/jobs?wait=1m", stan(`generated quantities {
		real u = uniform_rng(0, 1);
		matrix[2, 2] m = [[11, 12], [21, 22]] + u;
		vector[30] filler = rep_vector(0, 30);
	}`, `, "chains": 2, "draws": 35000, "seed": 1`)).want(http.StatusCreated))
	all := c.draws(j, "?variables=u&chains=2")["u"][0]

	for _, thin := range []int{701, 33000, 50000} {
		query := "?chains=2&thin=" + strconv.Itoa(thin)
		want := map[string][][]float64{"u": {thinned(all, thin)}, "m[2,1]": {nil}}
		for _, u := range want["u"][0] {
			want["m[2,1]"][0] = append(want["m[2,1]"][0], 21+u)
		}
		if got := c.draws(j, query+"&variables=m[2,1],u,u"); !reflect.DeepEqual(got, want) {
			t.Errorf("JSON thinned by %d is %v, want %v", thin, got, want)
		}

		rows, err := csv.NewReader(bytes.NewReader(c.call("GET "+j.path()+"/draws"+query+"&format=csv", "").want(http.StatusOK).body)).ReadAll()
		c.must(err)
		if header := strings.Join(rows[0][:6], " "); header != ".chain .iteration .draw u m[1,1] m[2,1]" || len(rows) != 1+len(want["u"][0]) {
			t.Fatalf("CSV has %d rows, starting with %s", len(rows), header)
		}
		for i, row := range rows[1:] {
			got, _ := strconv.ParseFloat(row[5], 64)
			if got != want["m[2,1]"][0][i] || !slices.Equal(row[:3], []string{"2", strconv.Itoa(1 + i*thin), strconv.Itoa(1 + i)}) {
				t.Errorf("row %d of CSV thinned by %d is %v", i+1, thin, row[:6])
			}
		}
	}
	if got := c.draws(j, "?variables=m&thin=50000"); len(got) != 4 {
		t.Errorf("the matrix has the columns %v", got)
	}
	for query, words := range map[string]string{
		"variables=filer": `did you mean "filler"`, "variables=m[3,1]": "m[3,1]", "variables=,": "variables", "chains=0": "from 1 to 2", "chains=,": "chains",
		"thin=0": "at least 1", "thin=two": "an integer", "format=cvs": `did you mean "csv"`, "chain=1": `did you mean "chains"`, "thin=1&thin=2": "more than once",
	} {
		c.call("GET "+j.path()+"/draws?"+query, "").refusal(http.StatusUnprocessableEntity, words)
	}
}

func TestNumbersKeepTheirValue(t *testing.T) {
	c := start(t)
	j := decode[job](c.call("POST /v1/jobs?wait=1m", stan(`generated quantities {
		array[6] real x = {not_a_number(), positive_infinity(), negative_infinity(), 2000000, 1e300, 0.30000000000000004};
	}`, `, "chains": 1, "draws": 1`)).want(http.StatusCreated))
	for format, want := range map[string]string{
		"json": `{"draws":{"x[1]":[["NaN"]],"x[2]":[["Infinity"]],"x[3]":[["-Infinity"]],"x[4]":[[2000000]],"x[5]":[[1e+300]],"x[6]":[[0.30000000000000004]]}}`,
		"csv":  ".chain,.iteration,.draw,x[1],x[2],x[3],x[4],x[5],x[6]\n1,1,1,NaN,Infinity,-Infinity,2000000,1e+300,0.30000000000000004",
	} {
		if got := string(c.call("GET "+j.path()+"/draws?format="+format, "").body); got != want+"\n" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOtherKindsOfDraws(t *testing.T) {
	c := start(t)
	j := c.run(normal(walk + `, "draws": 50, "seed": 1, "start": {"x": 0}, "keep": {"proposals": true}, "derived": {"positive": "x > 0"}`))
	proposals := c.draws(j, "?kind=proposals")
	for i, x := range j.Draws["x"][0] {
		if accepted := proposals["accepted"][0][i] == 1; accepted != (x == proposals["x"][0][i]) || (x > 0) != (j.Draws["positive"][0][i] == 1) {
			t.Errorf("draw %d is %v, where %v was proposed and accepted is %v", i+1, x, proposals["x"][0][i], accepted)
		}
	}
	if densities := c.draws(j, "?kind=sampler")["log_density"]; len(densities) != 4 || len(densities[0]) != 50 {
		t.Errorf("the log densities are %v", densities)
	}
	c.call("GET "+j.path()+"/draws?kind=warmup", "").refusal(http.StatusConflict, `"keep": {"warmup": true}`)
}

package export_test

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/export"
	"github.com/chainmill/chainmill/pkg/fit"
)

// ragged has chains of unequal lengths, as a cancelled run does.
var ragged = diagnostics.InMemory{Names: []string{"a", "m[2,1]"}, Values: [][][]float64{
	{{1, 0.1, 1e-300}, {4}},
	{{math.NaN(), 0, math.Inf(-1)}, {1e15}},
}}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantText(t *testing.T, want string, write func(io.Writer) error) {
	t.Helper()
	if got := written(t, write); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestDrawsAsText(t *testing.T) {
	s := fit.All(ragged)
	wantText(t, `{"draws":{"a":[[1,0.1,1e-300],[4]],"m[2,1]":[["NaN",0,"-Infinity"],[1e+15]]}}`+"\n",
		func(w io.Writer) error { return export.JSON(w, s) })
	s.Chains, s.Thin = []int{1, 0}, 2
	wantText(t, ".chain,.iteration,.draw,a,\"m[2,1]\"\n2,1,1,4,1e+15\n1,1,2,1,NaN\n1,3,3,1e-300,-Infinity\n",
		func(w io.Writer) error { return export.CSV(w, s) })
	s.Variables = []int{0}
	wantText(t, `{"id":{},"draws":{"a":[[4],[1,1e-300]]}}`+"\n",
		func(w io.Writer) error { return export.JSONWith(w, []byte("{\"id\":{}}\n"), s) })
}

func TestThinningKeepsItsStepAcrossBlocks(t *testing.T) {
	const length, thin = 1<<20 + 5000, 999
	chain, want := make([]float64, length), []float64{}
	for i := range chain {
		chain[i] = float64(i)
		if i%thin == 0 {
			want = append(want, chain[i])
		}
	}
	s := fit.All(diagnostics.InMemory{Names: []string{"x"}, Values: [][][]float64{{chain}}})
	s.Thin = thin

	var object struct{ Draws map[string][][]float64 }
	Decode(t, written(t, func(w io.Writer) error { return export.JSON(w, s) }), &object)
	reader, err := ipc.NewReader(strings.NewReader(written(t, func(w io.Writer) error { return export.Arrow(w, s) })))
	if err != nil {
		t.Fatal(err)
	}
	var values, iterations []float64
	for reader.Next() {
		values = append(values, reader.RecordBatch().Column(3).(*array.Float64).Values()...)
		for _, iteration := range reader.RecordBatch().Column(1).(*array.Int32).Values() {
			iterations = append(iterations, float64(iteration-1))
		}
	}
	for name, got := range map[string][]float64{"JSON": object.Draws["x"][0], "Arrow": values, "iterations": iterations} {
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestStanFiles(t *testing.T) {
	plan := Prepare(t, Stan("parameters { matrix[2, 2] m; } model { to_vector(m) ~ std_normal(); }"),
		`"sampler": {"name": "nuts"}, "chains": 2, "warmup": 50, "draws": 10`)
	out := RunPlan(t, plan, 1)
	chosen, err := fit.Select(out.Draws, fit.Filter{Variables: []string{"m[1,2]", "m[2,1]"}, Thin: 3})
	if err != nil {
		t.Fatal(err)
	}
	files, err := export.NewStanFiles(plan.Request(), out, chosen)
	if err != nil {
		t.Fatal(err)
	}
	second := written(t, func(w io.Writer) error { return files.WriteChain(w, 1) })
	for _, line := range []string{
		"num_samples = 4\n", "num_warmup = 50\n", "save_warmup = 0\n", "id = 2\n", "seed = 1\n",
		"\nlp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,m.2.1,m.1.2\n",
		fmt.Sprintf(",%v\n# \n", Column(t, out, engine.KindDraws, "m[1,2]")[1][9]),
	} {
		if !strings.Contains(second, line) {
			t.Errorf("no %q in\n%s", line, second)
		}
	}
	if archive := written(t, files.WriteArchive); !strings.Contains(archive, second) {
		t.Error("the archive lacks the second chain")
	}
}

func BenchmarkDraws(b *testing.B) {
	chain := make([]float64, 10_000)
	for i := range chain {
		chain[i] = math.Sin(float64(i))
	}
	names, values := slices.Repeat([]string{"x"}, 100), slices.Repeat([][][]float64{{chain}}, 100)
	s := fit.All(diagnostics.InMemory{Names: names, Values: values})
	formats := map[string]func(io.Writer, fit.Selection) error{
		"json": export.JSON, "csv": export.CSV, "arrow": export.Arrow,
	}
	for name, write := range formats {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := write(io.Discard, s); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package export_test

import (
	"encoding/json"
	"io"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/study/abs"
	"github.com/chainmill/chainmill/pkg/export"
	"github.com/chainmill/chainmill/pkg/fit"
)

func TestTableHasARowForEveryCell(t *testing.T) {
	out := new(run.Output)
	Decode(t, `{"cells": [
		{"values": {"/data/N": 1}, "replicate": 1, "seed": 7, "state": "succeeded", "result": {"abs": {"means": {"rt": 2}}}},
		{"values": {"/data/y": [1,-2]}, "replicate": 1, "seed": 8, "state": "failed", "error": {"message": "too few"}}]}`,
		&out.Result)
	wantText(t, `cell,replicate,seed,/data/N,/data/y,state,error,variable,mean
1,1,7,1,,succeeded,,rt,2
2,1,8,,"[1,-2]",failed,too few,,
`, func(w io.Writer) error { return export.Table(w, &out.Result, export.AsCSV) })
	wantText(t, `{"columns":["cell","replicate","seed","/data/N","/data/y","state","error","variable","mean"],"rows":[`+
		`[1,1,7,1,null,"succeeded",null,"rt",2],[2,1,8,null,[1,-2],"failed","too few","",null]]}`+"\n",
		func(w io.Writer) error { return export.Table(w, &out.Result, export.AsJSON) })
}

// trialsOf returns two trials, whose stimuli have the labels.
func trialsOf(t *testing.T, labels ...string) *run.Output {
	out := &run.Output{Draws: map[run.Kind]run.Draws{
		abs.KindTrials: diagnostics.InMemory{
			Names: []string{"stimulus", "sample_count"}, Values: [][][]float64{{{1, 2}}, {{2, 1}}}},
		run.KindDraws: diagnostics.InMemory{Names: []string{"x"}, Values: [][][]float64{{{0.5, -1, 3}}}},
	}}
	levels, _ := json.Marshal(labels)
	Decode(t, `{"abs": {"levels": `+string(levels)+`}}`, &out.Result)
	return out
}

func TestTrials(t *testing.T) {
	out := trialsOf(t, "left", "right")
	trials, err := export.NewTrials(out, []string{"trial", "stimulus", "samples", "trial"})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, "trial,stimulus,samples\n1,left,0.5 -1\n2,right,3\n",
		func(w io.Writer) error { return trials.Write(w, export.AsCSV) })
	wantText(t, `{"trials":{"trial":[1,2],"stimulus":["left","right"],"samples":[[0.5,-1],[3]]}}`+"\n",
		func(w io.Writer) error { return trials.Write(w, export.AsJSON) })
	_, err = export.NewTrials(out, []string{"stimulos"})
	WantRefusal(t, err, "", "stimulus")
}

func TestSummary(t *testing.T) {
	draws := diagnostics.InMemory{Names: []string{"x"}, Values: [][][]float64{{{2, 2}}}}
	levels := fit.Levels{Quantiles: []float64{0.1}, HDI: []float64{0.5}}
	summaries, err := fit.SummarizeAt(t.Context(), draws, levels, engine.Workers(1))
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, "variable,mean,sd,median,mad,q0.1,hdi0.5_low,hdi0.5_high,mcse_mean,ess_bulk,ess_tail,rhat\n"+
		"x,2,0,2,0,2,2,2,,,,\n", func(w io.Writer) error { return export.Summary(w, summaries, levels) })
}

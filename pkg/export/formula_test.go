package export_test

import (
	"io"
	"strings"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/study/abs"
	"github.com/chainmill/chainmill/pkg/export"
	"github.com/chainmill/chainmill/pkg/fit"
)

func TestTextCannotStartAFormula(t *testing.T) {
	for label, want := range map[string]string{
		"=2+2":       "'=2+2",
		" @A1":       " '@A1",
		"\x00＝A1":    "\x00'＝A1",
		"-Inf":       "'-Inf",
		"x;=2+2":     `"x;'=2+2"`,
		`x;"=2+2"`:   `"x;""'=2+2"""`,
		"x;\t+1;-1":  "\"x;\t'+1;'-1\"",
		"x\n-A1|=B1": "\"x\n'-A1|'=B1\"",
		"x =2 -A1":   "x '=2 '-A1",
		// These stay as they are.
		"-1.5e3":                "-1.5e3",
		"a-b":                   "a-b",
		"[1,-2]":                `"[1,-2]"`,
		"y = normal(a + b, -1)": `"y = normal(a + b, -1)"`,
	} {
		trials, err := export.NewTrials(trialsOf(t, label, "b"), []string{"stimulus"})
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, "stimulus\n"+want+"\nb\n", func(w io.Writer) error { return trials.Write(w, export.AsCSV) })
	}
}

func TestEveryCSVDefusesItsTextsAndHeaders(t *testing.T) {
	draws := diagnostics.InMemory{Names: []string{"x;=2+2"}, Values: [][][]float64{{{1}}}}
	out := &run.Output{Draws: map[run.Kind]run.Draws{abs.KindTrials: draws}}
	Decode(t, `{"abs": {}, "cells": [{"values": {"x;=2+2": "x;=2+2", "/a": ["x;=2+2"]}, "error": {"message": "x;=2+2"}}]}`,
		&out.Result)
	trials, _ := export.NewTrials(out, nil)
	stan, _ := export.NewStanFiles(run.Request{}, out, fit.All(draws))
	summaries := []fit.Summary{{Summary: diagnostics.Summary{Variable: "x;=2+2"}}}
	for name, write := range map[string]func(io.Writer) error{
		"draws":   func(w io.Writer) error { return export.CSV(w, fit.All(draws)) },
		"summary": func(w io.Writer) error { return export.Summary(w, summaries, fit.Levels{}) },
		"table":   func(w io.Writer) error { return export.Table(w, &out.Result, export.AsCSV) },
		"trials":  func(w io.Writer) error { return trials.Write(w, export.AsCSV) },
		"stan":    stan.WriteArchive,
	} {
		if text := written(t, write); strings.Contains(text, ";=") || !strings.Contains(text, `"x;'=2+2"`) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

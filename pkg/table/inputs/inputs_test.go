package inputs

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/table"
)

func never() error { return nil }

func TestParticipantsComeFromColumnsAndFields(t *testing.T) {
	in := Sheet{File: []byte("id,a,note\nAnn,0.1,x\nBo,0.2,y\n"), Fields: map[string]json.RawMessage{"b": []byte("0.5")}}
	p, err := in.Participants(never, []string{"a", "b"}, table.NoGaps)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(p.Rows, p.Columns["a"].Values, p.Columns["b"].Values, p.Ignored)
	if got != "2 [0.1 0.2] [0.5] [note]" {
		t.Error(got)
	}
}

func TestRepetitionsAreTheOtherColumnsOfNumbers(t *testing.T) {
	var chosen MeanVarianceColumns
	in := Sheet{File: []byte("id,first,note,second\n1,0.1,x,0.2\n2,0.3,y,0.4\n")}
	if _, _, err := in.Repetitions(never, &chosen); err != nil || fmt.Sprint(chosen.Columns) != "[first second]" {
		t.Error(chosen, err)
	}
	in = Sheet{File: []byte("id,first,age\n1,0.1,31\n2,0.3,25\n")}
	_, _, err := in.Repetitions(never, new(MeanVarianceColumns))
	if !strings.Contains(fmt.Sprint(err), "not a probability") {
		t.Error(err)
	}
}

func TestASeriesAmongSeveralMustBeNamed(t *testing.T) {
	file := []byte("a,b\n1,2\n3,4\n")
	if _, err := (&Sheet{File: file}).Series(never, nil); !strings.Contains(fmt.Sprint(err), "2 columns of numbers") {
		t.Error(err)
	}
	if points, err := (&Sheet{File: file}).Series(never, []string{"b"}); err != nil || points.Len() != 2 {
		t.Error(points, err)
	}
}

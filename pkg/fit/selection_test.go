package fit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fit"
)

var recorded = map[run.Kind]run.Draws{run.KindDraws: diagnostics.InMemory{
	Names:  []string{"mu", "t[1]", "t[2]"},
	Values: [][][]float64{{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}, {{9, 10}, {11, 12}}},
}}

func TestSelectKeepsTheOrderAskedFor(t *testing.T) {
	s, err := fit.Select(recorded, fit.Filter{Variables: []string{"t[2]", "mu", "t"}, Chains: []int{2, 1, 2}})
	if err != nil || !slices.Equal(s.Variables, []int{2, 0, 1}) || !slices.Equal(s.Chains, []int{1, 0}) {
		t.Fatalf("%+v, %v", s, err)
	}
	if first, _ := run.ReadVariable(s.View(), 0); fmt.Sprint(first) != "[[11 12] [9 10]]" {
		t.Errorf("the view has %v", first)
	}
}

func TestSelectNamesWhatIsMissing(t *testing.T) {
	for words, filter := range map[string]fit.Filter{
		`"mo"`: {Variables: []string{"mo"}}, `"t[3]"`: {Variables: []string{"t[3]"}},
		`no chain "0"`: {Chains: []int{0}}, "from 1 to 2": {Chains: []int{3}},
		`"keep": {"warmup": true}`: {Kind: run.KindWarmup},
	} {
		if _, err := fit.Select(recorded, filter); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%+v gives %v", filter, err)
		}
	}
}

func TestSelectChain(t *testing.T) {
	chain, err := fit.SelectChain(recorded, "", 2, []string{"t"})
	if err != nil {
		t.Fatal(err)
	}
	if first, _ := chain.First(1); fmt.Sprint(first) != "[[7] [11]]" || chain.Size() != 4 {
		t.Errorf("got %v of %d", first, chain.Size())
	}
	_, err = fit.SelectChain(recorded, "", 1, nil)
	WantRefusal(t, err, "/variables", "3 variables")
}

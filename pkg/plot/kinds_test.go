package plot

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fit"
)

func TestAPlotShowsTheFirstVariablesAndSaysSo(t *testing.T) {
	var draws diagnostics.InMemory
	for i := range 10 {
		draws.Names = append(draws.Names, fmt.Sprintf("x[%d]", i+1))
		draws.Values = append(draws.Values, [][]float64{ramp(0, 10)})
	}
	for names, want := range map[string]string{"": "8 The first 8 of 10 variables.", "x": "10 "} {
		recorded := map[run.Kind]run.Draws{run.KindDraws: draws}
		source, err := Kinds[0].Select(recorded, fit.Filter{Variables: strings.Fields(names)})
		if err != nil {
			t.Fatal(err)
		}
		figure, err := Kinds[0].Figure(source)
		if got := fmt.Sprint(len(figure.Panels), " ", figure.Note); err != nil || got != want {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestAnOriginAddsTheTrueDensity(t *testing.T) {
	origin := fit.Origin{Request: enginetest.Request(t, enginetest.StandardNormal)}
	series := figureOf(t, "density", Source{Draws: named("x", ramp(-0.5, 100)), Origin: &origin}).Panels[0].Series
	enginetest.Within(t, "the curve's peak", slices.Max(series[len(series)-1].Y), 1/math.Sqrt(2*math.Pi), 1e-4)
}

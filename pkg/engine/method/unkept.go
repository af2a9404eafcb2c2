package method

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
)

// A parameter that has not mixed spoils the others, so one that keep.variables leaves out is still
// judged. Its draws are not stored: R-hat and ESS come from batch means (Geyer 1992), on the sampler's scale.

// unkeptCoordinates lists the coordinates that no summary covers.
func unkeptCoordinates(coordinates []model.Coordinate, keep []string) (unkept []int) {
	kept := map[string]bool{}
	for _, name := range keep {
		kept[strings.ReplaceAll(name, " ", "")] = true
	}
	for i, c := range coordinates {
		if len(keep) > 0 && !kept[c.Variable] && !kept[c.Name] {
			unkept = append(unkept, i)
		}
	}
	return unkept
}

// unkeptSummaries gives the R-hat and ESS of each coordinate that was not kept. A chain too short for
// them is too short for the kept variables as well.
func unkeptSummaries(c *run.Crew, chains []Chain, watched []model.Coordinate, unkept []int) (summaries []diagnostics.Summary, err error) {
	const fewestDraws = 4
	if len(unkept) == 0 || chains[0].Unkept.Draws < fewestDraws {
		return nil, nil
	}
	err = c.One(func(w *run.Worker) error {
		for j, coordinate := range unkept {
			if err := w.Poll(); err != nil {
				return err
			}
			if rhat, ess, varies := batchDiagnostics(chains, j, len(unkept)); varies {
				summaries = append(summaries, diagnostics.Summary{
					Variable: "the unkept " + watched[coordinate].Name,
					RHat:     diagnostics.Stat(rhat), ESSBulk: diagnostics.Stat(ess), ESSTail: diagnostics.Undefined(),
				})
			}
		}
		return nil
	})
	return summaries, err
}

// batchDiagnostics returns the split R-hat and the ESS of coordinate j of k.
func batchDiagnostics(chains []Chain, j, k int) (rhat, ess float64, varies bool) {
	shape := &chains[0].Unkept
	n, length := float64(shape.Draws), shape.length()
	full := shape.Draws / length
	var chainMeans, halfMeans, batchMeans []float64
	within := 0.0
	for i := range chains {
		rows, sum := chains[i].Unkept.Rows, 0.0
		offset := rows[j] - shape.Rows[j]
		for batch := range shape.size() - headRows {
			batchSum := rows[(headRows+batch)*k+j]
			if sum += batchSum; batch < full {
				batchMeans = append(batchMeans, offset+batchSum/float64(length))
			}
		}
		own := batchMeans[i*full:]
		halfMeans = append(halfMeans, stat.Mean(own[:full/2], nil), stat.Mean(own[full-full/2:], nil))
		chainMeans, within = append(chainMeans, offset+sum/n), within+(rows[k+j]-sum*sum/n)/n
	}
	variance := within/float64(len(chains)) + stat.Moment(2, chainMeans, nil)
	half := float64(full / 2 * length)
	withinHalves := max(0, variance-stat.Moment(2, halfMeans, nil)) * half / (half - 1)
	rhat = math.Sqrt((half-1)/half + stat.Variance(halfMeans, nil)/withinHalves)
	ess = float64(len(batchMeans)) * variance / stat.Variance(batchMeans, nil)
	if math.IsNaN(ess) { // the draws overflowed
		ess = 0
	}
	return rhat, min(ess, math.MaxFloat64), variance != 0
}

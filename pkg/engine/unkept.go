package engine

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

// A parameter that has not mixed spoils the others, so one that keep.variables leaves out is still
// judged. Its draws are not stored: R-hat and ESS come from batch means (Geyer 1992), on the sampler's scale.

// mostBatches bounds the batches of a chain. When they are full, neighbours merge.
const mostBatches = 32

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

// batches sums up one chain's draws of some coordinates.
type batches struct {
	draws int
	// rows each have a number for every coordinate: the first draw, from which the rest are
	// measured; the sum of squares; and then the sum of each batch.
	rows []float64
}

const headRows = 2

// length is the number of draws in a full batch.
func (b *batches) length() int {
	length := 1
	for b.draws > mostBatches*length {
		length *= 2
	}
	return length
}

// size is the number of values that the batches hold for each coordinate.
func (b *batches) size() int {
	if b.draws == 0 {
		return 0
	}
	return headRows + (b.draws-1)/b.length() + 1
}

// add takes some coordinates of points, which lie one after another.
func (b *batches) add(points []float64, dim int, coordinates []int) {
	k := len(coordinates)
	if k == 0 {
		return
	}
	length := b.length()
	for x := range slices.Chunk(points, dim) {
		switch b.draws {
		case 0:
			b.rows = make([]float64, headRows*k)
			for j, c := range coordinates {
				b.rows[j] = x[c]
			}
		case mostBatches * length:
			sums := b.rows[headRows*k:]
			for i := range len(sums) / 2 {
				sums[i] = sums[i+i/k*k] + sums[i+i/k*k+k]
			}
			b.rows, length = b.rows[:len(b.rows)-len(sums)/2], 2*length
		}
		if b.draws%length == 0 {
			b.rows = append(b.rows, make([]float64, k)...)
		}
		first, squares, sums := b.rows[:k], b.rows[k:2*k], b.rows[len(b.rows)-k:]
		for j, c := range coordinates {
			d := x[c] - first[j]
			sums[j], squares[j] = sums[j]+d, squares[j]+d*d
		}
		b.draws++
	}
}

// unkeptSummaries gives the R-hat and ESS of each coordinate that was not kept. A chain too short for
// them is too short for the kept variables as well.
func (p *Plan) unkeptSummaries(c *crew, s *segment) (summaries []diagnostics.Summary, err error) {
	const fewestDraws = 4
	if len(p.unkept) == 0 || s.state.chains[0].unkept.draws < fewestDraws {
		return nil, nil
	}
	err = c.one(func(w *worker) error {
		for j, coordinate := range p.unkept {
			if err := w.poll(); err != nil {
				return err
			}
			if rhat, ess, varies := batchDiagnostics(s.state.chains, j, len(p.unkept)); varies {
				summaries = append(summaries, diagnostics.Summary{
					Variable: "the unkept " + s.watched[coordinate].Name,
					RHat:     diagnostics.Stat(rhat), ESSBulk: diagnostics.Stat(ess), ESSTail: diagnostics.Undefined(),
				})
			}
		}
		return nil
	})
	return summaries, err
}

// batchDiagnostics returns the split R-hat and the ESS of coordinate j of k.
func batchDiagnostics(chains []savedChain, j, k int) (rhat, ess float64, varies bool) {
	shape := &chains[0].unkept
	n, length := float64(shape.draws), shape.length()
	full := shape.draws / length
	var chainMeans, halfMeans, batchMeans []float64
	within := 0.0
	for i := range chains {
		rows, sum := chains[i].unkept.rows, 0.0
		offset := rows[j] - shape.rows[j]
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

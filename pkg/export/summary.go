package export

import (
	"io"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/fit"
)

// Summary writes summaries, which were made at the levels, as CSV.
func Summary(w io.Writer, summaries []fit.Summary, levels fit.Levels) error {
	out := text{to: w, buffer: []byte("variable,mean,sd,median,mad")}
	for _, p := range levels.Quantiles {
		out.buffer = append(out.buffer, ",q"+fit.LevelName(p)...)
	}
	for _, share := range levels.HDI {
		out.buffer = append(out.buffer, ",hdi"+fit.LevelName(share)+"_low,hdi"+fit.LevelName(share)+"_high"...)
	}
	out.buffer = append(out.buffer, ",mcse_mean,ess_bulk,ess_tail,rhat\n"...)
	for _, s := range summaries {
		row := []diagnostics.Stat{s.Mean, s.SD, s.Median, s.MAD}
		for _, p := range levels.Quantiles {
			row = append(row, s.Quantiles[fit.LevelName(p)])
		}
		for _, share := range levels.HDI {
			interval := s.HDI[fit.LevelName(share)]
			row = append(row, interval[:]...)
		}
		out.buffer = AsCSV.text(out.buffer, s.Variable)
		for _, x := range append(row, s.MCSEMean, s.ESSBulk, s.ESSTail, s.RHat) {
			out.buffer = AsCSV.number(append(out.buffer, ','), float64(x))
		}
		out.buffer = append(out.buffer, '\n')
		if err := out.flushIfFull(); err != nil {
			return err
		}
	}
	return out.flush()
}

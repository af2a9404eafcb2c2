package metropolis

import (
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
)

// A path of longestPath standard deviations has crossed the target and come back. Lengthening it with steps
// above longestStep gains nothing, and diverges in any tail that is steeper than a normal's.
const longestPath, longestStep = 4, 0.4

// trajectoryTuner tunes each rung's step size, and a diagonal mass from the variances of its draws and gradients.
type trajectoryTuner struct {
	*trajectory
	rungs   []trajectoryEstimate
	windows windows
}

type trajectoryEstimate struct {
	size             tune.Scale
	draws, gradients *tune.Moments
}

// newTrajectoryTuner also sets the first scales, from the gradient at the start.
func newTrajectoryTuner(l *trajectory, gradient []float64, warmup int) *trajectoryTuner {
	const acceptance = 0.85
	dim := len(gradient)
	for i := range l.scale {
		l.scale[i] = tune.FirstScale(gradient[i%dim])
	}
	t := &trajectoryTuner{trajectory: l, windows: newWindows(0, warmup)}
	for _, step := range l.stepSize {
		t.rungs = append(t.rungs, trajectoryEstimate{
			size:  tune.NewScale(step, acceptance),
			draws: tune.NewMoments(dim, false), gradients: tune.NewMoments(dim, false),
		})
	}
	return t
}

func (t *trajectoryTuner) tune(k *kernel, done int) {
	closed := t.windows.advance(done) > 1
	for rung := range t.rungs {
		e := &t.rungs[rung]
		e.size.Update(sampler.AcceptProbability(k.logRatio[rung]))
		e.draws.Add(k.of(k.current.x, rung))
		e.gradients.Add(k.of(k.current.gradient, rung))
		if closed {
			scale, beta := k.of(t.scale, rung), k.ladder.Beta[rung]
			for i := range scale {
				scale[i] = tune.FisherScale(e.draws.Variance(i), beta*beta*e.gradients.Variance(i), scale[i])
			}
			e.draws.Reset()
			e.gradients.Reset()
			e.size.Restart(0.25)
		}
		if done >= t.windows.freeze {
			e.size.Limit(max(longestStep, longestPath/float64(t.steps)))
		}
		if t.stepSize[rung] = e.size.Value(); done == k.warmup {
			t.stepSize[rung] = e.size.Average()
		}
	}
}

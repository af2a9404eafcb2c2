package sampling

import (
	"context"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// sharer is the scheduler of a job whose parts may run elsewhere.
type sharer struct{ scheduler }

func (s sharer) Share(ctx context.Context, batch engine.Batch) error {
	return s.workers.Share(ctx, jobs.Batch(batch))
}

// partScheduler keeps the progress of one part apart.
type partScheduler struct {
	scheduler
	report func(done int64)
}

func (s partScheduler) Progress(done, _ int64) { s.report(done) }

func partRunner(plan *engine.Plan, workers *jobs.Workers) jobs.PartRunner {
	return func(ctx context.Context, part int, brief []byte, report func(int64)) ([]byte, error) {
		return plan.RunPart(ctx, partScheduler{scheduler{workers}, report}, part, brief)
	}
}

package sampling

import (
	"context"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// Scheduler runs the engine on a job's workers.
func Scheduler(workers *jobs.Workers) engine.Scheduler {
	if workers.Share != nil {
		return sharer{scheduler{workers}}
	}
	return scheduler{workers}
}

type scheduler struct{ workers *jobs.Workers }

func (s scheduler) Workers() int               { return s.workers.Count() }
func (s scheduler) Claim(bytes int) error      { return s.workers.Grow(int64(bytes)) }
func (s scheduler) Progress(done, total int64) { s.workers.Report(done, total) }

func (s scheduler) Acquire(ctx context.Context) (run.Permit, error) {
	permit, err := s.workers.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return permit, nil
}

// sharer is the scheduler of a job whose parts may run elsewhere.
type sharer struct{ scheduler }

func (s sharer) Share(ctx context.Context, batch run.Batch) error {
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

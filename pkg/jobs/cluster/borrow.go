package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/jobs"
)

const reportInterval = 100 * time.Millisecond

var errRecalled = errors.New("the part was recalled")

// consider takes up an offer if there are workers to spare.
func (r *Replica) consider(message *nats.Msg) {
	var o offer
	if json.Unmarshal(message.Data, &o) != nil {
		return
	}
	job, _ := r.store.index.get(o.Job)
	r.mu.Lock()
	defer r.mu.Unlock()
	lanes := r.idleWorkers()
	if job == nil || lanes <= 0 || r.held[o.Job] != nil || r.assisting[o.Job] || r.ctx.Err() != nil {
		return
	}
	r.assisting[o.Job] = true
	r.tasks.Go(func() {
		err := r.Assist(r.ctx, job.Job, func(run jobs.PartRunner) {
			var group sync.WaitGroup
			for range lanes {
				group.Go(func() {
					for r.borrow(o.Lender, run) && r.Load().BusyWorkers < r.config.Workers {
					}
				})
			}
			group.Wait()
		})
		if err != nil && pause(r.ctx, time.Second) {
			r.store.log.Warn("helping with a job", zap.String("job", o.Job), zap.Error(err))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.assisting, o.Job)
	})
}

// borrow runs one part, and reports whether it is worth asking for another.
func (r *Replica) borrow(lender string, run jobs.PartRunner) bool {
	call := func(message report) terms {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), brokerTimeout)
		defer cancel()
		answer, _ := request[terms](ctx, r.store.conn, lender, message) // silence ends the loan
		return answer
	}
	loan := call(report{Borrow: true})
	if !loan.Lent {
		return false
	}
	var (
		done    atomic.Int64
		reports sync.WaitGroup
	)
	ctx, stop := context.WithCancelCause(r.ctx)
	reports.Go(func() {
		for pause(ctx, reportInterval) {
			if answer := call(report{Part: loan.Part, Done: done.Load()}); answer.Recalled {
				stop(errRecalled)
			} else if !answer.Lent {
				stop(nil)
			}
		}
	})
	outcome, err := run(ctx, loan.Part, loan.Brief, done.Store)
	stop(nil)
	reports.Wait()
	// The lender runs a part that failed again, and so meets the error for itself.
	if len(outcome) == 0 || err != nil && !errors.Is(context.Cause(ctx), errRecalled) {
		call(report{Part: loan.Part, GiveUp: true})
		return false
	}
	left := len(outcome)
	for piece := range slices.Chunk(outcome, pieceSize) {
		left -= len(piece)
		if !call(report{Part: loan.Part, Done: done.Load(), Piece: piece, Last: left == 0}).Lent {
			return false
		}
	}
	return err == nil
}

package jobs_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
)

func (f *fixture) withQuota(units float64) {
	f.manager.Close()
	f.quota = int64(units * memoryUnit)
	f.start()
}

func TestRoomIsSetAsideForUnfinishedJobs(t *testing.T) {
	test(t, func(f *fixture) {
		f.withQuota(4.5)
		var calls sync.WaitGroup
		var accepted atomic.Int64
		for range 4 {
			calls.Go(func() {
				if job, err := f.manager.Submit(f.Context(), submission("", "1s++"), 0); err == nil {
					accepted.Add(1)
				} else {
					f.wantFault(fault.StorageFull)(job, err)
				}
			})
		}
		if calls.Wait(); accepted.Load() < 1 || accepted.Load() > 2 {
			f.Errorf("%d jobs were accepted, and there is room for two", accepted.Load())
		}
		time.Sleep(time.Minute) // they leave less than they were promised
		f.submit(submission("", "1s++++"))
	})
}

func TestNoOwnerTakesAllStorage(t *testing.T) {
	test(t, func(f *fixture) {
		f.withQuota(8.5)
		f.submit(submission("ann", "1h++++"))
		f.submit(submission("ann", "1h+++"))
		f.wantFault(fault.StorageFull)(f.manager.Submit(f.Context(), submission("ann", "1h+"), 0))
		f.submit(submission("bob", "1h+"))
	})
}

// staging is a kind that stages a large chunk, and returns it a second later or when it is stopped.
type staging struct{}

func (staging) Plan(context.Context, jobs.Chunks, *jobs.Workers) (jobs.Plan, error) {
	return jobs.Plan{Run: func(ctx context.Context, workers *jobs.Workers) (jobs.Outcome, error) {
		draws := jobs.Chunks{jobs.BytesChunk("draws", make([]byte, 1<<20))}
		workers.Stage(draws)
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
		return jobs.Outcome{Chunks: draws}, ctx.Err()
	}}, nil
}

func TestStagedDrawsAreKeptOnlyWithTheirJob(t *testing.T) {
	staged := jobs.Submission{Kind: "staging"}
	for name, event := range map[string]struct {
		happen func(f *fixture, job jobs.Job) error
		files  int
	}{
		"cancel": {func(f *fixture, job jobs.Job) error {
			_, err := f.manager.Cancel(f.Context(), "", job.ID)
			return err
		}, 1},
		"delete": {func(f *fixture, job jobs.Job) error { return f.manager.Delete(f.Context(), "", job.ID) }, 0},
		"shutdown": {func(f *fixture, _ jobs.Job) error {
			f.manager.Close()
			return nil
		}, 0},
		"a full store": {func(f *fixture, job jobs.Job) error {
			f.store.full.Store(true)
			f.wantFault(fault.StorageFull)(f.manager.Submit(f.Context(), staged, 0))
			f.want(job, time.Minute, jobs.Running)
			f.store.full.Store(false)
			f.want(job, time.Minute, jobs.Succeeded)
			return nil
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				job := f.submit(staged)
				if err := event.happen(f, job); err != nil {
					f.Fatal(err)
				}
				f.wantIdle()
				files, _ := os.ReadDir(filepath.Join(f.dir, "chunks"))
				job, _ = f.store.Get(f.Context(), job.ID)
				draws, err := job.Chunks.Read(f.Context(), f.store, "draws")
				if len(files) != event.files || len(draws) != event.files<<20 || err != nil {
					f.Errorf("there are %d files, and the job has %d bytes of draws (%v)", len(files), len(draws), err)
				}
			})
		})
	}
}

package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/cluster/brokertest"
	"github.com/chainmill/chainmill/pkg/jobs/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startBroker(t *testing.T, options *server.Options) *brokertest.Broker {
	options.StoreDir = t.TempDir()
	broker, err := brokertest.Start(options)
	must(t, err)
	t.Cleanup(broker.Stop)
	return broker
}

func tryOpen(t *testing.T, o Options) (*Store, error) {
	o.Lease, o.Scratch, o.Log = cmp.Or(o.Lease, time.Second), t.TempDir(), cmp.Or(o.Log, zap.NewNop())
	s, err := Open(t.Context(), o)
	if err == nil {
		t.Cleanup(func() { s.Close() })
	}
	return s, err
}

// newBroker returns a function that opens a store on one new broker.
func newBroker(t *testing.T, options *server.Options) func() *Store {
	broker := startBroker(t, options)
	return func() *Store {
		s, err := tryOpen(t, Options{URL: broker.URL})
		must(t, err)
		return s
	}
}

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() jobs.Store {
		open := newBroker(t, &server.Options{})
		return func() jobs.Store { return open() }
	})
}

func jobWith(id string, size int) jobs.Job {
	return jobs.Job{ID: id, State: jobs.Succeeded, Submission: jobs.Submission{Chunks: jobs.Chunks{jobs.BytesChunk("a", make([]byte, size))}}}
}

func TestSpaceIsFreed(t *testing.T) {
	s, ctx := newBroker(t, &server.Options{JetStreamMaxStore: 8 << 20, JetStreamMaxMemory: 1 << 20})(), t.Context()
	if err := s.Put(ctx, jobWith("huge", 20<<20)); !errors.Is(err, jobs.ErrStorageFull) {
		t.Errorf("a job too large for the broker got %v", err)
	}
	kept := jobWith("kept", 1)
	_, err := s.upload(ctx, jobWith("stray", 1).Chunks)
	must(t, errors.Join(err, s.Put(ctx, kept), s.Put(ctx, jobWith("deleted", 1e6)), s.Delete(ctx, "deleted"), s.findStrays(ctx)))
	for _, step := range []struct {
		after  time.Duration
		pieces int
	}{{0, 5}, {2 * readersGrace, 3}, {2 * strayGrace, 2}} { // one is the reserve
		must(t, s.purgeDue(ctx, time.Now().Add(step.after)))
		if left, _, err := s.subjects(ctx, chunkStream, chunkPrefix+">"); len(left) != step.pieces || left[pieceSubject(kept.Chunks[0].ID, 0)] != 1 {
			t.Errorf("after %s there are %v (%v), want %d pieces", step.after, left, err, step.pieces)
		}
	}
}

// echo is a kind whose result is its own text.
type echo string

func (e echo) Plan(context.Context, jobs.Chunks, *jobs.Workers) (jobs.Plan, error) {
	return jobs.Plan{Run: func(context.Context, *jobs.Workers) (jobs.Outcome, error) {
		return jobs.Outcome{Result: []byte(e)}, nil
	}}, nil
}

func startReplica(t *testing.T, store *Store, kind jobs.Kind) *Replica {
	replica, err := Start(t.Context(), store, jobs.Config{
		Limits: jobs.Limits{Workers: 1, Memory: 1 << 20, WorkingMemory: 1 << 20, RunTime: time.Hour, Jobs: 9, JobsPerOwner: 9, RequestTime: time.Minute},
		Kinds:  map[string]jobs.Kind{"test": kind}, Log: zap.NewNop(),
	})
	must(t, err)
	t.Cleanup(replica.Close)
	return replica
}

func TestTakeoverFencesOffTheEarlierAttempt(t *testing.T) {
	open, ctx := newBroker(t, &server.Options{}), t.Context()
	late, store := open(), open()
	replica := startReplica(t, store, echo("second"))

	job := jobs.Job{ID: "plain", State: jobs.Queued, Attempt: 1, Submission: jobs.Submission{Kind: "test"}}
	cancelled, deadly := job, job
	cancelled.ID, deadly.ID, deadly.Crashes = "cancelled", "deadly", mostCrashes-1
	for want, held := range map[jobs.State]record{jobs.Succeeded: {Job: job}, jobs.Cancelled: {Job: cancelled, Cancelling: true}, jobs.Failed: {Job: deadly}} {
		held.Holder = "a replica with no lease"
		must(t, late.add(ctx, held))
		if got, err := replica.Get(ctx, "", held.ID, time.Minute); got.State != want || got.Attempt != 2 {
			t.Errorf("job %s is %s at attempt %d (%v)", held.ID, got.State, got.Attempt, err)
		}
	}

	// One job has ended, and the other's second attempt is still running.
	running := job
	running.ID, running.Attempt = "running", 2
	must(t, late.add(ctx, record{Job: running, Holder: "another"}))
	for _, id := range []string{running.ID, job.ID, "deleted"} {
		stale := job
		stale.ID, stale.State, stale.Chunks = id, jobs.Succeeded, jobs.Chunks{jobs.BytesChunk(jobs.RoleResult, []byte("first"))}
		if err := late.Put(ctx, stale); !errors.Is(err, jobs.ErrSuperseded) {
			t.Errorf("the first attempt's write of job %s got %v", id, err)
		}
	}
	job, err := late.Get(ctx, job.ID)
	must(t, err)
	if result, err := job.Chunks.Read(ctx, late, jobs.RoleResult); string(result) != "second" {
		t.Errorf("the result is %q, %v", result, err)
	}
}

func TestJobsCanBeDeletedFromAFullBroker(t *testing.T) {
	for name, limit := range map[string]func(*Store){
		"server": unlimit(t),
		"stream": func(*Store) {},
	} {
		s, ctx := newBroker(t, &server.Options{JetStreamMaxStore: 512 << 10, JetStreamMaxMemory: 1 << 20})(), t.Context()
		limit(s)
		first := jobWith("first", 100<<10)
		err := s.Put(ctx, first)
		for n := 0; err == nil; n++ {
			job := jobWith(fmt.Sprint(n), 10<<10)
			if name == "server" { // so that it is a record which passes the limit
				job.Chunks, job.Label = nil, strings.Repeat("x", 10<<10)
			}
			err = s.Put(ctx, job)
		}
		if _, lost := first.Chunks.Stored().Read(ctx, s, "a"); !errors.Is(err, jobs.ErrStorageFull) || lost != nil {
			t.Fatalf("at the %s's limit a job got %v, and reading the oldest %v", name, err, lost)
		}
		must(t, errors.Join(s.Delete(ctx, "first"), s.Delete(ctx, "0")))
		must(t, s.purgeDue(ctx, time.Now().Add(2*readersGrace)))
		must(t, s.Put(ctx, jobWith("later", 10<<10)))
	}
}

// bulky is a kind that runs until it is stopped, and then has a large result.
type bulky struct{}

func (bulky) Plan(context.Context, jobs.Chunks, *jobs.Workers) (jobs.Plan, error) {
	return jobs.Plan{Run: func(ctx context.Context, _ *jobs.Workers) (jobs.Outcome, error) {
		<-ctx.Done()
		return jobs.Outcome{Result: make([]byte, 1<<20)}, ctx.Err()
	}}, nil
}

func TestCancellingInAFullBroker(t *testing.T) {
	t.Parallel()
	s, ctx := newBroker(t, &server.Options{})(), t.Context()
	replica := startReplica(t, s, bulky{})
	job, err := replica.Submit(ctx, jobs.Submission{Kind: "test"}, 0)
	must(t, err)
	reaches := func(state jobs.State, results int) func() error {
		return func() error {
			got, err := replica.Get(ctx, "", job.ID, 0)
			if err == nil && (got.State != state || len(got.Chunks.WithRole(jobs.RoleResult)) != results) {
				err = fmt.Errorf("the job is %+v", got)
			}
			return err
		}
	}
	eventually(t, reaches(jobs.Running, 0))
	setLimit(t, s, chunkStream, 512<<10)
	if got, err := replica.Cancel(ctx, "", job.ID); err != nil || got.State != jobs.Cancelled || len(got.Warnings) != 1 {
		t.Fatalf("the job is %s, with %v (%v)", got.State, got.Warnings, err)
	}
	setLimit(t, s, chunkStream, 2<<20)
	eventually(t, reaches(jobs.Cancelled, 1))
}

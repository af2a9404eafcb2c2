package cluster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// Replica is a manager that answers for every job in its store, wherever that runs.
type Replica struct {
	*jobs.Manager
	store  *Store
	config jobs.Config
	ctx    context.Context // ends at Close
	stop   context.CancelFunc
	tasks  sync.WaitGroup
	wake   chan struct{}

	mu   sync.Mutex
	held map[string]*holding
	// assisting has the jobs of other replicas whose parts run here.
	assisting map[string]bool
}

const (
	statusPrefix = "chainmill.status."
	// statusTimeout is how long a holder has to tell of a job, before the record is shown instead.
	statusTimeout = time.Second
)

// Start starts a manager on the store, which must outlast it.
func Start(ctx context.Context, store *Store, config jobs.Config) (_ *Replica, err error) {
	r := &Replica{store: store, config: config, wake: make(chan struct{}, 1), held: map[string]*holding{}, assisting: map[string]bool{}}
	config.Store, config.Cluster = store, r
	if r.Manager, err = jobs.Start(ctx, config); err != nil {
		return nil, err
	}
	r.ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	_, statusErr := store.conn.Subscribe(statusPrefix+store.name, answering(r.tell))
	_, offerErr := store.conn.QueueSubscribe(offerSubject, "replicas", r.consider)
	if err := errors.Join(statusErr, offerErr); err != nil {
		r.Close()
		return nil, err
	}
	r.tasks.Go(r.dispatch)
	return r, nil
}

// Close stops the replica, and returns its jobs to the queue.
func (r *Replica) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.store.giveUp()
	r.Manager.Close()
	r.tasks.Wait()
}

// Ready returns why the replica accepts no jobs, or nil if it does.
func (r *Replica) Ready() error {
	if err := r.Manager.Ready(); err != nil {
		return err
	}
	return r.store.Ready()
}

// Depth counts the cluster's unfinished jobs, and those of them that no replica has taken.
func (r *Replica) Depth() (unfinished, waiting int) {
	queue := r.store.index.queue()
	return len(queue), len(slices.DeleteFunc(queue, func(job *record) bool { return job.Holder != "" }))
}

// Submit is as [jobs.Manager.Submit].
func (r *Replica) Submit(ctx context.Context, submission jobs.Submission, wait time.Duration) (jobs.Job, error) {
	if err := r.Ready(); err != nil {
		return jobs.Job{}, err
	}
	job, err := r.Manager.Submit(ctx, submission, 0)
	if err != nil {
		return job, err
	}
	// The job is accepted, whatever happens to the wait.
	if later, err := r.await(ctx, job.ID, wait); err == nil {
		return later, nil
	}
	return job, nil
}

// own returns the record of one of the owner's jobs.
func (r *Replica) own(ctx context.Context, owner, id string) (*record, error) {
	if err := r.store.current(ctx); err != nil {
		return nil, err
	}
	job, _ := r.store.index.get(id)
	if job == nil || job.Owner != owner || job.Expired() {
		return nil, jobs.ErrNotFound
	}
	return job, nil
}

// Get is as [jobs.Manager.Get].
func (r *Replica) Get(ctx context.Context, owner, id string, wait time.Duration) (jobs.Job, error) {
	job, err := r.own(ctx, owner, id)
	if err != nil {
		return jobs.Job{}, err
	} else if job.Unreadable {
		return job.Readable()
	}
	return r.await(ctx, id, wait)
}

func (r *Replica) await(ctx context.Context, id string, wait time.Duration) (jobs.Job, error) {
	ending, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	for _, changed := r.store.index.get(id); changed != nil && ending.Err() == nil; _, changed = r.store.index.get(id) {
		select {
		case <-changed:
		case <-ending.Done():
		}
	}
	return r.view(ctx, id)
}

// view returns a job with the progress that only its holder knows.
func (r *Replica) view(ctx context.Context, id string) (jobs.Job, error) {
	job, _ := r.store.index.get(id)
	if job == nil || job.Holder == "" || job.State.Final() {
		return found(job, nil)
	}
	if live := r.ask(ctx, job, false).Job; live != nil && !live.State.Final() {
		return *live, nil
	}
	_ = r.store.current(ctx) // it may just have ended; if that cannot be known, the older record will do
	job, _ = r.store.index.get(id)
	return found(job, nil)
}

type question struct {
	ID      string
	Preview bool
}

type status struct {
	Job     *jobs.Job
	Preview []byte
}

// ask returns what a job's holder says of it, which is nothing if that does not answer.
func (r *Replica) ask(ctx context.Context, job *record, preview bool) status {
	q := question{job.ID, preview}
	if job.Holder == r.store.name {
		return r.tell(q)
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	answer, _ := request[status](ctx, r.store.conn, statusPrefix+job.Holder, q)
	return answer
}

func (r *Replica) tell(q question) (answer status) {
	attempt, ok := r.running(q.ID)
	if !ok {
		return answer
	}
	answer.Job = new(attempt.Job())
	if q.Preview {
		var err error
		if answer.Preview, err = attempt.Preview(); err != nil {
			r.store.log.Error("making a preview", zap.String("job", q.ID), zap.Error(err))
		}
	}
	return answer
}

// Preview is as [jobs.Manager.Preview].
func (r *Replica) Preview(ctx context.Context, owner, id string) ([]byte, error) {
	job, err := r.own(ctx, owner, id)
	if err != nil || job.Holder == "" {
		return nil, err
	}
	return r.ask(ctx, job, true).Preview, nil
}

// List is as [jobs.Manager.List].
func (r *Replica) List(ctx context.Context, owner, cursor string, limit int) (page []jobs.Job, next string, err error) {
	if page, next, err = jobs.Page(ctx, r.store, owner, cursor, limit); err != nil {
		return nil, "", err
	}
	var views sync.WaitGroup
	for i, job := range page {
		if !job.State.Final() {
			views.Go(func() {
				if live, err := r.view(ctx, job.ID); err == nil {
					page[i] = live
				}
			})
		}
	}
	views.Wait()
	return slices.DeleteFunc(page, jobs.Job.Expired), next, nil
}

// Cancel is as [jobs.Manager.Cancel]. The request is stored, so it holds even if the holder has died.
func (r *Replica) Cancel(ctx context.Context, owner, id string) (jobs.Job, error) {
	job, err := r.own(ctx, owner, id)
	if err != nil || job.State == jobs.Cancelled {
		return found(job, err)
	}
	live, err := r.view(ctx, id)
	if err != nil || live.State == jobs.Cancelled {
		return live, err
	}
	err = jobs.NothingToCancel(live)
	if err != nil {
		return jobs.Job{}, err
	}
	err = r.amend(ctx, job, func(next *record) error {
		if next.Cancelling = true; next.Holder == "" {
			next.end(jobs.Cancelled, nil)
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnded) {
		return jobs.Job{}, err
	}
	ended, err := r.await(ctx, id, 2*r.store.lease+brokerTimeout)
	if err == nil && !ended.State.Final() {
		return jobs.Job{}, fault.New(fault.Unavailable, "the job has been told to stop, but its end is not stored yet; ask for it again shortly")
	}
	r.settle(ctx, id)
	return ended, err
}

// Delete is as [jobs.Manager.Delete].
func (r *Replica) Delete(ctx context.Context, owner, id string) error {
	_, err := r.own(ctx, owner, id)
	if err == nil {
		if err = r.store.Delete(context.WithoutCancel(ctx), id); err == nil {
			r.settle(ctx, id)
		}
	}
	return err
}

// settle waits until a job that is over has given up its place here, if it had one.
func (r *Replica) settle(ctx context.Context, id string) {
	if attempt, ok := r.running(id); ok {
		select {
		case <-attempt.Done():
		case <-attempt.Stalled():
		case <-ctx.Done():
		}
	}
}

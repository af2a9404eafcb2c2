package cluster

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// A job's holder lends the parts that it has not reached to idle replicas. Nothing of that is stored:
// the holder runs a part that does not come back, and a job that loses its holder starts again.
const (
	offerSubject = "chainmill.offer"
	lenderPrefix = "chainmill.lender."
	// offerInterval is also how long a batch runs before its first offer.
	offerInterval = 50 * time.Millisecond
	// recallTime is how long a job that is stopped waits for what its lent parts have so far.
	recallTime = time.Second
)

// offer goes to one replica, chosen by the broker.
type offer struct{ Job, Lender string }

// report is a borrower's call about a part, or, with Borrow, its request for one.
type report struct {
	Borrow bool
	Part   int
	Done   int64
	// Piece is the next of the outcome, and Last says that it is complete.
	Piece []byte
	Last  bool
	// GiveUp returns the part undone.
	GiveUp bool
}

type terms struct {
	// Lent is false if there is no part to borrow, or the one reported on is no longer wanted.
	Lent  bool
	Part  int
	Brief []byte
	// Recalled asks for what there is so far.
	Recalled bool
}

type loan struct {
	heard   time.Time
	done    int64
	outcome []byte
}

// lender lends from the end of a batch, while the job works from the start. It lends a part at most
// once, so a late borrower cannot be taken for another.
type lender struct {
	batch   jobs.Batch
	changed chan struct{}

	mu       sync.Mutex
	taken    []bool
	lendable int // the parts below this have not been lent
	returned bool
	recalled bool
	loans    map[int]*loan
}

// Share implements [jobs.Cluster].
func (r *Replica) Share(ctx context.Context, id string, batch jobs.Batch) error {
	l := &lender{batch: batch, changed: make(chan struct{}, 1), taken: make([]bool, batch.Size), lendable: batch.Size, loans: map[int]*loan{}}
	offering, stop := context.WithCancel(context.WithoutCancel(ctx))
	var offers sync.WaitGroup
	offers.Go(func() { r.advertise(offering, id, l) })
	defer func() {
		stop()
		offers.Wait()
		l.recall()
		l.expire(0)
	}()

	err := batch.Run(l.claim)
	for err == nil {
		returned, outstanding := l.poll()
		if returned {
			err = batch.Run(l.claim)
		} else if !outstanding {
			return nil
		} else {
			select {
			case <-l.changed:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
	}
	l.recall()
	for deadline := time.After(recallTime); ctx.Err() != nil; {
		if _, outstanding := l.poll(); !outstanding {
			break
		}
		select {
		case <-l.changed:
		case <-deadline:
			return err
		}
	}
	return err
}

// advertise offers parts while there are any, and takes back those whose borrowers fall silent.
func (r *Replica) advertise(ctx context.Context, id string, l *lender) {
	if !pause(ctx, offerInterval) {
		return
	}
	conn, subject := r.store.conn, lenderPrefix+uuid.NewString()
	body, _ := json.Marshal(offer{Job: id, Lender: subject}) // of two strings
	subscription, err := conn.Subscribe(subject, answering(l.answer))
	if err != nil {
		return // the job runs without help
	}
	defer func() { _ = subscription.Unsubscribe() }()
	for alive := true; alive; alive = pause(ctx, offerInterval) {
		l.expire(r.store.lease)
		l.mu.Lock()
		spare := l.spare()
		l.mu.Unlock()
		if spare {
			_ = conn.Publish(offerSubject, body) // another follows
		}
	}
}

func (l *lender) spare() bool { return !l.recalled && l.lendable > 0 && !l.taken[l.lendable-1] }

func (l *lender) claim(part int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	free := !l.taken[part]
	l.taken[part] = true
	return free
}

// poll reports whether parts have come back undone since the last call, and whether any are still out.
func (l *lender) poll() (returned, outstanding bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	returned, l.returned = l.returned, false
	return returned, len(l.loans) > 0
}

func (l *lender) recall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recalled = true
}

func (l *lender) expire(silence time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for part, loan := range l.loans {
		if time.Since(loan.heard) >= silence {
			l.end(part, false)
		}
	}
}

func (l *lender) end(part int, done bool) {
	if !done {
		l.batch.Advance(-l.loans[part].done)
		l.taken[part], l.returned = false, true
	}
	delete(l.loans, part)
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func (l *lender) answer(call report) terms {
	l.mu.Lock()
	defer l.mu.Unlock()
	if call.Borrow {
		return l.lend()
	}
	loan := l.loans[call.Part]
	if loan == nil {
		return terms{}
	}
	l.batch.Advance(call.Done - loan.done)
	loan.heard, loan.done, loan.outcome = time.Now(), call.Done, append(loan.outcome, call.Piece...)
	if call.GiveUp || call.Last {
		l.end(call.Part, call.Last && l.batch.Accept(call.Part, loan.outcome) == nil)
	}
	return terms{Lent: true, Part: call.Part, Recalled: l.recalled}
}

func (l *lender) lend() terms {
	if !l.spare() {
		return terms{}
	}
	part := l.lendable - 1
	brief, err := l.batch.Brief(part)
	if err != nil || len(brief) > pieceSize {
		l.lendable = 0
		return terms{}
	}
	l.lendable, l.taken[part], l.loans[part] = part, true, &loan{heard: time.Now()}
	return terms{Lent: true, Part: part, Brief: brief}
}

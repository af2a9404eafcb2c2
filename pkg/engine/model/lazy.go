package model

import (
	"time"

	"github.com/chainmill/chainmill/internal/stan/lower"
)

// lazyPrograms is one program in its forms for batches of each size. Each is compiled by the first
// goroutine to need it. A failure is not kept, as it may be that goroutine's own cancellation.
type lazyPrograms struct {
	turn    chan struct{}
	single  *lower.Program
	batched map[int]*lower.Program
}

func newLazyPrograms() *lazyPrograms { return &lazyPrograms{turn: make(chan struct{}, 1)} }

// get polls while it waits: the goroutine that is compiling may need the caller's worker to go on.
func (l *lazyPrograms) get(poll Poll, m *Model, batch int, compile func() (*lower.Program, error)) (*lower.Program, error) {
	for waiting := true; waiting; {
		select {
		case l.turn <- struct{}{}:
			waiting = false
		case <-time.After(time.Millisecond):
			if err := poll(); err != nil {
				return nil, err
			}
		}
	}
	defer func() { <-l.turn }()
	if program := l.batched[batch]; program != nil {
		return program, nil
	}
	defer m.timeCompiling(time.Now())
	if l.single == nil {
		program, err := compile()
		if err != nil {
			return nil, locate(err)
		}
		l.single, l.batched = program, map[int]*lower.Program{}
	}
	l.batched[batch] = l.single.Batched(batch)
	return l.batched[batch], nil
}

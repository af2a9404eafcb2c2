package model

import (
	"sync"
	"time"

	"github.com/chainmill/chainmill/internal/stan/lower"
)

type compiler = func() (*lower.Program, error)

// turn is a lock, with room for one.
type turn chan struct{}

// take polls while it waits: the goroutine that has the turn may need the caller's worker to go on.
func (t turn) take(poll Poll) error {
	for {
		select {
		case t <- struct{}{}:
			return nil
		case <-time.After(time.Millisecond):
			if err := poll(); err != nil {
				return err
			}
		}
	}
}

func (t turn) giveUp() { <-t }

// once returns what a key stands for in this model alone, and builds that unless it has been built.
func once[T any](m *Model, poll Poll, key any, build func() (*T, error)) (*T, error) {
	type lazy struct {
		turn
		built *T
	}
	entry, _ := m.programs.LoadOrStore(key, &lazy{turn: make(turn, 1)})
	l := entry.(*lazy)
	if err := l.take(poll); err != nil {
		return nil, err
	}
	defer l.giveUp()
	if l.built == nil {
		built, err := build()
		if err != nil {
			return nil, locate(err)
		}
		l.built = built
	}
	return l.built, nil
}

// lazyPrograms is one program in its forms for batches of each size. Each is compiled by the first
// goroutine to need it. A failure is not kept, as it may be that goroutine's own cancellation.
type lazyPrograms struct {
	turn
	single  *lower.Program
	batched map[int]*lower.Program
}

func lazyEntry(programs *sync.Map, key any) *lazyPrograms {
	entry, _ := programs.LoadOrStore(key, &lazyPrograms{turn: make(turn, 1)})
	return entry.(*lazyPrograms)
}

// lazily returns the program that a key stands for, in its form for batches of a size. It calls compile
// unless some model of the family has, so a program may hold the values of open data only through m.bound.
func (m *Model) lazily(poll Poll, key any, batch int, compile compiler) (*lower.Program, error) {
	return lazyEntry(&m.programs, key).get(poll, m.timeCompiling, batch, func() (*lower.Program, error) {
		shared, err := lazyEntry(&m.family.programs, key).get(poll, func(time.Time) {}, 1, compile)
		if err != nil {
			return nil, err
		}
		m.slowdowns.note(shared.Slowdown())
		return shared.For(m.bound), nil
	})
}

func (l *lazyPrograms) get(poll Poll, timed func(time.Time), batch int, compile compiler) (*lower.Program, error) {
	if err := l.take(poll); err != nil {
		return nil, err
	}
	defer l.giveUp()
	if program := l.batched[batch]; program != nil {
		return program, nil
	}
	defer timed(time.Now())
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

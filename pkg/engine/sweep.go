package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

// The states of a [Cell].
const (
	CellSucceeded = "succeeded"
	CellFailed    = "failed"
	CellCancelled = "cancelled"
)

// Cell is the outcome of one run of a sweep.
type Cell struct {
	// Values maps the pointers that were varied to this cell's values.
	Values map[string]json.RawMessage `json:"values"`
	// Replicate counts from 1.
	Replicate int       `json:"replicate"`
	Seed      uint64    `json:"seed"`
	State     string    `json:"state"`
	Result    *Result   `json:"result"`
	Warnings  []Warning `json:"warnings"`
	Error     *Error    `json:"error"`
}

// Sweep is a plan's cells. Each is a request of its own, with its own seed, so cells may run in any
// order or place.
type Sweep struct {
	*variations
	workers int
	costs   []cost // for each variation
}

// cost is what each replicate of a variation needs, or why it cannot run.
type cost struct {
	work                int64
	draws               float64
	memory, resultBytes float64
	fault               *Error
}

// Sweep returns the plan's cells, or nil if it is not a sweep.
func (p *Plan) Sweep() *Sweep {
	s, _ := p.study.(*Sweep)
	return s
}

// price prepares each variation once, to learn its cost, and keeps none of the plans.
func (s *Sweep) price(ctx context.Context, scheduler Scheduler) error {
	s.costs = make([]cost, s.count)
	if err := s.each(ctx, s.count, func(variation int) error {
		memory := &borrower{Scheduler: scheduler}
		defer memory.giveBack()
		plan, err := s.prepare(ctx, variation*s.replicates, &cellScheduler{Scheduler: memory, workers: s.workersPerCell()})
		if err == nil {
			s.costs[variation] = plan.cost()
		} else if !errors.As(err, &s.costs[variation].fault) {
			return err
		}
		return nil
	}); err != nil {
		return err
	}
	draws, valid := 0.0, false
	for _, c := range s.costs {
		if c.fault != nil && c.fault.TooLarge {
			return c.fault
		}
		draws, valid = draws+c.draws*float64(s.replicates), valid || c.fault == nil
	}
	if !valid {
		fault := *s.costs[0].fault
		fault.Message = "no cell of the sweep can run; in the first, " + fault.Message
		return &fault
	}
	if draws > diagnostics.MaxDraws {
		return tooLarge("/sweep", "the %d cells take %.3g draws together, and the limit is %d; use fewer cells, replicates, chains or draws", s.Cells(), draws, diagnostics.MaxDraws)
	}
	return nil
}

func (p *Plan) cost() cost {
	c := cost{work: p.Transitions(), draws: float64(p.request.Chains) * float64(p.request.Draws), memory: float64(p.Memory())}
	if until := p.request.Until; until != nil {
		c.draws = float64(p.request.Chains) * float64(until.MaxDraws)
	}
	if p.study == nil {
		c.resultBytes = bytesPerFigure * float64(14*len(p.kept.names)+16*p.request.Chains)
		return c
	}
	if c.resultBytes = p.study.resultBytes(); given(p.request.ABS) {
		c.draws = float64(c.work)
	}
	return c
}

// Cells is the number of runs.
func (s *Sweep) Cells() int { return s.count * s.replicates }

func (s *Sweep) workersPerCell() int { return (s.workers + s.Cells() - 1) / s.Cells() }

func (s *Sweep) work() int64 {
	total := 0.0
	for _, c := range s.costs {
		total += float64(c.work) * float64(s.replicates)
	}
	return int64(min(total, 1<<62))
}

func (s *Sweep) resultBytes() (total float64) {
	const perCell = 2048 // its values, timing and warnings
	for _, c := range s.costs {
		total += (c.resultBytes + perCell) * float64(s.replicates)
	}
	return total
}

func (s *Sweep) memory() float64 {
	largest := 0.0
	for _, c := range s.costs {
		largest = max(largest, c.memory)
	}
	// A cell has its own copy of the data, as text and as numbers.
	return s.resultBytes() + float64(min(s.workers, s.Cells()))*(largest+float64(4*s.size))
}

// each runs n tasks, as many at once as there are workers, until one fails. They take their own permits.
func (s *Sweep) each(ctx context.Context, n int, task func(i int) error) error {
	var (
		taken   atomic.Int64
		failure atomic.Pointer[error]
		group   sync.WaitGroup
	)
	for range min(n, s.workers) {
		group.Go(func() {
			for i := int(taken.Add(1)) - 1; i < n && failure.Load() == nil && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				if err := contain(func() error { return task(i) }); err != nil {
					failure.CompareAndSwap(nil, &err)
				}
			}
		})
	}
	group.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return ctx.Err()
}

func contain(task func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{value, debug.Stack()}
		}
	}()
	return task()
}

func (s *Sweep) prepare(ctx context.Context, cell int, scheduler Scheduler) (*Plan, error) {
	request, err := Compute(ctx, scheduler, func(model.Poll) (Request, error) { return s.Request(cell) })
	if err != nil {
		return nil, err
	}
	return Prepare(ctx, request, scheduler)
}

// Cell returns a cell that has not run.
func (s *Sweep) Cell(cell int) Cell {
	return Cell{Values: s.shown(cell / s.replicates), Replicate: cell%s.replicates + 1, Seed: s.seedOf(cell), State: CellCancelled, Warnings: []Warning{}}
}

// RunCell runs one cell, counted from 0. Its failure is part of the outcome, unless that is [ErrBusy].
func (s *Sweep) RunCell(ctx context.Context, cell int, scheduler Scheduler) (Cell, error) {
	outcome := s.Cell(cell)
	err := contain(func() error {
		if fault := s.costs[cell/s.replicates].fault; fault != nil {
			return fault
		}
		memory := &borrower{Scheduler: scheduler}
		defer memory.giveBack()
		plan, err := s.prepare(ctx, cell, memory)
		if err != nil {
			return err
		}
		out, err := plan.Run(ctx, scheduler)
		if err == nil {
			// A copy lets the draws go.
			outcome.State, outcome.Result, outcome.Warnings = CellSucceeded, new(out.Result), out.Warnings
		}
		return err
	})
	if errors.Is(err, ErrBusy) {
		return outcome, err
	} else if err != nil && ctx.Err() == nil {
		if outcome.State = CellFailed; !errors.As(err, &outcome.Error) {
			outcome.Error = &Error{Message: fmt.Sprint(err)}
		}
	}
	return outcome, nil
}

// runCounted runs a cell, and adds its work to the crew's progress.
func (s *Sweep) runCounted(c *crew, i int) (Cell, error) {
	scheduler := &cellScheduler{Scheduler: c.scheduler, workers: s.workersPerCell(), sweep: c, work: s.costs[i/s.replicates].work}
	cell, err := s.RunCell(c.ctx, i, scheduler)
	if cell.State != CellCancelled {
		scheduler.Progress(scheduler.work, 0)
	}
	return cell, err
}

func (s *Sweep) run(c *crew, out *Output) error {
	cells := make([]Cell, s.Cells())
	err := c.share(Batch{
		Size: len(cells),
		Run: func(claim func(int) bool) error {
			return s.each(c.ctx, len(cells), func(i int) (err error) {
				if claim(i) {
					cells[i], err = s.runCounted(c, i)
				}
				return err
			})
		},
		Brief:  func(int) ([]byte, error) { return nil, nil },
		Accept: func(i int, outcome []byte) error { return json.Unmarshal(outcome, &cells[i]) },
	})
	for i := range cells {
		if cells[i].State == "" {
			cells[i] = s.Cell(i)
		}
	}
	out.Result.Cells = cells
	out.Result.Converged, out.Warnings = JudgeCells(cells)
	return err
}

// JudgeCells reports whether every cell converged, and sums up their failures and warnings.
func JudgeCells(cells []Cell) (converged bool, warnings []Warning) {
	converged, warnings = true, []Warning{}
	var failed, warned, codes []string
	var fault *Error
	for i, cell := range cells {
		converged = converged && cell.Result != nil && cell.Result.Converged
		if cell.State == CellFailed {
			failed, fault = append(failed, strconv.Itoa(i+1)), cmp.Or(fault, cell.Error)
		}
		if len(cell.Warnings) > 0 {
			warned = append(warned, strconv.Itoa(i+1))
		}
		for _, w := range cell.Warnings {
			if !slices.Contains(codes, w.Code) {
				codes = append(codes, w.Code)
			}
		}
	}
	if fault != nil {
		warnings = append(warnings, warning("failed_cells", "%d of %d cells failed (%s); each has its error. The first: %v.", len(failed), len(cells), list(failed), fault))
	}
	if warned != nil {
		warnings = append(warnings, warning("cell_warnings", "%d of %d cells (%s) have warnings of their own: %s.", len(warned), len(cells), list(warned), list(codes)))
	}
	return converged, warnings
}

// cellScheduler gives a cell its share of a sweep's workers, and adds its progress to the sweep's.
type cellScheduler struct {
	Scheduler
	workers int
	sweep   *crew
	work    int64

	mu   sync.Mutex
	done int64
}

func (s *cellScheduler) Workers() int { return s.workers }

func (s *cellScheduler) Progress(done, _ int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if more := min(done, s.work) - s.done; more > 0 {
		s.done += more
		s.Scheduler.Progress(s.sweep.done.Add(more), s.sweep.total)
	}
}

package engine

import "time"

// pacer cuts a loop into blocks of about a millisecond. Between blocks it polls and reports
// progress, so the steps inside them pay for neither. The size of a block never changes a result.
type pacer struct {
	worker        *worker
	size, largest int
}

func newPacer(w *worker, largest int) *pacer { return &pacer{w, 1, largest} }

// loop runs n steps, each of some transitions, and adds the time that they take to clock.
func (p *pacer) loop(n, transitions int, clock *time.Duration, block func(steps int) error) error {
	for began := time.Now(); n > 0; {
		steps := min(n, p.size)
		if err := block(steps); err != nil {
			return err
		}
		now := time.Now()
		took := now.Sub(began)
		*clock, began, n = *clock+took, now, n-steps
		if took > 2*time.Millisecond {
			p.size = max(1, steps/2)
		} else if steps == p.size && took < time.Millisecond/4 {
			p.size = min(4*steps, p.largest)
		}
		p.worker.advance(steps*transitions, now)
		if n > 0 {
			if err := p.worker.poll(); err != nil {
				return err
			}
		}
	}
	return nil
}

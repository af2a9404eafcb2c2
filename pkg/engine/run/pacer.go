package run

import "time"

// Pacer cuts a loop into blocks of about a millisecond. Between blocks it polls and reports
// progress, so the steps inside them pay for neither. The size of a block never changes a result.
type Pacer struct{ size, largest int }

// NewPacer returns a pacer whose blocks have at most so many steps.
func NewPacer(largest int) *Pacer { return &Pacer{1, largest} }

// Loop runs n steps, each worth some work, and adds the time that they take to clock.
func (p *Pacer) Loop(w *Worker, n, work int, clock *time.Duration, block func(steps int) error) error {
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
		w.Advance(steps*work, now)
		if n > 0 {
			if err := w.Poll(); err != nil {
				return err
			}
		}
	}
	return nil
}

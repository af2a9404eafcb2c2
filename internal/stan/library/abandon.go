package library

import (
	"slices"
	"time"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// abandonable lets an evaluator stop waiting for gonum, which cannot be interrupted, unless a
// matrix of that size is soon done. The instance must have no state.
func abandonable(env *graph.Env, instance graph.Instance, size svd) graph.Instance {
	if size.rows*size.cols*min(size.rows, size.cols) < 100*100*100 {
		return instance
	}
	return aside{instance, env}
}

// aside runs an Instance on another goroutine, and on copies of its arguments.
type aside struct {
	instance graph.Instance
	env      *graph.Env
}

func (a aside) Forward(out, in []float64) error {
	in = slices.Clone(in)
	return a.await(out, func(out []float64) error { return a.instance.Forward(out, in) })
}

func (a aside) Backward(inAdjoint, outAdjoint, out, in []float64) {
	outAdjoint, out, in = slices.Clone(outAdjoint), slices.Clone(out), slices.Clone(in)
	_ = a.await(inAdjoint, func(inAdjoint []float64) error {
		a.instance.Backward(inAdjoint, outAdjoint, out, in)
		return nil
	})
}

func (a aside) await(dst []float64, compute func(dst []float64) error) error {
	var err error
	result, done := make([]float64, len(dst)), make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		err = compute(result)
	}()
	for tick := time.Tick(10 * time.Millisecond); !a.env.Interrupted(graph.PollWork); {
		select {
		case <-tick:
		case r := <-done:
			if r != nil {
				panic(r) // here, where the job's worker can catch it
			}
			copy(dst, result)
			return err
		}
	}
	return nil
}

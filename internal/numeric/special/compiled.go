package special

import (
	"math"
	"sync"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// Compiled makes a graph.Function of a long formula whose steps are fixed, such as a quadrature
// rule. It is compiled at its first use, so that an Adaptive formula can run it on the vector kernels.
func Compiled(name string, arity int, formula func(b *graph.Builder, args []graph.Real) graph.Real) *graph.Function {
	program := sync.OnceValue(func() *graph.Program {
		trace, args := graph.NewTrace(arity, math.MaxInt32), make([]graph.Real, arity)
		for i := range args {
			args[i] = trace.Input(i)
		}
		return trace.Compile(graph.Options{Outputs: []graph.Real{formula(&trace.Builder, args)}, Gradient: true})
	})
	workspaces := &sync.Pool{New: func() any { return program().NewWorkspace(nil) }}
	return &graph.Function{Name: name, Eval: func(args, partials []float64) float64 {
		w := workspaces.Get().(*graph.Workspace)
		defer workspaces.Put(w)
		if copy(w.In, args); !w.Run() {
			return math.NaN()
		}
		copy(partials, w.Gradient)
		return w.Out[0]
	}}
}

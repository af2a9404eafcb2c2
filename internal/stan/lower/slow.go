package lower

import (
	"errors"
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/interp"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// Slowdown says why the interpreter makes a program much slower than compiling would have.
type Slowdown struct {
	Cause Cause
	Pos   syntax.Pos // where tracing stopped
}

// Cause is a reason for interpreting.
type Cause uint8

// The causes.
const (
	NotSlow     Cause = iota
	OverMemory        // compiling needs more than Options.Memory
	OverSteps         // tracing takes more than Options.CompileSteps
	Untraceable       // the text needs a value that is not known until the program runs
)

// Slowdown tells whether much of the program is interpreted.
func (p *Program) Slowdown() Slowdown { return p.slowdown }

// whyNotTraced explains the error that ended a trace. A mistake or a rejection slows nothing, as the run
// ends with it.
func (m *Model) whyNotTraced(err error, machine *interp.Machine, trace *graph.Trace) Slowdown {
	located, ok := errors.AsType[*syntax.Error](err)
	switch {
	case !ok || interp.IsMistake(err) || interp.IsRejection(err):
		return Slowdown{}
	case machine.Steps() > m.options.CompileSteps:
		return Slowdown{OverSteps, located.Pos}
	case located.TooLarge || trace.Bytes() > m.options.Memory:
		return Slowdown{OverMemory, located.Pos}
	}
	return Slowdown{Untraceable, located.Pos}
}

// weigh sets the slowdown, by running the program once if some of its statements are interpreted. They
// matter if they take at least so many steps, and twice as long as the rest.
func (p *Program) weigh(poll func() error, fewest int) error {
	const stepCost = 20 // nominal nanoseconds
	c := &p.single
	if p.unrolled.graph != nil {
		c = &p.unrolled
	}
	p.slowdown = c.slowdown
	if c.graph == nil || c.slowdown.Cause != NotSlow || len(c.declined) == 0 {
		return nil
	}
	enough := max(fewest, int(2*c.graph.Cost()/stepCost))
	host := p.model.newHost(poll, enough)
	defer host.Close()
	host.Env.Rand = random.New(0, 0, random.Generated)
	w := c.graph.NewWorkspace(&host.Env)
	copy(w.In, p.model.somePoint(p.density.Natural))
	for i, cell := range p.model.varying() {
		w.In[p.inputs+i], _ = cell.Const()
	}
	finished := w.Run()
	switch work := host.Interpretation(); {
	case work.Steps >= enough:
		p.slowdown = Slowdown{Untraceable, work.Heaviest}
	case !finished && p.isDensity: // there is no telling
		p.slowdown = Slowdown{Untraceable, c.declined[0]}
	}
	return host.Stopped()
}

// somePoint returns increasing coordinates within the bounds, which most models accept.
func (m *Model) somePoint(natural bool) []float64 {
	x := make([]float64, 0, m.coordinates(natural))
	for _, v := range m.variables {
		if !natural && !v.integer() {
			x = append(x, slices.Repeat([]float64{0.1}, v.Free.Size)...)
			continue
		}
		for i := range v.Natural.Size {
			low := max(v.Lower[i], min(0, v.Upper[i]-1))
			high := min(v.Upper[i], low+1)
			inside := low + (high-low)*float64(i+1)/float64(v.Natural.Size+1)
			if v.integer() {
				inside = math.Ceil(inside)
			}
			x = append(x, inside)
		}
	}
	return x
}

func (v Variable) integer() bool { return v.Type.Kind == value.Int }

package graph

// Options says what Compile makes of a trace.
type Options struct {
	// Outputs are the values that the program computes.
	Outputs []Real
	// Gradient asks also for the derivative of the sum of the outputs with
	// respect to each input.
	Gradient bool
	// Disable names passes to leave out; see Passes.
	Disable []string
	// Portable runs the program on the pure-Go kernels.
	Portable bool
	// Poll, if set, is called now and then. It may block, or panic to stop.
	Poll func()
}

// Passes lists the optimisations that Options.Disable can name. "merge" and
// "collapse" are the two that collapse data.
func Passes() []string { return nil }

// Compile turns the trace into a program. The trace cannot be used afterwards.
func (t *Trace) Compile(o Options) *Program { panic("graph: Compile is on its way") }

// Program is a compiled trace. It is immutable, and shared by its Workspaces.
type Program struct{}

// Cost estimates the time of one run, in nanoseconds of a nominal machine.
func (p *Program) Cost() float64 { return 0 }

// WorkspaceBytes is the memory that each Workspace takes.
func (p *Program) WorkspaceBytes() int { return 0 }

// Workspace runs a Program on one goroutine, without allocating.
type Workspace struct {
	// In is where the caller puts the inputs. Run does not change it.
	In []float64
	// Out and Gradient hold the results after a Run that reported true.
	Out, Gradient []float64
}

// NewWorkspace returns the memory for running p.
func (p *Program) NewWorkspace(env *Env) *Workspace { return nil }

// Run computes the outputs, and reports whether all checks and Operations passed.
func (w *Workspace) Run() bool { return false }

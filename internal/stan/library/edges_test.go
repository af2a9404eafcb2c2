package library

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// edgeForm is an expression of testdata/edges/table.txt, whose header gives the format.
type edgeForm struct {
	text      string
	expr      syntax.Expr
	arguments []edgeArgument
	rows      []edgeRow
}

type edgeArgument struct {
	name           string
	integer, scale bool
}

type edgeRow struct {
	point   []float64
	element int
	value   precise
	slopes  []precise // by argument; unknown for an integer
}

// precise is a true number, with how far the last bits of the arguments move it. NaN is unknown.
type precise struct{ x, slack float64 }

var edgeForms = sync.OnceValue(func() (forms []*edgeForm) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/edges/table.txt")))) {
		switch line[0] {
		case '#':
		case '@':
			forms = append(forms, parseEdgeForm(line[2:]))
		default:
			forms[len(forms)-1].addRow(line)
		}
	}
	return forms
})

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func parseEdgeForm(line string) *edgeForm {
	text, names, _ := strings.Cut(line, " ; ")
	f := &edgeForm{text: text, expr: must(syntax.ParseExpression(&syntax.Source{Text: text}))}
	for name := range strings.FieldsSeq(names) {
		f.arguments = append(f.arguments,
			edgeArgument{strings.TrimRight(name, "#+"), strings.HasSuffix(name, "#"), strings.HasSuffix(name, "+")})
	}
	return f
}

func (f *edgeForm) addRow(line string) {
	parts := strings.Split(line, " : ")
	cells := strings.Fields(strings.ReplaceAll(parts[2], "?", "NaN"))
	next := func() (p precise) {
		x, slack, hasSlack := strings.Cut(cells[0], "~")
		p.x, cells = must(strconv.ParseFloat(x, 64)), cells[1:]
		if hasSlack {
			p.slack, _ = strconv.ParseFloat(slack, 64) // one that is out of range is infinite
		}
		return p
	}
	row := edgeRow{element: must(strconv.Atoi(parts[1])), value: next()}
	for i, text := range strings.Fields(parts[0]) {
		slope := precise{x: math.NaN()}
		if !f.arguments[i].integer {
			slope = next()
		}
		row.point, row.slopes = append(row.point, must(strconv.ParseFloat(text, 64))), append(row.slopes, slope)
	}
	f.rows = append(f.rows, row)
}

// build evaluates the form at a row. The arguments that vary come from inputs, and the rest are data.
func (f *edgeForm) build(e *evaluator, row edgeRow, varies []bool, inputs []graph.Real) (_ graph.Real, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = r.(error)
		}
	}()
	for i, a := range f.arguments {
		kind, x := value.Real, graph.Const(row.point[i])
		if a.integer {
			kind = value.Int
		} else if varies[i] {
			x = inputs[i]
		}
		e.named[a.name] = typed{e.Arena.Scalar(kind, x), kind.Type()}
	}
	result := e.eval(f.expr).Data
	return result[row.element%len(result)], nil
}

// The ways to run a form each give its value, and then its gradient.

func (f *edgeForm) onTape(row edgeRow, varies []bool) ([]float64, error) {
	tape := graph.NewTape()
	inputs := make([]graph.Real, len(row.point))
	for i, x := range row.point {
		inputs[i] = tape.Input(x)
	}
	result, err := f.build(newEvaluator(&tape.Builder, graph.Const), row, varies, inputs)
	if err != nil {
		return nil, err
	}
	out := make([]float64, 1+len(inputs))
	out[0], _ = tape.Value(result)
	tape.Gradient(out[1:], inputs, []graph.Real{result}, []float64{1})
	return out, nil
}

func (f *edgeForm) compiled(row edgeRow, varies []bool, hasty bool) ([]float64, error) {
	trace := graph.NewTrace(len(row.point), 1<<22)
	trace.Hasty = hasty
	inputs := make([]graph.Real, len(row.point))
	for i := range inputs {
		inputs[i] = trace.Input(i)
	}
	result, err := f.build(newEvaluator(&trace.Builder, graph.Const), row, varies, inputs)
	if errors.Is(err, ErrSymbolic) {
		return f.onTape(row, varies)
	} else if err != nil {
		return nil, err
	}
	w := trace.Compile(graph.Options{Outputs: []graph.Real{result}, Gradient: true}).NewWorkspace(&graph.Env{})
	copy(w.In, row.point)
	switch {
	case !w.Run():
		return nil, errors.New("a check failed")
	case w.LostDigits():
		return f.onTape(row, varies)
	}
	return slices.Concat(w.Out, w.Gradient), nil
}

var (
	logDensity = regexp.MustCompile(`^\w+_lp[dm]f\(`)
	logarithm  = regexp.MustCompile(`^(\w+_lcc?df\w*|lgamma|lchoose|log_mix|log_softmax|log_\w+_factorial)\(`)
	inverse    = regexp.MustCompile(`^\w*inverse\(`) // whose zeros come from elimination
)

// fault says what is wrong with a value and gradient, if anything.
func (f *edgeForm) fault(row edgeRow, varies []bool, got []float64, err error) string {
	// Each number is right to its own size, but a logarithm need only be right beside 1.
	const relative, underflow = 1e-6, 1e-305
	floor := underflow
	switch {
	case logDensity.MatchString(f.text):
		floor = 2e-7
	case logarithm.MatchString(f.text), inverse.MatchString(f.text):
		floor = 1e-9
	}
	right := func(got float64, want precise, floor float64) bool {
		return math.Abs(got-want.x) <= relative*math.Abs(want.x)+4*want.slack+floor+underflow
	}
	if err != nil || !graph.Finite.Contains(got[0]) {
		// The square of such an argument is out of range, and so the point may be lost, but not misjudged.
		extreme := func(x float64) bool { return x != 0 && math.Abs(math.Log10(math.Abs(x))) > 150 }
		if slices.ContainsFunc(row.point, extreme) {
			return ""
		}
		return fmt.Sprintf("no value (%v, %v), want %v", got, err, row.value.x)
	}
	if !right(got[0], row.value, floor) {
		return fmt.Sprintf("the value is %v, want %v", got[0], row.value.x)
	}
	for i, want := range row.slopes {
		slope, reach := got[1+i], max(1, math.Abs(row.point[i]))
		if f.arguments[i].scale && row.point[i] != 0 {
			reach = row.point[i]
		}
		switch {
		case !varies[i], math.IsNaN(want.x):
		case math.IsInf(want.x, 0) && !(math.Abs(slope) < 1e290):
		// An error is no error if, over the argument's reach, it would be lost in the value's rounding.
		case !right(slope, want, (floor+1e-13*math.Abs(row.value.x))/reach):
			return fmt.Sprintf("the slope in %s is %v, want %v (value %.3g)", f.arguments[i].name, slope, want.x, got[0])
		}
	}
	return ""
}

func TestEdges(t *testing.T) {
	for k, f := range edgeForms() {
		rng := rand.New(rand.NewPCG(14, uint64(k)))
		all, some := slices.Repeat([]bool{true}, len(f.arguments)), make([]bool, len(f.arguments))
		for _, row := range f.rows {
			for i := range some {
				some[i] = rng.IntN(3) > 0
			}
			way, varies := "on a tape", all
			got, err := f.onTape(row, varies)
			fault := f.fault(row, varies, got, err)
			for _, hasty := range []bool{false, true} {
				if fault != "" {
					break
				}
				if hasty {
					varies = some
				}
				way = fmt.Sprintf("compiled (varying %v)", varies)
				got, err = f.compiled(row, varies, hasty)
				fault = f.fault(row, varies, got, err)
			}
			if fault != "" {
				t.Errorf("%s at %v [%d] %s: %s", f.text, row.point, row.element, way, fault)
			}
		}
	}
}

func TestEveryFunctionHasEdges(t *testing.T) {
	covered := map[string]bool{}
	for _, f := range edgeForms() {
		if len(f.rows) < 2 {
			t.Errorf("%s has %d rows", f.text, len(f.rows))
		}
		// Only the outermost call counts, or the next if the outermost just makes its signs unique.
		for _, name := range regexp.MustCompile(`^(?:(square|diagonal)\()?(\w+)\(`).FindStringSubmatch(f.text) {
			covered[name] = true
		}
	}
	// A function has a derivative if it takes a real, and gives one that is not drawn at random.
	differentiable := regexp.MustCompile(`(real|vector|matrix|T).*=> .*(real|vector|matrix|T)`)
	for name, fn := range registry {
		exempt := isOperator(name) || strings.HasSuffix(name, "_rng") ||
			!slices.ContainsFunc(fn.signatures(), differentiable.MatchString)
		if !exempt && !covered[strings.Replace(name, "_jacobian", "_constrain", 1)] {
			t.Errorf("%s has no rows in testdata/edges/table.txt", name)
		}
	}
}

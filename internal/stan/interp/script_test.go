package interp_test

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/lower"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// TestScripts runs the programs in testdata, both compiled and interpreted. Each begins at a line
// "// --- its name", has the one parameter x, and says in comments what it should do:
//
//	// want: 1 2 3     at x = 2, the variable declared on this line has these elements, first index fastest
//	// at: 0.5 -1 3    at x = 0.5, the log density is -1 and its derivative, if given, is 3
//	// rejects: text   x = 2 is rejected on this line, with this in the message
//	// fails: text     the same, for an error that ends the sampling or keeps it from starting
//	// prints: text    the log density at x = 2 prints this line
//	// within: 1e-8    the relative tolerance, if not 1e-12
//	// steps: 1000     the limit on steps, if not the default
func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.stan")
	if len(files) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, file := range files {
		for _, s := range readScripts(t, file) {
			name := strings.TrimSuffix(filepath.Base(file), ".stan") + "/" + s.name
			t.Run(name+"/compiled", func(t *testing.T) { s.run(t, false) })
			t.Run(name+"/interpreted", func(t *testing.T) { s.run(t, true) })
		}
	}
}

type script struct {
	file, name, text string
	tolerance        float64
	steps            int
	expectations     []expectation
}

type expectation struct {
	line       int
	kind, text string
}

var directive = regexp.MustCompile(`// (want|at|rejects|fails|prints|within|steps): *(.*)`)

func readScripts(t *testing.T, file string) (scripts []*script) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	s := new(script)
	for i, line := range strings.Split(string(text), "\n") {
		if name, ok := strings.CutPrefix(line, "// --- "); ok {
			// Blank lines give the program the file's line numbers.
			s = &script{file: file, name: name, text: strings.Repeat("\n", i), tolerance: 1e-12}
			scripts = append(scripts, s)
		}
		s.text += line + "\n"
		switch match := directive.FindStringSubmatch(line); {
		case match == nil:
		case match[1] == "within":
			s.tolerance = numbers(t, match[2])[0]
		case match[1] == "steps":
			s.steps = int(numbers(t, match[2])[0])
		default:
			s.expectations = append(s.expectations, expectation{i + 1, match[1], strings.TrimSpace(match[2])})
		}
	}
	return scripts
}

func numbers(t *testing.T, text string) (xs []float64) {
	for field := range strings.FieldsSeq(text) {
		x, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(err)
		}
		xs = append(xs, x)
	}
	return xs
}

func (s *script) run(t *testing.T, interpret bool) {
	if len(s.expectations) == 0 {
		t.Fatal("the script expects nothing")
	}
	model, bindErr := bind(s.text, lower.Options{Interpret: interpret, Steps: s.steps, Memory: 64 << 20})
	for _, e := range s.expectations {
		var got any
		var ok bool
		switch {
		case bindErr != nil:
			got, ok = bindErr, e.kind == "fails" && e.describes(bindErr)
		case e.kind == "want":
			elements := variableOn(t, model, e.line)
			got, ok = elements, slices.EqualFunc(elements, numbers(t, e.text), s.near)
		case e.kind == "at":
			want := numbers(t, e.text)
			result, err := logDensity(t, model, want[0])
			got, ok = result, err == nil && slices.EqualFunc(result[:len(want)-1], want[1:], s.near)
		case e.kind == "prints":
			_, err := logDensity(t, model, 2)
			got, ok = model.Printed(), err == nil && slices.Contains(strings.Split(model.Printed(), "\n"), e.text)
		default:
			result, fatal := logDensity(t, model, 2)
			why := model.Explain(never, withGradient, []float64{2})
			got, ok = why, math.IsInf(result[0], -1) && (fatal != nil) == (e.kind == "fails") && e.describes(why)
		}
		if !ok {
			t.Errorf("%s:%d: %s: %s\ngot %v", s.file, e.line, e.kind, e.text, got)
		}
	}
}

// near holds each number to its own size. Zero has none, so there the tolerance is absolute.
func (s *script) near(got, want float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return cmp.Compare(got, want) == 0
	}
	return math.Abs(got-want) <= s.tolerance*cmp.Or(math.Abs(want), 1)
}

func (e expectation) describes(err error) bool {
	located, ok := errors.AsType[*syntax.Error](err)
	return ok && located.Line() == e.line && strings.Contains(located.Message, e.text)
}

func never() error { return nil }

var withGradient = lower.Density{Jacobian: true, Gradient: true}

func bind(text string, options lower.Options) (*lower.Model, error) {
	tree, err := syntax.ParseProgram(&syntax.Source{Text: text})
	if err != nil {
		return nil, err
	}
	program, err := check.Check(tree, check.Options{})
	if err != nil {
		return nil, err
	}
	return lower.Bind(never, program, nil, options)
}

// logDensity returns the log density and its derivative, and any error that is worse than a rejection.
func logDensity(t *testing.T, model *lower.Model, x float64) ([]float64, error) {
	program, err := model.Density(never, withGradient)
	if err != nil {
		t.Fatal(err)
	}
	runner, result := program.NewRunner(never), make([]float64, 2)
	result[0] = runner.LogDensity([]float64{x}, result[1:])
	return result, runner.Err()
}

// variableOn returns the elements, at x = 2, of the variable that is declared on a line.
func variableOn(t *testing.T, model *lower.Model, line int) []float64 {
	i := slices.IndexFunc(model.Variables(), func(v lower.Variable) bool { return v.Line() == line })
	if i < 0 {
		t.Fatalf("line %d declares no variable", line)
	}
	v := model.Variables()[i]
	program, err := model.Output(never, false, []*check.Variable{v.Variable})
	if err != nil {
		t.Fatal(err)
	}
	writer, elements := program.NewWriter(never), make([]float64, size(v.Shape))
	if !writer.Write([]float64{2}, random.New(1, 0, random.Generated), elements) {
		t.Fatal(cmp.Or(writer.Err(), writer.FirstFailure()))
	}
	return elements
}

func size(shape value.Value) (n int) {
	if shape.Kind != value.Tuple {
		return value.Count(shape.Dims)
	}
	for _, part := range shape.Parts {
		n += size(part)
	}
	return n
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/syntax"
)

// study is a run whose result is not a posterior: per-step summaries, a simulated experiment, or a
// sweep. It cannot be continued.
type study interface {
	// work is the total of its progress.
	work() int64
	// memory estimates the peak bytes, and resultBytes the part of those that its Result takes.
	memory() float64
	resultBytes() float64
	// run fills out, with what it has so far even when it fails.
	run(c *crew, out *Output) error
}

// bytesPerFigure is the memory of a number of a result, with its JSON and a copy of that.
const bytesPerFigure = 56

func (p *Plan) runStudy(ctx context.Context, scheduler Scheduler) (*Output, error) {
	began := time.Now()
	c := newCrew(ctx, scheduler)
	c.total = p.study.work()
	out := &Output{Result: Result{Summary: []diagnostics.Summary{}, Chains: []Chain{}}, Warnings: []Warning{}, Draws: map[Kind]Draws{}}
	out.Added = out.Draws
	err := p.study.run(c, out)
	if err != nil {
		if ctx.Err() == nil {
			return nil, exported(err)
		}
		err = ctx.Err()
		out.Warnings = append(out.Warnings, warning("incomplete", "The run was stopped early, and holds what had been computed by then."))
	}
	timing := &out.Result.Timing
	timing.WarmupSeconds, timing.SamplingSeconds = c.timing()
	timing.CompileSeconds, timing.TotalSeconds = p.prepared.Seconds(), (p.prepared + time.Since(began)).Seconds()
	return out, err
}

func tooLarge(pointer, format string, args ...any) error {
	return &Error{Pointer: pointer, TooLarge: true, Message: fmt.Sprintf(format, args...)}
}

// Compute runs one task under a permit. A fault in its inputs becomes an [*Error], and a panic a [*PanicError].
func Compute[T any](ctx context.Context, scheduler Scheduler, task func(model.Poll) (T, error)) (result T, err error) {
	err = newCrew(ctx, scheduler).one(func(w *worker) (err error) {
		result, err = task(w.poll)
		return err
	})
	return result, exported(err)
}

// wholeFrom reads integers however they are spelled, as R writes 1e+05 and Python 10.0.
func wholeFrom(least float64) jsonv2.Options {
	return jsonv2.WithUnmarshalers(jsonv2.UnmarshalFunc(func(text []byte, n *int) error {
		x, err := strconv.ParseFloat(string(text), 64)
		if err != nil || x != math.Trunc(x) || x < least || x > 1<<53 {
			return &model.Error{Message: fmt.Sprintf("expected a whole number from %v, but found %.40s", least, text)}
		}
		*n = int(x)
		return nil
	}))
}

var fromZero, fromOne = wholeFrom(0), wholeFrom(1)

// Decode reads the JSON at a pointer of a request. An unknown field or a wrong type is an [*Error].
func Decode(text []byte, pointer string, into any) error {
	return decode(text, pointer, into, fromZero)
}

func decode(text []byte, pointer string, into any, integers jsonv2.Options) error {
	err := jsonv2.Unmarshal(text, into, jsonv2.RejectUnknownMembers(true), integers)
	finding, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok {
		if err != nil {
			return refuse(pointer, "this cannot be read as JSON: %v", err)
		}
		return nil
	}
	pointer += string(finding.JSONPointer)
	name := jsontext.Pointer(pointer).LastToken()
	if inner, ok := errors.AsType[*model.Error](finding.Err); ok {
		return refuse(pointer+inner.Pointer, "%.100s: %s", name, inner.Message)
	}
	if errors.Is(err, jsonv2.ErrUnknownName) {
		known := fieldNames(finding.GoType)
		hint := syntax.DidYouMean(name, known)
		if hint == "" {
			hint = "choose from " + strings.Join(known, ", ")
		}
		return refuse(pointer, "unknown field %.100q; %s", name, hint)
	}
	wanted := map[reflect.Kind]string{
		reflect.Float64: "a finite number", reflect.Uint64: "a whole number from 0", reflect.Bool: "true or false", reflect.String: "a string", reflect.Slice: "a list",
	}[finding.GoType.Kind()]
	return refuse(pointer, "%.100s must be %s", name, cmp.Or(wanted, "an object"))
}

func fieldNames(object reflect.Type) (names []string) {
	for field := range object.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

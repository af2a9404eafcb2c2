package model

import (
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/lower"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/data"
)

// Model is a model with its data. It is safe for concurrent use. Each program that it needs is
// compiled once, when first used.
type Model struct {
	source  *source
	data    *data.Set
	program *check.Program
	bound   *lower.Model
	limits  Limits
	options lower.Options

	parameters  []lower.Variable
	coordinates [2]func() []Coordinate // by scale
	programs    sync.Map               // a key of lazily to *lazyPrograms
	family      *family
	slowdowns   slowdowns
	compileTime atomic.Int64
}

// Compile is Parse and then Bind, for data that is a JSON object, or empty.
func Compile(poll Poll, spec Spec, text json.RawMessage, options Options) (*Model, error) {
	set, err := ParseData(text)
	if err != nil {
		return nil, err
	}
	return CompileSet(poll, spec, set, options)
}

// ParseData reads a request's data.
func ParseData(text json.RawMessage) (*data.Set, error) {
	set, err := data.Parse(text)
	return set, locate(err)
}

// CompileSet is Parse and then Bind.
func CompileSet(poll Poll, spec Spec, set *data.Set, options Options) (*Model, error) {
	start := time.Now()
	program, err := Parse(poll, spec, options.Derived, options.Limits)
	if err != nil {
		return nil, err
	}
	parsing := time.Since(start)
	m, err := program.Bind(poll, set, options)
	if err != nil {
		return nil, err
	}
	m.compileTime.Add(int64(parsing))
	return m, nil
}

// bind gives the source its data, and checks it if that had to wait for the data.
func (m *Model) bind(poll Poll) (err error) {
	if m.program == nil {
		m.program, err = m.source.check(m.data, m.limits.checking(poll))
		if err != nil {
			return err
		}
	}
	if m.bound, err = lower.Bind(poll, m.program, m.data.Read, m.options); err != nil {
		return err
	}
	m.listParameters()
	m.leaveOpen()
	return nil
}

func (m *Model) listParameters() {
	m.parameters = nil
	for _, v := range m.bound.Variables() {
		if v.Block == syntax.Parameters {
			m.parameters = append(m.parameters, v)
		}
	}
	for _, scale := range []Scale{Unconstrained, Natural} {
		m.coordinates[scale] = sync.OnceValue(func() []Coordinate { return m.listCoordinates(scale) })
	}
}

func (m *Model) timeCompiling(start time.Time) { m.compileTime.Add(int64(time.Since(start))) }

// CompileTime is the time spent compiling so far.
func (m *Model) CompileTime() time.Duration { return time.Duration(m.compileTime.Load()) }

// Printed returns what the program has printed so far, up to the limit.
func (m *Model) Printed() string { return m.bound.Printed() }

// Data returns the data that the model was bound to.
func (m *Model) Data() *data.Set { return m.data }

// Named returns the model's named distribution or mixture, or nil if it has another form.
func (m *Model) Named() *Named { return m.source.named }

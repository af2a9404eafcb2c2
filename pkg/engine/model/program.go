package model

import (
	"time"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/pkg/engine/data"
)

// Program is a model without its data. It binds to any data, any number of times, and is safe for
// concurrent use.
type Program struct {
	source  *source
	checked *check.Program // nil for an inline model, whose types follow from its data
}

// Parse reads a model and its derived expressions, and checks as much as it can without data.
func Parse(poll Poll, spec Spec, derived map[string]string, limits Limits) (*Program, error) {
	if err := limits.admitText("/model", spec, derived); err != nil {
		return nil, err
	}
	s, err := read(spec)
	if err == nil {
		err = s.addDerived(derived)
	}
	p := &Program{source: s}
	if err == nil && !s.inline {
		p.checked, err = s.check(new(data.Set), limits.checking(poll))
	}
	if err != nil {
		return nil, locate(err)
	}
	return p, nil
}

// Bind reads and checks the data, which may be nil, and runs the transformed data. The program's
// derived expressions are those that it was parsed with, whatever the options say.
func (p *Program) Bind(poll Poll, set *data.Set, options Options) (*Model, error) {
	if set == nil {
		set = new(data.Set)
	}
	m := &Model{source: p.source, program: p.checked, data: set, limits: options.Limits}
	m.options = m.limits.lowering()
	m.options.Seed, m.options.Disable = options.Seed, options.Disable
	defer m.timeCompiling(time.Now())
	if options.Open != nil {
		var moved bool
		m.source, moved = p.source.opened(options.Open)
		if moved {
			m.program = nil
		}
	}
	if err := m.bind(poll); err != nil {
		return nil, locate(err)
	}
	return m, nil
}

package run

import (
	"sync"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// The bounds of a [Preview], which is thus small whatever the run.
const (
	previewVariables = 6
	previewChains    = 8
	previewDraws     = 400
)

// Preview is a thinned view of the first variables and chains of a run in progress.
type Preview struct {
	// First is the number, from 1, of each chain's first value. Each later value is Thin draws on.
	First  int     `json:"first"`
	Thin   int     `json:"thin"`
	Traces []Trace `json:"traces"`
}

// Trace holds a variable's values by chain.
type Trace struct {
	Variable string               `json:"variable"`
	Chains   [][]diagnostics.Stat `json:"chains"`
}

// Monitor lets other goroutines look at a run's draws as they come. The run only says how far it has
// got, and a recorded draw never changes, so all copying is left to whoever looks. The zero value is ready.
type Monitor struct {
	// Sampled, if set, gets [Output.Added] before it is summarised, provided that it is final by then.
	Sampled func(added map[Kind]Draws)

	mu        sync.Mutex
	variables []string
	earlier   int // draws of the run that this one continues
	// chains holds one piece for each time that the run was extended.
	chains [][]Rows
}

// Begin says what the run will draw, and how many draws the one that it continues has.
func (m *Monitor) Begin(variables []string, chains, earlier int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.variables, m.earlier = variables[:min(len(variables), previewVariables)], earlier
	m.chains = make([][]Rows, min(chains, previewChains))
}

// Publish makes a chain's recorded draws visible.
func (m *Monitor) Publish(chain int, draws *Rows) {
	if chain >= len(m.chains) || draws.Len() == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	pieces := m.chains[chain]
	if last := len(pieces) - 1; last >= 0 && &pieces[last].values[0] == &draws.values[0] {
		pieces = pieces[:last]
	}
	m.chains[chain] = append(pieces, *draws)
}

// Preview returns the draws so far, or nil if there are none. Thin is a power of two, so that a
// plot keeps its shape from one preview to the next.
func (m *Monitor) Preview() *Preview {
	m.mu.Lock()
	defer m.mu.Unlock()
	longest := 0
	for _, pieces := range m.chains {
		length := 0
		for _, piece := range pieces {
			length += piece.length
		}
		longest = max(longest, length)
	}
	if longest == 0 {
		return nil
	}
	p := &Preview{First: m.earlier + 1, Thin: 1}
	for longest > p.Thin*previewDraws {
		p.Thin *= 2
	}
	for variable, name := range m.variables {
		trace := Trace{Variable: name}
		for _, pieces := range m.chains {
			trace.Chains = append(trace.Chains, thinned(pieces, variable, p.Thin))
		}
		p.Traces = append(p.Traces, trace)
	}
	return p
}

func thinned(pieces []Rows, variable, thin int) []diagnostics.Stat {
	values, next := []diagnostics.Stat{}, 0
	for _, piece := range pieces {
		for ; next < piece.length; next += thin {
			values = append(values, diagnostics.Stat(piece.Column(variable)[next]))
		}
		next -= piece.length
	}
	return values
}

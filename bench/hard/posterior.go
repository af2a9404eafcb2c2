package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

// mostErrors is how many Monte Carlo errors a right estimate may be from the truth.
const mostErrors = 4.5

// A posterior is NAME.json, with its program in NAME.stan unless it has a model of its own.
type posterior struct {
	Model model.Spec      `json:"model"`
	Data  json.RawMessage `json:"data"`
	// Events maps expressions to their exact probabilities.
	Events map[string]float64 `json:"events"`
	// LogDensity is, up to a constant, what the source of those probabilities has at Points.
	Points     []json.RawMessage `json:"points"`
	LogDensity []float64         `json:"log_density"`

	name string
}

func load(folder string, only *regexp.Regexp) ([]posterior, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var posteriors []posterior
	for _, file := range files {
		name, isJSON := strings.CutSuffix(file.Name(), ".json")
		if !isJSON || !only.MatchString(name) {
			continue
		}
		p, err := read(folder, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		posteriors = append(posteriors, p)
	}
	if len(posteriors) == 0 {
		return nil, fmt.Errorf("no posterior in %s matches %q", folder, only)
	}
	return posteriors, nil
}

func read(folder, name string) (posterior, error) {
	p := posterior{name: name}
	text, err := os.ReadFile(filepath.Join(folder, name+".json"))
	if err != nil {
		return p, err
	}
	if err := json.Unmarshal(text, &p); err != nil {
		return p, err
	}
	if len(p.Events) == 0 {
		return p, fmt.Errorf("%s.json has no events", name)
	}
	if p.Model.Parameters != nil {
		return p, nil
	}
	program, err := os.ReadFile(filepath.Join(folder, name+".stan"))
	p.Model.Stan = string(program)
	return p, err
}

// derived names the events event_1, event_2 and so on.
func (p posterior) derived() map[string]string {
	derived := map[string]string{}
	for i, event := range slices.Sorted(maps.Keys(p.Events)) {
		derived[fmt.Sprint("event_", i+1)] = event
	}
	return derived
}

type estimate struct {
	event              string
	value, truth, mcse float64
}

func (e estimate) errors() float64 { return (e.value - e.truth) / e.mcse }

// estimates returns those of the events that the result has.
func (p posterior) estimates(result engine.Result) []estimate {
	draws := 0
	for _, chain := range result.Chains {
		draws += chain.Draws
	}
	if draws == 0 {
		return nil
	}
	derived := p.derived()
	var estimates []estimate
	for _, summary := range result.Summary {
		event, isEvent := derived[summary.Variable]
		if !isEvent {
			continue
		}
		truth := p.Events[event]
		mcse := math.Sqrt(truth * (1 - truth) / float64(draws))
		// An event that never happened has no reported error, and NaN fails this comparison.
		if float64(summary.MCSEMean) > mcse {
			mcse = float64(summary.MCSEMean)
		}
		estimates = append(estimates, estimate{event, float64(summary.Mean), truth, mcse})
	}
	return estimates
}

type verdict string

const (
	right        verdict = "right"
	wrong        verdict = "wrong"
	notConverged verdict = "not converged"
)

func (p posterior) judge(result engine.Result) verdict {
	if !result.Converged {
		return notConverged
	}
	near := 0
	for _, e := range p.estimates(result) {
		if math.Abs(e.errors()) <= mostErrors {
			near++
		}
	}
	if near < len(p.Events) {
		return wrong
	}
	return right
}

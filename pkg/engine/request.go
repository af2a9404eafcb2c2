package engine

import (
	"encoding/json"

	"github.com/chainmill/chainmill/pkg/engine/model"
)

// Request says what to sample and how. Only Model, or ABS, is required; zero values mean defaults.
type Request struct {
	Model model.Spec `json:"model,omitzero"`
	// Data maps names to numbers and nested arrays, as in Stan's JSON data format.
	Data json.RawMessage `json:"data,omitempty"`
	// Sampler is {"name": ..., settings}.
	Sampler json.RawMessage `json:"sampler,omitempty"`
	// Chains is the number of independent runs.
	Chains int `json:"chains,omitempty"`
	// Warmup is the number of transitions discarded from each chain.
	Warmup *int `json:"warmup,omitempty"`
	// Draws is the number of draws kept from each chain.
	Draws int `json:"draws,omitempty"`
	// Thin is the number of transitions per kept draw.
	Thin int     `json:"thin,omitempty"`
	Seed *uint64 `json:"seed,omitempty"`
	// Start is an object of parameter values, or a list of such objects, one per chain.
	Start json.RawMessage `json:"start,omitempty"`
	Keep  Keep            `json:"keep,omitzero"`
	// Derived maps names to expressions that are computed for each draw and summarised.
	Derived map[string]string `json:"derived,omitempty"`
	Until   *Until            `json:"until,omitempty"`
	PerStep *PerStep          `json:"per_step,omitempty"`
	// Sweep is {"grid": {pointer: [values]}} or {"list": [{pointer: value}]}, with "replicates".
	Sweep json.RawMessage `json:"sweep,omitempty"`
	// ABS is the JSON of a cognition.ABS. A Model is then its hypothesis distribution.
	ABS json.RawMessage `json:"abs,omitempty"`
	// DisablePasses names optimisations of the compiler to leave out, to measure or test them.
	DisablePasses []string `json:"-"`
}

// Keep chooses what a run records.
type Keep struct {
	// Variables are the names to keep, whole ("theta") or by element ("theta[2]"); all if empty.
	Variables []string `json:"variables,omitempty"`
	// Start makes the start the first draw. There is then no warm-up.
	Start bool `json:"start,omitempty"`
	// Warmup records [KindWarmup].
	Warmup bool `json:"warmup,omitempty"`
	// Proposals records [KindProposals].
	Proposals bool `json:"proposals,omitempty"`
	// Momenta records [KindMomenta].
	Momenta bool `json:"momenta,omitempty"`
	// HotChains records [KindHotChains].
	HotChains bool `json:"hot_chains,omitempty"`
	// Swaps records [KindSwaps].
	Swaps bool `json:"swaps,omitempty"`
}

// Until doubles a run until every variable reaches ESS and RHat, or each chain has MaxDraws.
type Until struct {
	ESS      float64 `json:"ess,omitempty"`
	RHat     float64 `json:"rhat,omitempty"`
	MaxDraws int     `json:"max_draws,omitempty"`
}

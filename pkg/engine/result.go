package engine

import (
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// Output is all that a run produces.
type Output struct {
	Result   Result
	Warnings []Warning
	// Draws holds each kind of draws that the run recorded.
	Draws map[Kind]Draws
	// Added is the part of Draws that this run computed: all of it, unless it continued another.
	Added map[Kind]Draws
	// State lets [Plan.Continue] extend the run. It is nil if the run cannot be continued.
	State []byte
}

// Result is the summary of a run.
type Result struct {
	// Converged means R-hat at most 1.01, bulk and tail ESS of at least 400 and no divergences.
	Converged bool                  `json:"converged"`
	Summary   []diagnostics.Summary `json:"summary"`
	Chains    []Chain               `json:"chains"`
	Rejection *Rejection            `json:"rejection,omitempty"`
	Optimum   *Optimum              `json:"optimum,omitempty"`
	// PerStep has each variable's steps, and AllChains then pools the totals in place of Chains.
	PerStep   map[string]Steps `json:"per_step,omitempty"`
	AllChains *Chain           `json:"all_chains,omitempty"`
	Cells     []Cell           `json:"cells,omitempty"`
	ABS       *Experiment      `json:"abs,omitempty"`
	// FromTable is for whoever made the data from a table to fill in.
	model.FromTable
	// Printed is the output of the program's print statements, cut short if there is much.
	Printed string `json:"printed,omitempty"`
	Timing  Timing `json:"timing"`
}

// Chain holds one chain's totals. Only GradientEvaluations counts warm-up.
type Chain struct {
	Draws               int              `json:"draws"`
	AcceptanceRate      diagnostics.Stat `json:"acceptance_rate"`
	Divergences         int64            `json:"divergences"`
	GradientEvaluations int64            `json:"gradient_evaluations"`
	// MaxDepthHits counts the trajectories that the depth limit cut short.
	MaxDepthHits int64 `json:"max_depth_hits,omitempty"`
	sampler.Report
}

// Rejection reports on rejection sampling.
type Rejection struct {
	Proposals     int64            `json:"proposals"`
	RejectedShare diagnostics.Stat `json:"rejected_share"`
	// LogBound bounds the log of target over proposal.
	LogBound      diagnostics.Stat `json:"log_bound"`
	LogEvidence   diagnostics.Stat `json:"log_evidence"`
	LogEvidenceSE diagnostics.Stat `json:"log_evidence_se"`
}

// Optimum is the best point that an optimisation found.
type Optimum struct {
	// Values maps each kept variable to its value there.
	Values map[string]diagnostics.Stat `json:"values"`
	// LogDensity is the maximised log likelihood or log posterior, with no Jacobian.
	LogDensity diagnostics.Stat `json:"log_density"`
}

// Timing says where the wall-clock time went. Warm-up and sampling are means over the workers.
type Timing struct {
	CompileSeconds  float64 `json:"compile_seconds"`
	WarmupSeconds   float64 `json:"warmup_seconds"`
	SamplingSeconds float64 `json:"sampling_seconds"`
	TotalSeconds    float64 `json:"total_seconds"`
}

// Warning says what happened, where, and what to try.
type Warning = model.Warning

package handlers

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// stanSpelling turns m[2,1] into m.2.1, and the part of a tuple t.1 into t:1.
var stanSpelling = strings.NewReplacer("[", ".", ",", ".", "]", "", ".", ":")

// stanFiles writes draws in the layout of CmdStan's files.
type stanFiles struct {
	selection
	run struct {
		Sampler struct {
			Name     string // a job with abs has none
			MaxDepth int    `json:"max_depth"`
		}
		Warmup int
		Seed   uint64
	}
	result engine.Result
}

// newStanFiles names the chosen variables as CmdStan does, after the sampler's statistics, if not nil.
func (s *service) newStanFiles(c *call, job jobs.Job, chosen selection, statistics engine.Draws) (*stanFiles, error) {
	result, err := s.result(c, job)
	if err != nil {
		return nil, err
	}
	request, err := job.Chunks.Read(c.ctx, s.Store, jobs.RoleRequest)
	if err != nil {
		return nil, err
	}
	f, v := &stanFiles{result: *result}, &view{chains: count(chosen.draws.Chains())}
	if err := json.Unmarshal(request, &f.run); err != nil {
		return nil, err
	}
	if statistics != nil {
		f.addStatistics(v, statistics)
	}
	// Readers fill an array from its columns in their order, whatever their names.
	for _, variable := range slices.Sorted(slices.Values(chosen.variables)) {
		v.add(stanSpelling.Replace(chosen.draws.Variables()[variable]), chosen.draws, variable)
	}
	chosen.draws, chosen.variables = v, count(len(v.names))
	f.selection = chosen
	return f, nil
}

// addStatistics adds those of CmdStan's columns that the sampler has. cmdstanpy counts divergences only if all are there.
func (f *stanFiles) addStatistics(v *view, statistics engine.Draws) {
	stepSize := func(chain int, _ float64) float64 { return f.stepSize(chain) }
	depth := func(_ int, steps float64) float64 { return float64(min(bits.Len(uint(steps)), f.run.Sampler.MaxDepth)) }
	for _, column := range []struct {
		name, from string
		draws      engine.Draws
	}{
		{"lp__", "log_density", statistics},
		{"accept_stat__", "acceptance", statistics},
		{"stepsize__", "gradient_evaluations", mapped{statistics, stepSize}},
		{"treedepth__", "gradient_evaluations", mapped{statistics, depth}},
		{"n_leapfrog__", "gradient_evaluations", statistics},
		{"divergent__", "divergent", statistics},
		{"energy__", "energy", statistics},
	} {
		if variable := slices.Index(statistics.Variables(), column.from); variable >= 0 {
			v.add(column.name, column.draws, variable)
		}
	}
}

// stepSize is NaN for a sampler that reports none, as one made of blocks.
func (f *stanFiles) stepSize(chain int) float64 {
	return cmp.Or(f.result.Chains[chain].StepSize, math.NaN())
}

// The comments are those that cmdstanpy, cmdstanr, rstan and ArviZ need. num_samples and thin describe
// the file's rows. The metric is none of Stan's forms, and is given as not a number.
const (
	stanHead = `# model = chainmill
# method = sample
#   sample
#     num_samples = %d
#     num_warmup = %d
#     save_warmup = false
#     thin = 1
#     algorithm = chainmill_%s
#     max_depth = %d
#     metric = diag_e
# id = %d
# random
#   seed = %d
%s
`
	stanAdaptation = "# Adaptation terminated\n# Step size = %v\n# Diagonal elements of inverse mass matrix:\n# nan\n"
	stanFoot       = "# \n#  Elapsed Time: %f seconds (Warm-up)\n#                %f seconds (Sampling)\n#                %f seconds (Total)\n# \n"
)

// writeCSV writes the first chosen chain.
func (f stanFiles) writeCSV(w io.Writer) error {
	chain := f.chains[0]
	f.chains = f.chains[:1]
	rows := (f.draws.Len(chain) + f.thin - 1) / f.thin
	_, err := fmt.Fprintf(w, stanHead, rows, f.run.Warmup, cmp.Or(f.run.Sampler.Name, "abs"), cmp.Or(f.run.Sampler.MaxDepth, 1),
		chain+1, f.run.Seed, strings.Join(f.draws.Variables(), ","))
	if err == nil && slices.Contains(f.draws.Variables(), "stepsize__") {
		_, err = fmt.Fprintf(w, stanAdaptation, f.stepSize(chain))
	}
	if err == nil {
		err = f.writeRows(w, false)
	}
	if timing := f.result.Timing; err == nil {
		_, err = fmt.Fprintf(w, stanFoot, timing.WarmupSeconds, timing.SamplingSeconds, timing.TotalSeconds)
	}
	return err
}

// writeArchive writes a zip archive with a file for each chain.
func (f stanFiles) writeArchive(w io.Writer) error {
	archive := zip.NewWriter(w)
	for ; len(f.chains) > 0; f.chains = f.chains[1:] {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("chain-%d.csv", f.chains[0]+1), Method: zip.Store, Modified: time.Now()})
		if err != nil {
			return err
		}
		if err := f.writeCSV(file); err != nil {
			return err
		}
	}
	return archive.Close()
}

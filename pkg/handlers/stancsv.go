package handlers

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// stanStatistics pairs the columns of engine.KindSampler with CmdStan's names for them.
var stanStatistics = [][2]string{{"log_density", "lp__"}, {"acceptance", "accept_stat__"}, {"divergent", "divergent__"}, {"energy", "energy__"}}

// stanSpelling turns m[2,1] into m.2.1, and the part of a tuple t.1 into t:1.
var stanSpelling = strings.NewReplacer("[", ".", ",", ".", "]", "", ".", ":")

// stanFiles writes draws in the layout of CmdStan's files.
type stanFiles struct {
	selection
	run struct {
		Sampler struct{ Name string } // a job with abs has none
		Warmup  int
		Seed    uint64
	}
	timing engine.Timing
}

// newStanFiles names the chosen variables as CmdStan does, after the sampler's statistics, if not nil.
func (s *service) newStanFiles(c *call, job jobs.Job, chosen selection, statistics engine.Draws) (*stanFiles, error) {
	v := &view{chains: count(chosen.draws.Chains())}
	for _, names := range stanStatistics {
		if statistics != nil && slices.Contains(statistics.Variables(), names[0]) {
			v.add(names[1], statistics, slices.Index(statistics.Variables(), names[0]))
		}
	}
	// Readers fill an array from its columns in their order, whatever their names.
	for _, variable := range slices.Sorted(slices.Values(chosen.variables)) {
		v.add(stanSpelling.Replace(chosen.draws.Variables()[variable]), chosen.draws, variable)
	}
	chosen.draws, chosen.variables = v, count(len(v.names))
	result, err := s.result(c, job)
	if err != nil {
		return nil, err
	}
	request, err := job.Chunks.Read(c.ctx, s.Store, jobs.RoleRequest)
	if err != nil {
		return nil, err
	}
	files := &stanFiles{selection: chosen, timing: result.Timing}
	return files, json.Unmarshal(request, &files.run)
}

// The comments are those that cmdstanpy, cmdstanr, rstan and ArviZ need. num_samples and thin describe
// the file's rows. The algorithm is none of Stan's, so readers expect no adapted metric.
const (
	stanHead = `# model = chainmill
# method = sample
#   sample
#     num_samples = %d
#     num_warmup = %d
#     save_warmup = false
#     thin = 1
#     algorithm = chainmill_%s
# id = %d
# random
#   seed = %d
%s
`
	stanFoot = "# \n#  Elapsed Time: %f seconds (Warm-up)\n#                %f seconds (Sampling)\n#                %f seconds (Total)\n# \n"
)

// writeCSV writes the first chosen chain.
func (f stanFiles) writeCSV(w io.Writer) error {
	chain := f.chains[0]
	f.chains = f.chains[:1]
	rows := (f.draws.Len(chain) + f.thin - 1) / f.thin
	_, err := fmt.Fprintf(w, stanHead, rows, f.run.Warmup, cmp.Or(f.run.Sampler.Name, "abs"), chain+1, f.run.Seed, strings.Join(f.draws.Variables(), ","))
	if err == nil {
		err = f.writeRows(w, false)
	}
	if err == nil {
		_, err = fmt.Fprintf(w, stanFoot, f.timing.WarmupSeconds, f.timing.SamplingSeconds, f.timing.TotalSeconds)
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

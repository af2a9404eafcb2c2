package handlers

import (
	"archive/zip"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/chainmill/chainmill/pkg/engine"
)

// stanStatistics pairs the columns of engine.KindSampler with CmdStan's names for them.
var stanStatistics = [][2]string{{"log_density", "lp__"}, {"acceptance", "accept_stat__"}, {"divergent", "divergent__"}, {"energy", "energy__"}}

// stanSpelling turns m[2,1] into m.2.1, and the part of a tuple t.1 into t:1.
var stanSpelling = strings.NewReplacer("[", ".", ",", ".", "]", "", ".", ":")

// forStan renames the chosen variables as CmdStan does, and puts before them the sampler's statistics, if not nil.
func (s selection) forStan(statistics engine.Draws) selection {
	v := &view{chains: count(s.draws.Chains())}
	for _, names := range stanStatistics {
		if statistics != nil && slices.Contains(statistics.Variables(), names[0]) {
			v.add(names[1], statistics, slices.Index(statistics.Variables(), names[0]))
		}
	}
	for _, variable := range s.variables {
		v.add(stanSpelling.Replace(s.draws.Variables()[variable]), s.draws, variable)
	}
	s.draws, s.variables = v, count(len(v.names))
	return s
}

// writeStanCSV writes the one chosen chain. The comments hold the settings that readers of CmdStan's
// files look for, and describe the rows of this file rather than the run.
func (s selection) writeStanCSV(w io.Writer) error {
	chain := s.chains[0]
	_, err := fmt.Fprintf(w, `# model = chainmill
# method = sample
#   sample
#     num_samples = %d
#     num_warmup = 0
#     save_warmup = 0
#     thin = 1
# id = %d
%s
`, (s.draws.Len(chain)+s.thin-1)/s.thin, chain+1, strings.Join(s.draws.Variables(), ","))
	if err != nil {
		return err
	}
	return s.writeRows(w, false)
}

// writeStanArchive writes a zip archive with a file for each chain.
func (s selection) writeStanArchive(w io.Writer) error {
	archive := zip.NewWriter(w)
	for _, chain := range s.chains {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("chain-%d.csv", chain+1), Method: zip.Store, Modified: time.Now()})
		if err != nil {
			return err
		}
		one := s
		one.chains = []int{chain}
		if err := one.writeStanCSV(file); err != nil {
			return err
		}
	}
	return archive.Close()
}

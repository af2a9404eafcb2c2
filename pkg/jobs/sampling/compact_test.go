package sampling

import (
	"bytes"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// laterRun is some draws of two chains of a counting table.
type laterRun struct {
	counting
	from int
}

func (r laterRun) Read(dst []float64, variable, chain, from int) error {
	return r.counting.Read(dst, variable, chain, r.from+from)
}

func TestManyContinuationsKeepFewChunks(t *testing.T) {
	const continuations = 300
	for name, length := range map[string]func(n int) int{
		"equal": func(int) int { return 10 }, "shrinking": func(n int) int { return (continuations - n + 9) / 10 },
	} {
		var inputs jobs.Chunks
		stored, total, most := map[string]int64{}, 0, 0
		for n := range continuations {
			var content bytes.Buffer
			_, err := tableChunk("", laterRun{counting{length(n), length(n)}, total}).Content.WriteTo(&content)
			if err == nil {
				inputs, err = Kind{}.Compact(t.Context(), append(inputs, jobs.BytesChunk(roleDraws+"draws", content.Bytes())))
			}
			if err != nil {
				t.Fatal(err)
			}
			total, most = total+length(n), max(most, len(inputs))
			for _, chunk := range inputs {
				stored[chunk.ID] = chunk.Size
			}
		}
		var all, last int64
		for _, size := range stored {
			all += size
		}
		for _, chunk := range inputs {
			last += chunk.Size
		}
		if most > 16 || all > 6*last {
			t.Errorf("%s runs made up to %d chunks, and stored %d bytes for %d", name, most, all, last)
		}
		tables, err := OpenTables(t.Context(), nil, inputs)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := engine.ReadVariable(counting{total, total}, 2)
		if got, err := engine.ReadVariable(tables.Draws["draws"], 2); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s runs read differently: %v", name, err)
		}
	}
}

package sampling

import (
	"bytes"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// counting is a table whose values say where they are.
type counting []int

func (c counting) Variables() []string { return []string{"a", "m[2,1]", "z"} }
func (c counting) Chains() int         { return len(c) }
func (c counting) Len(chain int) int   { return c[chain] }

func (c counting) Read(dst []float64, variable, chain, from int) error {
	for i := range dst {
		dst[i] = float64(variable)*1e8 + float64(chain)*1e6 + float64(from+i)
	}
	return nil
}

func TestTableReadsAsItWasWritten(t *testing.T) {
	for _, want := range []counting{{0}, {3, 0, 1}, {blockSize, 2*blockSize + 1, 5}} {
		chunk := tableChunk("draws", want)
		var content bytes.Buffer
		if n, err := chunk.Content.WriteTo(&content); err != nil || n != chunk.Size || int(n) != content.Len() {
			t.Fatalf("wrote %d of %d bytes: %v", n, chunk.Size, err)
		}
		tables, err := OpenTables(t.Context(), nil, jobs.Chunks{jobs.BytesChunk(roleDraws+"draws", content.Bytes())})
		if err != nil {
			t.Fatal(err)
		}
		got := tables.Draws["draws"]
		if !slices.Equal(got.Variables(), want.Variables()) {
			t.Fatalf("read %v", got.Variables())
		}
		for variable := range want.Variables() {
			wanted, _ := engine.ReadVariable(want, variable)
			if read, err := engine.ReadVariable(got, variable); err != nil || !slices.EqualFunc(read, wanted, slices.Equal) {
				t.Errorf("variable %d of %v differs: %v", variable, want, err)
			}
		}
	}
}

package sampling

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// A chunk of draws is the length of its header in 8 bytes, the header as JSON, and then the values
// by variable, chain and draw, 8 bytes each. Numbers are little-endian.
type header struct {
	Variables []string `json:"variables"`
	Lengths   []int    `json:"lengths"` // of each chain
}

const (
	wordSize  = 8
	blockSize = 32 << 10 // values written at a time
)

var blocks = sync.Pool{New: func() any { return new([blockSize]float64) }}

func tableChunks(tables map[run.Kind]engine.Draws) (chunks jobs.Chunks) {
	for _, kind := range slices.Sorted(maps.Keys(tables)) {
		chunks = append(chunks, tableChunk(roleDraws+string(kind), tables[kind]))
	}
	return chunks
}

func tableChunk(role string, draws engine.Draws) jobs.Chunk {
	h, rows := header{Variables: draws.Variables(), Lengths: make([]int, draws.Chains())}, int64(0)
	for chain := range h.Lengths {
		h.Lengths[chain] = draws.Len(chain)
		rows += int64(h.Lengths[chain])
	}
	text, _ := json.Marshal(h) // names and counts cannot fail
	head := append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	return jobs.NewChunk(role, int64(len(head))+wordSize*rows*int64(len(h.Variables)), tableWriter{head, draws})
}

type tableWriter struct {
	head  []byte
	draws engine.Draws
}

func (t tableWriter) WriteTo(w io.Writer) (written int64, err error) {
	write := func(bytes []byte) error {
		n, err := w.Write(bytes)
		written += int64(n)
		return err
	}
	if err := write(t.head); err != nil {
		return written, err
	}
	block := blocks.Get().(*[blockSize]float64)
	defer blocks.Put(block)
	filled := 0
	flush := func() error {
		values := block[:filled]
		filled = 0
		swapIfBigEndian(values)
		return write(bytesOf(values))
	}
	for variable := range t.draws.Variables() {
		for chain := range t.draws.Chains() {
			for from, length := 0, t.draws.Len(chain); from < length; {
				n := min(length-from, blockSize-filled)
				err := t.draws.Read(block[filled:filled+n], variable, chain, from)
				from, filled = from+n, filled+n
				if err == nil && filled == blockSize {
					err = flush()
				}
				if err != nil {
					return written, err
				}
			}
		}
	}
	err = flush()
	return written, err
}

// storedTable is the [engine.Draws] of one chunk.
type storedTable struct {
	header header
	reader *jobs.Reader
	first  int64   // the offset of the values
	starts []int64 // of each chain within a variable, and last the variable's length
}

func readTable(chunk jobs.Chunk, reader *jobs.Reader) (*storedTable, error) {
	var length int64
	if err := binary.Read(io.NewSectionReader(reader, 0, wordSize), binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	const unreadable = "has a header that cannot be read"
	if length < 0 || length > chunk.Size-wordSize {
		return nil, chunk.Damaged(unreadable)
	}
	text := make([]byte, length)
	_, err := reader.ReadAt(text, wordSize)
	if err != nil {
		return nil, err
	}
	t := &storedTable{reader: reader, first: wordSize + length, starts: []int64{0}}
	if json.Unmarshal(text, &t.header) != nil {
		return nil, chunk.Damaged(unreadable)
	}
	for chain, n := range t.header.Lengths {
		t.starts = append(t.starts, t.starts[chain]+int64(n))
	}
	return t, nil
}

func (t *storedTable) Variables() []string { return t.header.Variables }
func (t *storedTable) Chains() int         { return len(t.header.Lengths) }
func (t *storedTable) Len(chain int) int   { return t.header.Lengths[chain] }

func (t *storedTable) offset(variable, chain, draw int) int64 {
	return t.first + wordSize*(int64(variable)*t.starts[t.Chains()]+t.starts[chain]+int64(draw))
}

func (t *storedTable) Read(dst []float64, variable, chain, from int) error {
	_, err := t.reader.ReadAt(bytesOf(dst), t.offset(variable, chain, from))
	if err != nil {
		return fmt.Errorf("reading stored draws: %w", err)
	}
	swapIfBigEndian(dst)
	return nil
}

// bytesOf returns the memory of some values, so that they pass to and from the store without a copy.
func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), wordSize*len(values))
}

func swapIfBigEndian(values []float64) {
	if cpu.IsBigEndian {
		for i, value := range values {
			values[i] = math.Float64frombits(bits.ReverseBytes64(math.Float64bits(value)))
		}
	}
}

// Tables are a job's draws of each kind. They are read from the store as they are needed.
type Tables struct {
	Draws map[run.Kind]engine.Draws
	runs  map[run.Kind][]*storedTable
}

// OpenTables opens the draws among a job's chunks.
func OpenTables(ctx context.Context, store jobs.Store, chunks jobs.Chunks) (*Tables, error) {
	tables := &Tables{Draws: map[run.Kind]engine.Draws{}, runs: map[run.Kind][]*storedTable{}}
	for _, chunk := range chunks {
		kind, ok := strings.CutPrefix(chunk.Role, roleDraws)
		if !ok {
			continue
		}
		reader, err := chunk.Open(ctx, store)
		if err != nil {
			return nil, errors.Join(err, tables.Close())
		}
		table, err := readTable(chunk, reader)
		if err != nil {
			return nil, errors.Join(err, reader.Close(), tables.Close())
		}
		tables.runs[run.Kind(kind)] = append(tables.runs[run.Kind(kind)], table)
	}
	for kind, runs := range tables.runs {
		tables.Draws[kind] = concatenate(runs)
	}
	return tables, nil
}

// concatenate joins runs as a balanced tree, so that a job continued many times stays quick to read.
func concatenate(runs []*storedTable) engine.Draws {
	if len(runs) == 1 {
		return runs[0]
	}
	return run.Concat(concatenate(runs[:len(runs)/2]), concatenate(runs[len(runs)/2:]))
}

// Check finds any damage to some variables and chains of a kind, so that a download can be refused
// before it begins. Nil is all of them.
func (t *Tables) Check(kind run.Kind, variables, chains []int) error {
	for _, run := range t.runs[kind] {
		for variable := range indices(variables, len(run.Variables())) {
			for chain := range indices(chains, run.Chains()) {
				err := run.reader.Check(run.offset(variable, chain, 0), wordSize*int64(run.Len(chain)))
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// indices yields the chosen indices, or else all that are below count.
func indices(chosen []int, count int) iter.Seq[int] {
	if chosen != nil {
		return slices.Values(chosen)
	}
	return func(yield func(int) bool) {
		for i := 0; i < count && yield(i); i++ {
		}
	}
}

// Close ends the use of the tables.
func (t *Tables) Close() (err error) {
	for _, runs := range t.runs {
		for _, run := range runs {
			err = errors.Join(err, run.reader.Close())
		}
	}
	return err
}

package sampling

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/chainmill/chainmill/pkg/engine"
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
	blockSize = 32 << 10 // values moved at a time
)

// block is the workspace of one read or write.
type block struct {
	values [blockSize]float64
	bytes  [blockSize * wordSize]byte
}

var blocks = sync.Pool{New: func() any { return new(block) }}

func tableChunks(tables map[engine.Kind]engine.Draws) (chunks jobs.Chunks) {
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
	b := blocks.Get().(*block)
	defer blocks.Put(b)
	filled := 0
	flush := func() error {
		for i, value := range b.values[:filled] {
			binary.LittleEndian.PutUint64(b.bytes[i*wordSize:], math.Float64bits(value))
		}
		size := filled * wordSize
		filled = 0
		return write(b.bytes[:size])
	}
	for variable := range t.draws.Variables() {
		for chain := range t.draws.Chains() {
			for from, length := 0, t.draws.Len(chain); from < length; {
				n := min(length-from, blockSize-filled)
				err := t.draws.Read(b.values[filled:filled+n], variable, chain, from)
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
	values io.ReaderAt
	starts []int64 // of each chain within a variable, and last the variable's length
}

func readTable(chunk jobs.Chunk, reader io.ReaderAt) (*storedTable, error) {
	var length int64
	if err := binary.Read(io.NewSectionReader(reader, 0, wordSize), binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	t := &storedTable{values: io.NewSectionReader(reader, wordSize+length, chunk.Size-wordSize-length), starts: []int64{0}}
	if err := json.NewDecoder(io.NewSectionReader(reader, wordSize, length)).Decode(&t.header); err != nil {
		return nil, err
	}
	for chain, n := range t.header.Lengths {
		t.starts = append(t.starts, t.starts[chain]+int64(n))
	}
	return t, nil
}

func (t *storedTable) Variables() []string { return t.header.Variables }
func (t *storedTable) Chains() int         { return len(t.header.Lengths) }
func (t *storedTable) Len(chain int) int   { return t.header.Lengths[chain] }

func (t *storedTable) Read(dst []float64, variable, chain, from int) error {
	b := blocks.Get().(*block)
	defer blocks.Put(b)
	position := int64(variable)*t.starts[t.Chains()] + t.starts[chain] + int64(from)
	for len(dst) > 0 {
		n := min(len(dst), blockSize)
		if read, err := t.values.ReadAt(b.bytes[:n*wordSize], position*wordSize); read < n*wordSize {
			return fmt.Errorf("reading stored draws: %w", err)
		}
		for i := range dst[:n] {
			dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(b.bytes[i*wordSize:]))
		}
		dst, position = dst[n:], position+int64(n)
	}
	return nil
}

// Tables are a job's draws of each kind. They are read from the store as they are needed.
type Tables struct {
	Draws   map[engine.Kind]engine.Draws
	readers []jobs.ChunkReader
}

// OpenTables opens the draws among a job's chunks.
func OpenTables(ctx context.Context, store jobs.Store, chunks jobs.Chunks) (*Tables, error) {
	tables := &Tables{Draws: map[engine.Kind]engine.Draws{}}
	runs := map[engine.Kind][]engine.Draws{}
	for _, chunk := range chunks {
		kind, ok := strings.CutPrefix(chunk.Role, roleDraws)
		if !ok {
			continue
		}
		reader, err := store.Open(ctx, chunk)
		if err != nil {
			return nil, errors.Join(err, tables.Close())
		}
		tables.readers = append(tables.readers, reader)
		table, err := readTable(chunk, reader)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("reading chunk %s: %w", chunk.ID, err), tables.Close())
		}
		runs[engine.Kind(kind)] = append(runs[engine.Kind(kind)], table)
	}
	for kind, parts := range runs {
		tables.Draws[kind] = concatenate(parts)
	}
	return tables, nil
}

// concatenate joins runs as a balanced tree, so that a job continued many times stays quick to read.
func concatenate(runs []engine.Draws) engine.Draws {
	if len(runs) == 1 {
		return runs[0]
	}
	return engine.Concat(concatenate(runs[:len(runs)/2]), concatenate(runs[len(runs)/2:]))
}

// Close ends the use of the tables.
func (t *Tables) Close() (err error) {
	for _, reader := range t.readers {
		err = errors.Join(err, reader.Close())
	}
	return err
}

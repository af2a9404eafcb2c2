package jobs

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"sync/atomic"

	"github.com/chainmill/chainmill/pkg/fault"
)

// A stored chunk is its content, and then a CRC-32C of each block of that, so that any part can be checked alone.
const blockSize, sumSize = 64 << 10, 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func blocksIn(size int64) int64 { return (size + blockSize - 1) / blockSize }

// firstSum starts the sums of a chunk from its ID, so that another chunk's bytes do not pass for its own.
func firstSum(chunk Chunk) uint32 { return crc32.Checksum([]byte(chunk.ID), castagnoli) }

// summer passes content on, and notes the sum of each block.
type summer struct {
	to         io.Writer
	first, sum uint32
	left       int64 // of the content
	inBlock    int
	sums       []byte
}

func (s *summer) Write(content []byte) (int, error) {
	for rest := content; len(rest) > 0; {
		n := min(len(rest), blockSize-s.inBlock)
		s.sum = crc32.Update(s.sum, castagnoli, rest[:n])
		rest, s.inBlock, s.left = rest[n:], s.inBlock+n, s.left-int64(n)
		if s.inBlock == blockSize || s.left == 0 {
			s.sums = binary.LittleEndian.AppendUint32(s.sums, s.sum)
			s.sum, s.inBlock = s.first, 0
		}
	}
	return s.to.Write(content)
}

// Reader reads a chunk's content, and gives an error in place of any that is damaged. It is safe for concurrent use.
type Reader struct {
	chunk  Chunk
	stored ChunkReader
	sums   []byte
	sound  []atomic.Bool // the blocks that have been checked
}

func newReader(chunk Chunk, stored ChunkReader) (*Reader, error) {
	r := &Reader{chunk: chunk, stored: stored}
	var err error
	if chunk.Summed {
		r.sound = make([]atomic.Bool, blocksIn(chunk.Size))
		r.sums = make([]byte, sumSize*len(r.sound))
		err = r.fill(r.sums, chunk.Size)
	} else if chunk.Size > 0 {
		err = r.fill(make([]byte, 1), chunk.Size-1) // only its length can be checked
	}
	if err != nil {
		return nil, errors.Join(err, stored.Close())
	}
	return r, nil
}

func (r *Reader) fill(dst []byte, offset int64) error {
	n, err := r.stored.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case errors.Is(err, io.EOF):
		return r.chunk.Damaged("has been cut short")
	}
	return err
}

var blockBuffers = sync.Pool{New: func() any { return new([blockSize]byte) }}

// Check returns the error that reading a range of the content would meet.
func (r *Reader) Check(offset, length int64) error {
	end := min(blocksIn(offset+length), int64(len(r.sound)))
	for block := offset / blockSize; block < end; block++ {
		if r.sound[block].Load() {
			continue
		}
		err := r.checkBlock(block)
		if err != nil {
			return err
		}
		r.sound[block].Store(true)
	}
	return nil
}

func (r *Reader) checkBlock(block int64) error {
	buffer := blockBuffers.Get().(*[blockSize]byte)
	defer blockBuffers.Put(buffer)
	start := block * blockSize
	content := buffer[:min(blockSize, r.chunk.Size-start)]
	err := r.fill(content, start)
	if err != nil {
		return err
	}
	if crc32.Update(firstSum(r.chunk), castagnoli, content) != binary.LittleEndian.Uint32(r.sums[block*sumSize:]) {
		return r.chunk.Damaged(fmt.Sprintf("fails its checksum in bytes %d to %d", start, start+int64(len(content))-1))
	}
	return nil
}

// ReadAt implements [io.ReaderAt].
func (r *Reader) ReadAt(dst []byte, offset int64) (int, error) {
	n := max(0, min(int64(len(dst)), r.chunk.Size-offset))
	err := r.Check(offset, n)
	if err == nil {
		err = r.fill(dst[:n], offset)
	}
	switch {
	case err != nil:
		return 0, err
	case n < int64(len(dst)):
		return int(n), io.EOF
	}
	return len(dst), nil
}

// Close ends the use of the reader.
func (r *Reader) Close() error { return r.stored.Close() }

// A stored record is a JSON object whose first member is the checksum of the rest. Those without one start with the ID.
const sealFormat, unsealedStart = `{"sum":"%08x",`, `{"id":`

func seal(members []byte) []byte {
	return fmt.Appendf(nil, sealFormat, crc32.Checksum(members, castagnoli))
}

var sealSize = len(seal(nil))

// EncodeRecord returns what a store keeps of a [Job], or of a struct that starts with one.
func EncodeRecord(record any) ([]byte, error) {
	text, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	return append(seal(text[1:]), text[1:]...), nil
}

// DecodeRecord is the inverse of [EncodeRecord], and reports whether the text is sound.
func DecodeRecord(text []byte, record any) bool {
	sealed := len(text) > sealSize && bytes.HasPrefix(text, seal(text[sealSize:]))
	return (sealed || bytes.HasPrefix(text, []byte(unsealedStart))) && json.Unmarshal(text, record) == nil
}

// Damaged is the error for a chunk that the store cannot give back. How completes a sentence about it.
func (c Chunk) Damaged(how string) error {
	return fault.New(fault.Internal, "the job's stored data is damaged: its chunk %s (%s) %s; %s",
		c.ID, c.Role, how, damageRemedy)
}

const damageRemedy = "restore the store from a backup, or delete the job and submit it again"

// UnreadableJob stands in for a job whose record is damaged, so that it can still be listed and deleted.
func UnreadableJob(id, owner string) Job {
	failure := fault.New(fault.Internal, "the job's stored data is damaged: the record of %s cannot be read; %s", id, damageRemedy)
	return Job{ID: id, Submission: Submission{Owner: owner}, State: Failed, Fault: failure, Unreadable: true}
}

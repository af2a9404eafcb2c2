package jobs

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/fault"
)

func storedForm(t testing.TB, size int) (chunk Chunk, content, stored []byte) {
	content = make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	chunk = BytesChunk("draws", content)
	var buffer bytes.Buffer
	if err := chunk.WriteStored(&buffer); err != nil || int64(buffer.Len()) != chunk.StoredSize() {
		t.Fatalf("wrote %d of %d bytes: %v", buffer.Len(), chunk.StoredSize(), err)
	}
	return chunk, content, buffer.Bytes()
}

func readRange(chunk Chunk, stored []byte, offset, length int) ([]byte, error) {
	reader, err := newReader(chunk, BytesReader(stored))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(reader, int64(offset), int64(length)))
}

func isDamage(err error) bool {
	return err != nil && strings.Contains(fault.Of(err).Message, "damaged")
}

func TestAnyChangeToAStoredChunkIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{1, blockSize - 1, blockSize, blockSize + 1, 3*blockSize + 100} {
		chunk, content, stored := storedForm(t, size)
		if got, err := readRange(chunk, stored, 0, size+10); err != nil || !bytes.Equal(got, content) {
			t.Fatalf("%d bytes read back as %d: %v", size, len(got), err)
		}
		_, _, another := storedForm(t, size)
		harmed := [][]byte{nil, make([]byte, len(stored)), stored[:size], stored[:len(stored)-1], another}
		for _, at := range []int{0, size - 1, size, len(stored) - 1, random.IntN(size)} {
			flipped := slices.Clone(stored)
			flipped[at] ^= 1 << random.IntN(8)
			harmed = append(harmed, flipped)
		}
		for i, stored := range harmed {
			if _, err := readRange(chunk, stored, 0, size); !isDamage(err) {
				t.Errorf("harm %d to %d bytes gave %v", i, size, err)
			}
		}
	}
}

func TestDamageSparesTheOtherBlocks(t *testing.T) {
	chunk, content, stored := storedForm(t, 3*blockSize)
	clear(stored[blockSize+4096:][:4096])
	if got, err := readRange(chunk, stored, 2*blockSize, 10); err != nil || !bytes.Equal(got, content[2*blockSize:][:10]) {
		t.Errorf("a sound block gave %v", err)
	}
	if _, err := readRange(chunk, stored, blockSize-1, 2); !isDamage(err) || !strings.Contains(err.Error(), "65536 to 131071") {
		t.Errorf("the damaged block gave %v", err)
	}
}

func TestAChunkWithoutChecksumsIsCheckedForLength(t *testing.T) {
	chunk, content, _ := storedForm(t, 1000)
	chunk.Summed = false
	if got, err := readRange(chunk, content, 0, 1000); err != nil || !bytes.Equal(got, content) {
		t.Errorf("it read as %d bytes: %v", len(got), err)
	}
	if _, err := readRange(chunk, content[:999], 0, 1); !isDamage(err) {
		t.Errorf("cut short, it gave %v", err)
	}
}

func TestAnyChangeToARecordIsFound(t *testing.T) {
	text, err := EncodeRecord(Job{ID: "a", State: Succeeded, Submission: Submission{Owner: "ann"}})
	var job Job
	if err != nil || !DecodeRecord(text, &job) || job.Owner != "ann" {
		t.Fatalf("%s reads as %+v (%v)", text, job, err)
	}
	for bit := range 8 * len(text) {
		flipped := slices.Clone(text)
		flipped[bit/8] ^= 1 << (bit % 8)
		if DecodeRecord(flipped, new(Job)) || DecodeRecord(text[:bit/8], new(Job)) {
			t.Fatalf("%s passes, or does when cut there", flipped)
		}
	}
}

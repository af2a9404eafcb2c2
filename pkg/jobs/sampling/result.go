package sampling

import (
	"io"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// resultChunk encodes a result, for which its plan reserved some bytes. What its text takes beyond its share
// of those is claimed as it is written.
func resultChunk(result *engine.Result, reserved float64, lease *jobs.Lease) (jobs.Chunk, error) {
	const shareOfText, unclaimed = 0.75, 1 << 20
	text := &pieces{lease: lease, room: int64(shareOfText*reserved) + unclaimed}
	err := result.WriteJSON(text)
	if text.refusal != nil {
		return jobs.Chunk{}, text.refusal
	}
	if len(text.parts) == 1 {
		return jobs.BytesChunk(jobs.RoleResult, text.parts[0]), err
	}
	return jobs.NewChunk(jobs.RoleResult, text.size, text), err
}

// pieces holds a text without ever copying it to a larger place.
type pieces struct {
	parts      [][]byte
	size, room int64
	lease      *jobs.Lease
	refusal    error
}

func (p *pieces) Write(text []byte) (int, error) {
	p.size += int64(len(text))
	if p.size > p.room {
		if p.refusal = p.lease.Grow(p.size - p.room); p.refusal != nil {
			return 0, p.refusal
		}
		p.room = p.size
	}
	const small = 64 << 10 // a store is slow to take many tiny writes
	if last := len(p.parts) - 1; last >= 0 && len(p.parts[last])+len(text) < small {
		p.parts[last] = append(p.parts[last], text...)
	} else {
		p.parts = append(p.parts, slices.Clone(text))
	}
	return len(text), nil
}

func (p *pieces) WriteTo(w io.Writer) (written int64, err error) {
	for _, part := range p.parts {
		n, err := w.Write(part)
		if written += int64(n); err != nil {
			return written, err
		}
	}
	return written, nil
}

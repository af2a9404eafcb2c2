package sampling

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// Each continuation adds a run of draws, which all later ones must name and open. So small runs are
// joined, as a binary counter carries: few stay, and each draw is copied only a few times.
const (
	// smallRun is the size from which opening a run costs far less than summarising it.
	smallRun     = 64 << 10
	fewestJoined = 8
)

// Compact implements [jobs.Compactor].
func (k Kind) Compact(ctx context.Context, inputs jobs.Chunks) (jobs.Chunks, error) {
	var roles []string
	for _, chunk := range inputs {
		if strings.HasPrefix(chunk.Role, roleDraws) && !slices.Contains(roles, chunk.Role) {
			roles = append(roles, chunk.Role)
		}
	}
	for _, role := range roles {
		runs := inputs.WithRole(role)
		kept := len(runs) - joinable(runs)
		if len(runs)-kept < fewestJoined {
			continue
		}
		joined, err := k.join(ctx, role, runs[kept:])
		if err != nil {
			return nil, err
		}
		others := slices.DeleteFunc(slices.Clone(inputs), func(chunk jobs.Chunk) bool { return chunk.Role == role })
		inputs = slices.Concat(others, runs[:kept], jobs.Chunks{joined})
	}
	return inputs, nil
}

// mostJoined bounds the memory of a join, which is not charged to anyone until it is made.
const mostJoined = 16 * smallRun

// joinable counts the last runs that are small, and not much larger than all that follow them.
func joinable(runs jobs.Chunks) (count int) {
	var later int64
	for _, run := range slices.Backward(runs) {
		if run.Size >= smallRun || count > 0 && run.Size > 2*later || later > mostJoined {
			break
		}
		count, later = count+1, later+run.Size
	}
	return count
}

func (k Kind) join(ctx context.Context, role string, runs jobs.Chunks) (jobs.Chunk, error) {
	tables, err := OpenTables(ctx, k.Store, runs)
	if err != nil {
		return jobs.Chunk{}, err
	}
	defer tables.Close()
	var content bytes.Buffer
	_, err = tableChunk(role, tables.Draws[run.Kind(strings.TrimPrefix(role, roleDraws))]).Content.WriteTo(&content)
	return jobs.BytesChunk(role, content.Bytes()), err
}

package sampling

import (
	"bytes"
	"context"
	"encoding/gob"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// storedDatum is what a chunk of columns holds a list of. Stored jobs rely on the names of its fields.
type storedDatum struct {
	Name    string
	Dims    []int
	Numbers []float64
	Labels  []string
}

func columnsChunk(made []data.Datum) (jobs.Chunk, error) {
	stored := make([]storedDatum, len(made))
	for i, d := range made {
		stored[i] = storedDatum(d)
	}
	var content bytes.Buffer
	err := gob.NewEncoder(&content).Encode(stored)
	return jobs.BytesChunk(roleColumns, content.Bytes()), err
}

// values returns a job's data. Labels were numbered when it was submitted, and keep those numbers.
func (k Kind) values(ctx context.Context, chunks jobs.Chunks) (*data.Set, error) {
	text, err := chunks.Read(ctx, k.Store, roleData)
	if err != nil {
		return nil, err
	}
	given, err := model.ParseData(text)
	if err != nil {
		return nil, err
	}
	content, err := chunks.Read(ctx, k.Store, roleColumns)
	if err != nil || content == nil {
		return given, err
	}
	var stored []storedDatum
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(&stored); err != nil {
		return nil, err
	}
	made := make([]data.Datum, len(stored))
	for i, d := range stored {
		made[i] = data.Datum(d)
	}
	return given.With(made...), nil
}

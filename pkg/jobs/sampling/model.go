package sampling

import (
	"context"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/table/bind"
)

// Request returns what a job was submitted with, apart from its data.
func (k Kind) Request(ctx context.Context, job jobs.Job) (request Request, err error) {
	err = k.decode(ctx, job.Chunks, roleInput, &request)
	return request, err
}

// Binding says how a job's data was made from a table. It is empty if there was none.
func (k Kind) Binding(ctx context.Context, job jobs.Job) (binding bind.Binding, err error) {
	err = k.decode(ctx, job.Chunks, roleBinding, &binding)
	return binding, err
}

// Model compiles a job's model again, as it was for its run.
func (k Kind) Model(ctx context.Context, poll model.Poll, job jobs.Job, limits model.Limits) (*model.Model, error) {
	request, err := k.Request(ctx, job)
	if err != nil {
		return nil, err
	}
	values, err := k.values(ctx, job.Chunks)
	if err != nil {
		return nil, err
	}
	options := model.Options{Limits: limits, Derived: request.Derived, Seed: *request.Seed}
	return model.CompileSet(poll, request.Model, values, options)
}

// DataSize is the bytes of a job's data.
func DataSize(job jobs.Job) (size int64) {
	for _, chunk := range slices.Concat(job.Chunks.WithRole(roleData), job.Chunks.WithRole(roleColumns)) {
		size += chunk.Size
	}
	return size
}

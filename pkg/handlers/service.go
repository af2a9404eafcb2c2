package handlers

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/chainmill/chainmill/api"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// Jobs is a [jobs.Manager], or a replica of a cluster.
type Jobs interface {
	Ready() error
	Lease(owner string) *jobs.Lease
	Do(ctx context.Context, owner string, memory int64, work func(context.Context, *jobs.Workers) error) error
	Hold(ctx context.Context, owner string, memory int64) (release func(), err error)
	Stream(ctx context.Context, owner string, to io.Writer, write func(io.Writer) error) error
	Submit(ctx context.Context, submission jobs.Submission, wait time.Duration) (jobs.Job, error)
	Get(ctx context.Context, owner, id string, wait time.Duration) (jobs.Job, error)
	Preview(ctx context.Context, owner, id string) ([]byte, error)
	List(ctx context.Context, owner, cursor string, limit int) (page []jobs.Job, next string, err error)
	Cancel(ctx context.Context, owner, id string) (jobs.Job, error)
	Delete(ctx context.Context, owner, id string) error
}

// Config is what the handlers are made from.
type Config struct {
	Jobs  Jobs
	Store jobs.Store
	Log   *zap.Logger
	// Metrics is served, and gains the metrics of requests.
	Metrics *prometheus.Registry
	// MaxBody is in bytes.
	MaxBody int64
	// MaxJSONDepth bounds the nesting of a body, and MaxStreams the event streams, waits and downloads.
	MaxJSONDepth, MaxStreams int
	// ClientTimeout is the time that a client has to send or take each 256 KiB.
	ClientTimeout time.Duration
	// Origins are the front ends that may call from a browser, such as "https://lab.example".
	Origins []string
	// Tokens, unless nil, are required of callers. Without them all callers are one owner.
	Tokens Tokens
	// LoopbackOnly refuses requests that name any other host.
	LoopbackOnly bool
}

type service struct {
	Config
	document api.Document
	streams  *streams
}

// call is a request that has been let in, and whose query is valid.
type call struct {
	http.ResponseWriter
	request   *http.Request
	ctx       context.Context
	operation *openapi3.Operation
	owner     string
	query     query
	// lease is the memory of the body, and of a large reply.
	lease       *jobs.Lease
	idempotency jobs.Idempotency
}

// handler returns an error only if it has written nothing.
type handler func(*call) error

func (c *call) bodySchema() *openapi3.Schema {
	return c.operation.RequestBody.Value.Content["application/json"].Schema.Value
}

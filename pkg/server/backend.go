package server

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/handlers"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/cluster"
	"github.com/chainmill/chainmill/pkg/jobs/local"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

type natsFlags struct {
	URL    string        `placeholder:"URL" help:"Share jobs with every replica on this NATS JetStream; commas between servers."`
	Creds  string        `type:"path" placeholder:"FILE" help:"A NATS credentials file; a user and password, or a token, go in the URL."`
	CA     string        `type:"path" placeholder:"FILE" help:"The roots that sign the broker's certificate."`
	Cert   string        `type:"path" placeholder:"FILE" and:"certificate" help:"A client certificate for the broker."`
	Key    string        `type:"path" placeholder:"FILE" and:"certificate" help:"That certificate's key."`
	Copies int           `help:"Broker nodes that keep each stream, by default 3 if the broker is a cluster and else 1; read when the streams are created."`
	Lease  time.Duration `default:"10s" help:"Silence after which a replica's work is taken over; read when the streams are created."`
}

func (f natsFlags) check() error {
	if f.Copies < 0 || f.Lease < time.Second {
		return errors.New("--nats-copies must be positive, and --nats-lease at least 1s")
	}
	return nil
}

type store interface {
	jobs.Store
	io.Closer
}

type manager interface {
	handlers.Jobs
	Load() jobs.Load
	Close()
}

func openStore(f flags, log *zap.Logger) (store, error) {
	if f.NATS.URL == "" {
		return local.Open(f.DataDir)
	}
	return cluster.Open(context.Background(), cluster.Options{
		URL: f.NATS.URL, Credentials: f.NATS.Creds, CA: f.NATS.CA, Cert: f.NATS.Cert, Key: f.NATS.Key,
		Copies: f.NATS.Copies, Lease: f.NATS.Lease, Storage: f.MaxStorage * mebibyte,
		Scratch: filepath.Join(f.DataDir, "scratch"), Log: log,
	})
}

func startManager(ctx context.Context, config jobs.Config, registry *prometheus.Registry) (manager, error) {
	config.Kinds = map[string]jobs.Kind{sampling.Name: sampling.Kind{Store: config.Store}}
	shared, ok := config.Store.(*cluster.Store)
	if !ok {
		return jobs.Start(ctx, config)
	}
	replica, err := cluster.Start(ctx, shared, config)
	if err != nil {
		return nil, err
	}
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "chainmill_cluster_jobs_unfinished", Help: "Jobs of the whole cluster that have not ended."},
		func() float64 { unfinished, _ := replica.Depth(); return float64(unfinished) })
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "chainmill_cluster_jobs_waiting", Help: "Jobs that no replica has taken."},
		func() float64 { _, waiting := replica.Depth(); return float64(waiting) })
	return replica, nil
}

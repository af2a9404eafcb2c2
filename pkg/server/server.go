// Package server wires the service together and runs it. A program that adds a sampler registers it
// and then calls [Run]:
//
//	func main() {
//		sampler.Register(definition)
//		server.Run()
//	}
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/vec"
	"github.com/chainmill/chainmill/pkg/handlers"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// Run serves, as the command line and the environment say, until the process is told to stop. On an
// error it ends the process.
func Run() {
	if err := serveUntilSignalled(); err != nil {
		fmt.Fprintln(os.Stderr, "chainmill:", err)
		os.Exit(1)
	}
}

func serveUntilSignalled() error {
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	f, err := parseFlags(os.Args[1:])
	if err != nil {
		return err
	} else if f.Probe {
		return probe(f.Addr)
	}
	s, err := start(f)
	if err != nil {
		return err
	}
	// The collector works harder before the container's limit is reached.
	memory, _ := processMemory() // which parseFlags has read without error
	debug.SetMemoryLimit(memory / 10 * 9)
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	go watchMemory(signalled, f.DataDir, memory/100*93)
	fmt.Println("Chainmill is listening on", s.URL)
	select {
	case <-signalled.Done():
	case <-s.stopped:
	}
	stop() // a second signal ends the process at once
	s.manager.Close()
	time.Sleep(f.ShutdownDelay)
	return s.Close()
}

// Server is a running service.
type Server struct {
	// URL is its root, such as "http://127.0.0.1:8080".
	URL string

	store   store
	manager manager
	http    *http.Server
	stopped chan struct{}
	failure error // why serving stopped
}

// Start starts a server in this process, with the flags of the command line.
func Start(args ...string) (*Server, error) {
	f, err := parseFlags(args)
	if err != nil {
		return nil, err
	}
	return start(f)
}

func start(f flags) (_ *Server, err error) {
	kernels := vec.Chosen()
	if kernels.BadSetting != nil {
		return nil, kernels.BadSetting
	}
	tokens, err := readTokens(f.TokensFile)
	if err != nil {
		return nil, err
	}
	address, err := net.ResolveTCPAddr("tcp", f.Addr)
	if err != nil {
		return nil, fmt.Errorf("--addr: %w", err)
	}
	loopback := address.IP.IsLoopback()
	if !loopback && tokens == nil && !f.Open {
		return nil, fmt.Errorf("%s can be reached from other machines; give --tokens-file, or --open to let anyone run jobs and read all of them", f.Addr)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; --addr chooses another address", err)
	}
	defer undo(&err, listener.Close)

	s := &Server{URL: "http://" + listener.Addr().String(), stopped: make(chan struct{})}
	log, metrics := newLogger(f.LogLevel), newMetrics()
	if kernels.Rejected != nil {
		log.Warn("faster kernels gave wrong results on this processor, and are not used", zap.Error(kernels.Rejected))
	}
	log.Info("starting", zap.String("version", version()), zap.String("kernels", vec.Kernels()), zap.String("data_dir", f.DataDir))
	if s.store, err = openStore(f, log); err != nil {
		return nil, err
	}
	defer undo(&err, s.store.Close)

	limited := run.WithLimits(context.Background(), f.engineLimits())
	s.manager, err = startManager(limited, jobs.Config{
		Limits: f.jobLimits(),
		Store:  s.store, Log: log, DiedOfMemory: diedOfMemory(f.DataDir),
		OnFinish: func(job jobs.Job, tally jobs.Tally) {
			metrics.count(job, tally)
			log.Info("job ended", zap.String("job", job.ID), zap.String("owner", job.Owner), zap.String("state", string(job.State)),
				zap.String("sampler", tally.Sampler), zap.Duration("seconds", job.Finished.Sub(job.Created)))
		},
	}, metrics.registry)
	if err != nil {
		return nil, err
	}
	metrics.watch(s.manager, s.store, f.jobLimits())
	handler, err := handlers.New(handlers.Config{
		Jobs: s.manager, Store: s.store, Log: log, Metrics: metrics.registry,
		MaxBody: f.MaxBody * mebibyte, MaxJSONDepth: f.MaxJSONDepth, MaxStreams: f.MaxStreams, ClientTimeout: f.ClientTimeout,
		Origins: f.CORSOrigin, Tokens: tokens, LoopbackOnly: loopback,
	})
	if err != nil {
		s.manager.Close()
		return nil, err
	}
	connections := newConnections(f.MaxConnections)
	errorLog, _ := zap.NewStdLogAt(log, zap.ErrorLevel) // fails only for an unknown level
	s.http = &http.Server{
		Handler: connections.guard(handler), ConnState: connections.track, BaseContext: func(net.Listener) context.Context { return limited },
		ReadHeaderTimeout: f.ClientTimeout, MaxHeaderBytes: 64 << 10, IdleTimeout: 2 * time.Minute, ErrorLog: errorLog,
	}
	go func() {
		defer close(s.stopped)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.failure = err
		}
	}()
	return s, nil
}

// undo closes what a function has opened, if that function fails.
func undo(err *error, closeIt func() error) {
	if *err != nil {
		*err = errors.Join(*err, closeIt())
	}
}

// Close stops the server. Its unfinished jobs run again when one is next started on its directory.
func (s *Server) Close() error {
	// Stopping the jobs first ends the requests that wait for them. Downloads get a while to finish.
	s.manager.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	err := s.http.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = s.http.Close()
	}
	<-s.stopped
	return errors.Join(s.failure, err, s.store.Close())
}

func readTokens(path string) (handlers.Tokens, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--tokens-file: %w", err)
	}
	tokens, err := handlers.ParseTokens(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tokens, nil
}

func newLogger(level zapcore.Level) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(format), zapcore.Lock(os.Stderr), level))
}

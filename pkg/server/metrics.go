package server

import (
	"cmp"
	"context"
	"math"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// noSampler labels a job that has no single sampler, or that ended before it ran.
const noSampler = "none"

// metrics belong to one server, so that a process can hold several.
type metrics struct {
	registry                                          *prometheus.Registry
	ended, transitions, draws, gradients, divergences *prometheus.CounterVec
	waits, durations                                  prometheus.Histogram
}

func newMetrics() metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append(labels, "sampler"))
	}
	seconds := func(name, help string) prometheus.Histogram {
		return auto.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, 4, 12)})
	}
	m := metrics{
		registry:    registry,
		ended:       counter("chainmill_jobs_total", "Jobs that have ended.", "state"),
		transitions: counter("chainmill_transitions_total", "Transitions of the jobs that have ended."),
		draws:       counter("chainmill_draws_total", "Draws of the jobs that have ended."),
		gradients:   counter("chainmill_gradients_total", "Gradient evaluations of the jobs that have ended."),
		divergences: counter("chainmill_divergences_total", "Divergent transitions of the jobs that have ended."),
		waits:       seconds("chainmill_job_wait_seconds", "Time from a job's acceptance to its start."),
		durations:   seconds("chainmill_job_duration_seconds", "Time from a job's acceptance to its end."),
	}
	for _, state := range []jobs.State{jobs.Succeeded, jobs.Failed, jobs.Cancelled} {
		m.ended.WithLabelValues(string(state), noSampler)
	}
	return m
}

func (m metrics) count(job jobs.Job, tally jobs.Tally) {
	sampler := cmp.Or(tally.Sampler, noSampler)
	m.ended.WithLabelValues(string(job.State), sampler).Inc()
	m.transitions.WithLabelValues(sampler).Add(float64(job.Progress.Done))
	m.draws.WithLabelValues(sampler).Add(float64(tally.Draws))
	m.gradients.WithLabelValues(sampler).Add(float64(tally.Gradients))
	m.divergences.WithLabelValues(sampler).Add(float64(tally.Divergences))
	m.durations.Observe(job.Finished.Sub(job.Created).Seconds())
	if !job.Started.IsZero() {
		m.waits.Observe(job.Started.Sub(job.Created).Seconds())
	}
}

func (m metrics) watch(manager manager, store jobs.Store, limits jobs.Limits) {
	gauge := func(name, help string, read func() float64) {
		promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	gauge("chainmill_jobs_unfinished", "Jobs, and requests that compute, which have not ended.", func() float64 { return float64(manager.Load().Unfinished) })
	gauge("chainmill_jobs_queued", "Jobs that wait for memory.", func() float64 { return float64(manager.Load().Queued) })
	gauge("chainmill_workers_busy", "Workers that are computing.", func() float64 { return float64(manager.Load().BusyWorkers) })
	gauge("chainmill_memory_reserved_bytes", "Memory that running work has reserved.", func() float64 { return float64(manager.Load().ReservedMemory) })
	gauge("chainmill_working_memory_bytes", "Memory of bodies, data and models' variables.", func() float64 { return float64(manager.Load().WorkingMemory) })
	gauge("chainmill_storage_bytes", "Stored inputs and results.", func() float64 {
		usage, err := store.Usage(context.Background(), "")
		if err != nil {
			return math.NaN()
		}
		return float64(usage.Stored)
	})
	limit := promauto.With(m.registry).NewGaugeVec(prometheus.GaugeOpts{Name: "chainmill_limit", Help: "What the flags allow; 0 is no limit."}, []string{"of"})
	for of, value := range map[string]int64{
		"workers": int64(limits.Workers), "jobs": int64(limits.Jobs),
		"memory_bytes": limits.Memory, "working_memory_bytes": limits.WorkingMemory, "storage_bytes": limits.Storage,
	} {
		limit.WithLabelValues(of).Set(float64(value))
	}
}

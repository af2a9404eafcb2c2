package server

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// metrics belong to one server, so that a process can hold several.
type metrics struct {
	registry  *prometheus.Registry
	ended     *prometheus.CounterVec
	durations prometheus.Histogram
	work      prometheus.Counter
}

func newMetrics() metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	m := metrics{
		registry: registry,
		ended:    auto.NewCounterVec(prometheus.CounterOpts{Name: "chainmill_jobs_total", Help: "Jobs that have ended."}, []string{"state"}),
		durations: auto.NewHistogram(prometheus.HistogramOpts{
			Name: "chainmill_job_duration_seconds", Help: "Time from a job's acceptance to its end.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 12),
		}),
		work: auto.NewCounter(prometheus.CounterOpts{Name: "chainmill_transitions_total", Help: "Transitions of the jobs that have ended."}),
	}
	for _, state := range []jobs.State{jobs.Succeeded, jobs.Failed, jobs.Cancelled} {
		m.ended.WithLabelValues(string(state))
	}
	return m
}

func (m metrics) count(job jobs.Job) {
	m.ended.WithLabelValues(string(job.State)).Inc()
	m.durations.Observe(job.Finished.Sub(job.Created).Seconds())
	m.work.Add(float64(job.Progress.Done))
}

func (m metrics) watch(manager *jobs.Manager) {
	gauge := func(name, help string, read func(jobs.Load) int64) {
		promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read(manager.Load())) })
	}
	gauge("chainmill_jobs_unfinished", "Jobs, and requests that compute, which have not ended.", func(l jobs.Load) int64 { return int64(l.Unfinished) })
	gauge("chainmill_jobs_queued", "Jobs that wait for memory.", func(l jobs.Load) int64 { return int64(l.Queued) })
	gauge("chainmill_workers_busy", "Workers that are computing.", func(l jobs.Load) int64 { return int64(l.BusyWorkers) })
	gauge("chainmill_memory_reserved_bytes", "Memory that running jobs have reserved.", func(l jobs.Load) int64 { return l.ReservedMemory })
}

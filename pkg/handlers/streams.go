package handlers

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/chainmill/chainmill/pkg/fault"
)

// streams counts the reads of a job that may last: its events, a wait for it, and its downloads.
type streams struct {
	most, mostPerOwner int
	gauge              prometheus.Gauge

	mu     sync.Mutex
	total  int
	owners map[string]int
}

func newStreams(most int, severalOwners bool, metrics prometheus.Registerer) *streams {
	s := &streams{most: most, mostPerOwner: most, owners: map[string]int{},
		gauge: promauto.With(metrics).NewGauge(prometheus.GaugeOpts{Name: "chainmill_streams_open", Help: "Event streams, waits and downloads."})}
	if severalOwners {
		s.mostPerOwner = max(1, s.most/4)
	}
	return s
}

func (s *streams) open(owner string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owners[owner] >= s.mostPerOwner {
		return fault.New(fault.TooManyJobs, "you have %d event streams, waits and downloads open, which is the limit; close some, or raise --max-streams", s.owners[owner])
	} else if s.total >= s.most {
		return fault.New(fault.Unavailable, "the server has %d event streams, waits and downloads open, which is the limit; try again shortly", s.total)
	}
	s.total++
	s.owners[owner]++
	s.gauge.Inc()
	return nil
}

func (s *streams) close(owner string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total--
	s.owners[owner]--
	s.gauge.Dec()
}

package cluster

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// markerLife is how long the message that deleted a job is kept. Kept for good, they would fill the stream.
const markerLife = time.Hour

// tidyRecords works once in each markerLife. So it does as soon as a replica is back that may have missed a marker.
func (s *Store) tidyRecords(ctx context.Context) {
	for tidied := time.Now(); pause(ctx, readersGrace/4); {
		now := time.Now()
		if now.Sub(tidied) < markerLife {
			continue
		}
		err := s.tidyMarkers(ctx, now)
		if err == nil {
			tidied = now
		} else if !errors.Is(err, errAway) {
			s.log.Error("removing the markers of deleted jobs", zap.Error(err))
		}
	}
}

// tidyMarkers forgets the jobs whose markers others have removed, and removes the markers that are due.
func (s *Store) tidyMarkers(ctx context.Context, now time.Time) error {
	if err := s.current(ctx); err != nil {
		return err
	}
	s.index.mu.Lock()
	records, markers, position := maps.Clone(s.index.bySubject), maps.Clone(s.index.markers), s.index.position
	s.index.mu.Unlock()
	present, _, err := s.subjects(ctx, recordStream, recordPrefix+"*")
	if err != nil {
		return err
	}
	for subject, record := range records {
		if present[subject] > 0 {
			continue
		}
		_, err := s.lastMessage(ctx, s.records, subject) // a long list comes in pages, which may miss one
		if errors.Is(err, jobs.ErrNotFound) {
			s.index.forget(subject, record)
		} else if err != nil {
			return err
		}
	}
	for subject, marker := range markers {
		// Readers wait for the stream's last message, so that stays.
		if now.Sub(marker.seen) < markerLife || marker.sequence == position {
			continue
		}
		if present[subject] > 0 {
			err := s.records.Purge(ctx,
				jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(marker.sequence+1))
			if err != nil {
				return classify(err)
			}
		}
		s.index.mu.Lock()
		if s.index.markers[subject] == marker {
			delete(s.index.markers, subject)
		}
		s.index.mu.Unlock()
	}
	return nil
}

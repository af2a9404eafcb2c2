package cluster

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// census says which replicas had a lease. The broker lets leases lapse, so no two clocks are compared.
type census struct {
	leases map[string]uint64
	// position is where the index stood before the count. A later record may name a newer replica.
	position uint64
	// since is when this process's contact with the broker was last restored, and at the time of the count.
	since, at  time.Time
	reconnects uint64
}

// Ready returns why the store cannot be used, or nil if it can.
func (s *Store) Ready() error {
	if c := s.census.Load(); c == nil || !s.conn.IsConnected() || c.reconnects != s.conn.Stats().Reconnects {
		return errAway
	}
	return nil
}

// abandoned reports whether a job's holder has lost its lease. After an outage, everyone first gets the
// time to renew.
func (s *Store) abandoned(r *record) bool {
	c := s.census.Load()
	return c != nil && r.Holder != "" && r.Holder != s.name && r.revision <= c.position &&
		c.at.Sub(c.since) > s.lease && c.leases[leasePrefix+r.Holder] == 0
}

func (s *Store) keepLease(ctx context.Context) {
	for renewed := time.Now(); pause(ctx, min(retryPause, s.lease/5)); {
		if s.Ready() == nil && time.Since(renewed) < s.lease/5 {
			continue
		}
		renewed = time.Now()
		wasAway := s.census.Load() == nil
		if err := s.renew(ctx); err == nil && wasAway {
			s.log.Info("the broker is back")
		} else if errors.Is(err, errReplaced) {
			s.census.Store(nil)
			s.log.Error("leaving the cluster", zap.Error(err))
			return
		} else if err != nil && ctx.Err() == nil && s.census.Swap(nil) != nil {
			s.log.Warn("the broker is away", zap.Error(err))
		}
	}
}

// renew extends this process's lease, makes sure that the index is fed, and counts the replicas.
func (s *Store) renew(ctx context.Context) (err error) {
	next := census{at: time.Now(), reconnects: s.conn.Stats().Reconnects}
	if _, err := s.js.Publish(ctx, leasePrefix+s.name, nil); err != nil {
		// A broker that is full refuses leases too, but must stay in use so that jobs can be deleted.
		if err = classify(err); !errors.Is(err, jobs.ErrStorageFull) {
			return err
		}
		next.since = next.at
	}
	if last := s.census.Load(); last == nil || last.reconnects != next.reconnects {
		next.since = next.at
		if err := s.follow(ctx); err != nil {
			return err
		}
	} else if next.since.IsZero() {
		next.since = last.since
	}
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	next.position, _ = s.index.progress()
	if next.leases, _, err = s.subjects(ctx, leaseStream, leasePrefix+"*"); err != nil {
		return err
	}
	s.census.Store(&next)
	return nil
}

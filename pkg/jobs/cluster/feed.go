package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

var errReplaced = errors.New("the broker's data has been wiped or restored; restart this replica")

// follow feeds the index from where it stands, in place of any earlier feed.
func (s *Store) follow(ctx context.Context) error {
	if s.feed != nil {
		s.feed.Stop()
	}
	position, _ := s.index.progress()
	stream, err := s.js.Stream(ctx, recordStream)
	if err != nil {
		return classify(err)
	}
	// An index of other data would miss jobs, and their chunks would be purged as strays.
	if info := stream.CachedInfo(); info.State.LastSeq < position || info.Config.Metadata[identityKey] != s.records.CachedInfo().Config.Metadata[identityKey] {
		return errReplaced
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: position + 1, InactiveThreshold: time.Minute, MaxResetAttempts: 1,
	})
	if err != nil {
		return classify(err)
	}
	s.feed, err = consumer.Consume(func(message jetstream.Msg) {
		var next *record
		meta, err := message.Metadata()
		if err == nil && len(message.Data()) > 0 {
			err = json.Unmarshal(message.Data(), &next)
		}
		if err != nil {
			s.log.Error("reading a job's record", zap.String("subject", message.Subject()), zap.Error(err))
			return
		}
		s.index.apply(message.Subject(), meta.Sequence.Stream, next)
	})
	return classify(err)
}

// catchUp waits until the index has every write that was acknowledged, to anyone, before the call.
func (s *Store) catchUp(ctx context.Context) error {
	stream, err := s.js.Stream(ctx, recordStream)
	if err != nil {
		return classify(err)
	}
	return s.index.reach(ctx, stream.CachedInfo().State.LastSeq)
}

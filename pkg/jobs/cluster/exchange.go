package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// smallTimeout and pieceTimeout are the first waits for an answer. A node that stops takes some requests with it.
	smallTimeout, pieceTimeout = time.Second, 2 * time.Second
	// reconnectTime is long enough to connect to another node, if there is one.
	reconnectTime = time.Second
)

// persist repeats an exchange, which must be safe to repeat, while the broker changes nodes or leaders. It
// allows more time after each silence, in case the broker is only slow.
func persist[T any](
	ctx context.Context, s *Store, timeout time.Duration, exchange func(context.Context) (T, error),
) (T, error) {
	for begun := time.Now(); ; {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		answer, err := exchange(attempt)
		if attempt.Err() != nil {
			timeout = min(timeout*5/2, brokerTimeout)
		}
		cancel()
		patience := brokerTimeout
		if !s.conn.IsConnected() {
			patience = reconnectTime
		}
		err = classify(err)
		if !errors.Is(err, errAway) || time.Since(begun) > patience || !pause(ctx, retryPause/5) {
			return answer, err
		}
	}
}

// publish stores a message that replaces any other on its subject, or that names the one before it.
func (s *Store) publish(ctx context.Context, timeout time.Duration, message *nats.Msg) (*jetstream.PubAck, error) {
	return persist(ctx, s, timeout, func(ctx context.Context) (*jetstream.PubAck, error) {
		return s.js.PublishMsg(ctx, message)
	})
}

func (s *Store) lastMessage(ctx context.Context, in jetstream.Stream, subject string) (*jetstream.RawStreamMsg, error) {
	return persist(ctx, s, pieceTimeout, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return in.GetLastMsgForSubject(ctx, subject)
	})
}

func (s *Store) info(ctx context.Context, name string) (*jetstream.StreamInfo, error) {
	return persist(ctx, s, smallTimeout, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		stream, err := s.js.Stream(ctx, name)
		if err != nil {
			return nil, err
		}
		return stream.CachedInfo(), nil
	})
}

// subjects lists a stream's subjects that match a filter, and gives its last sequence number.
func (s *Store) subjects(ctx context.Context, name, filter string) (map[string]uint64, uint64, error) {
	info, err := persist(ctx, s, smallTimeout, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		stream, err := s.js.Stream(ctx, name) // a handle of its own, since Info writes to it
		if err != nil {
			return nil, err
		}
		return stream.Info(ctx, jetstream.WithSubjectFilter(filter))
	})
	if err != nil {
		return nil, 0, err
	}
	return info.State.Subjects, info.State.LastSeq, nil
}

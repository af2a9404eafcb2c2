package cluster

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/chainmill/chainmill/pkg/jobs"
)

func TestStoppingEachNodeInTurnCostsNoLease(t *testing.T) {
	t.Parallel()
	nodes, url := startNodes(t, &server.Options{})
	o, ctx := Options{URL: url, Lease: 10 * time.Second}, t.Context()
	holder, other := mustOpen(t, o), mustOpen(t, o)
	must(t, holder.add(ctx, record{Job: jobs.Job{ID: "held", State: jobs.Queued, Attempt: 1}, Holder: holder.name}))
	for i, node := range nodes {
		node.Stop()
		id := fmt.Sprint("job", i)
		eventually(t, func() error { return holder.Put(ctx, jobWith(id, 1)) })
		eventually(t, func() error {
			_, err := other.Get(ctx, id)
			return err
		})
		must(t, node.Resume())
		eventually(t, func() error {
			for _, part := range shares {
				info, err := other.info(ctx, part.stream)
				if err != nil {
					return err
				}
				for _, peer := range info.Cluster.Replicas {
					if !peer.Current || peer.Offline {
						return errors.New("a node is behind")
					}
				}
			}
			return other.takeCensus(ctx)
		})
		if other.census.Load().leases[leasePrefix+holder.name] == 0 {
			t.Errorf("the lease lapsed when node %d stopped", i)
		}
	}
}

func TestTheIndexDoesNotDependOnItsFeed(t *testing.T) {
	t.Parallel()
	s, ctx := newBroker(t, &server.Options{})(), t.Context()
	consumers := func() (names []string) {
		for name := range s.records.ConsumerNames(ctx).Name() {
			names = append(names, name)
		}
		return names
	}
	exists := func() error {
		if len(consumers()) == 0 {
			return errors.New("there is no consumer")
		}
		return nil
	}
	eventually(t, exists)
	must(t, s.records.DeleteConsumer(ctx, consumers()[0]))
	must(t, errors.Join(s.Put(ctx, jobWith("a", 1)), s.Put(ctx, jobWith("b", 1))))
	eventually(t, exists)
}

// A write that is slow to be answered is repeated, and then conflicts with itself.
func TestAWriteThatMeetsItselfIsDoneOnce(t *testing.T) {
	s, ctx := newBroker(t, &server.Options{})(), t.Context()
	next, changes := &record{Job: jobs.Job{ID: "a"}}, 0
	text, err := jobs.EncodeRecord(next)
	must(t, errors.Join(err, s.update(ctx, subjectOf(next.Job), func(*record) (*record, error) {
		changes++
		return next, s.write(ctx, subjectOf(next.Job), 0, text)
	})))
	if position, _ := s.index.progress(); changes != 1 || position != 1 {
		t.Errorf("the change was made %d times, and written %d times", changes, position)
	}
}

func TestADamagedRecordHoldsNothingUp(t *testing.T) {
	s, ctx := newBroker(t, &server.Options{})(), t.Context()
	job := jobWith("a", 1)
	job.Owner = "ann"
	must(t, s.Put(ctx, job))
	_, err := s.publish(ctx, brokerTimeout, &nats.Msg{Subject: subjectOf(job), Data: make([]byte, 100)})
	must(t, err)
	list, err := s.List(ctx, "ann", "", 9)
	if err != nil || len(list) != 1 || !list[0].Unreadable || !strings.Contains(list[0].Fault.Message, "damaged") {
		t.Fatalf("the list is %+v, %v", list, err)
	}
	must(t, s.Delete(ctx, "a"))
}

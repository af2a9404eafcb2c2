package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/cluster/brokertest"
)

func startNodes(t *testing.T, options *server.Options) (nodes []*brokertest.Broker, url string) {
	options.StoreDir = t.TempDir()
	nodes, err := brokertest.StartCluster(3, options)
	for _, node := range nodes {
		t.Cleanup(node.Stop)
		url += node.URL + ","
	}
	must(t, err)
	return nodes, url
}

// eventually waits out elections, and a busy machine.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	err := try()
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); err = try() {
		time.Sleep(50 * time.Millisecond)
	}
	must(t, err)
}

func mustOpen(t *testing.T, o Options) (s *Store) {
	eventually(t, func() (err error) {
		s, err = tryOpen(t, o)
		return err
	})
	return s
}

func setLimit(t *testing.T, s *Store, name string, bytes int64) {
	info, err := s.info(t.Context(), name)
	must(t, err)
	info.Config.MaxBytes = bytes
	delete(info.Config.Metadata, limitKey)
	_, err = s.js.UpdateStream(t.Context(), info.Config)
	must(t, err)
}

// unlimit leaves the streams as the first release made them.
func unlimit(t *testing.T) func(*Store) {
	return func(s *Store) {
		for _, part := range shares {
			setLimit(t, s, part.stream, -1)
		}
	}
}

func limitsOf(t *testing.T, s *Store) (limits []int64, total int64) {
	for _, part := range shares {
		info, err := s.info(t.Context(), part.stream)
		must(t, err)
		limits, total = append(limits, info.Config.MaxBytes), total+info.Config.MaxBytes
	}
	return limits, total
}

// fill stores jobs until one is refused for want of room.
func fill(t *testing.T, s *Store, job func(n int) jobs.Job) (stored []jobs.Job) {
	for n := range 1000 {
		next := job(n)
		err := s.Put(t.Context(), next)
		if errors.Is(err, jobs.ErrStorageFull) {
			return stored
		}
		must(t, err)
		stored = append(stored, next)
	}
	t.Fatal("the broker never filled")
	return nil
}

const brokerRoom = 4 << 20

func withAccountLimit(t *testing.T, bytes int) *server.Options {
	options := new(server.Options)
	must(t, options.ProcessConfigString(fmt.Sprintf(
		`accounts { mill { jetstream { max_file: %d }, users: [{user: mill}] } }, no_auth_user: mill`, bytes)))
	return options
}

func TestAFullClusterStillDeletes(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]*server.Options{
		"server":  {JetStreamMaxStore: brokerRoom, JetStreamMaxMemory: 1 << 20},
		"account": withAccountLimit(t, 3*brokerRoom), // it counts each copy
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, url := startNodes(t, options)
			ctx, o := t.Context(), Options{URL: url, Storage: 10 << 30}
			released, old := mustOpen(t, o), jobWith("old", 1<<20)
			unlimit(t)(released)
			must(t, released.Put(ctx, old))

			// Replicas that start together must leave the streams most of the room, and no more.
			var replicas [2]*Store
			var starts sync.WaitGroup
			for i := range replicas {
				starts.Go(func() { replicas[i], _ = tryOpen(t, o) })
			}
			starts.Wait()
			s := replicas[0]
			if s == nil || replicas[1] == nil {
				t.Fatal("a replica did not start")
			}
			if limits, total := limitsOf(t, s); slices.Min(limits) <= 0 || total > brokerRoom || total < brokerRoom*2/3 {
				t.Fatalf("the streams' limits are %v", limits)
			}

			large := fill(t, s, func(n int) jobs.Job { return jobWith(fmt.Sprint("large", n), 600<<10) })
			fill(t, s, func(n int) jobs.Job { return jobWith(fmt.Sprint("small", n), 40<<10) })
			wordy := fill(t, s, func(n int) jobs.Job {
				job := jobWith(fmt.Sprint("wordy", n), 0)
				job.Label = strings.Repeat("x", 20<<10)
				return job
			})
			if usage, err := s.Usage(ctx, ""); err != nil || usage.Free > 0 {
				t.Errorf("the usage is %+v, %v", usage, err)
			}

			late := mustOpen(t, o)
			if content, err := old.Chunks.Stored().Read(ctx, late, "a"); err != nil || len(content) != 1<<20 {
				t.Errorf("the oldest job has %d bytes, %v", len(content), err)
			}
			if _, err := late.publish(ctx, brokerTimeout, nats.NewMsg(leasePrefix+late.name)); err != nil {
				t.Errorf("a lease got %v", err)
			}
			for _, job := range slices.Concat(large, wordy[:len(wordy)/2]) {
				must(t, late.Delete(ctx, job.ID))
			}
			must(t, late.purgeDue(ctx, time.Now().Add(2*readersGrace)))
			// Nodes tell each other of an account's usage only every second or two.
			eventually(t, func() error { return s.Put(ctx, jobWith("later", 500<<10)) })
		})
	}
}

func TestAJobCanBeDeletedFromAFullStreamOfRecords(t *testing.T) {
	s, ctx := newBroker(t, &server.Options{})(), t.Context()
	job := jobWith("a", 1)
	must(t, errors.Join(s.Put(ctx, job), s.Put(ctx, job), s.Put(ctx, jobWith("b", 1))))
	info, err := s.info(ctx, recordStream)
	must(t, err)
	setLimit(t, s, recordStream, int64(info.State.Bytes))
	must(t, s.Delete(ctx, "a"))

	// The limit is now the operator's.
	must(t, s.fitStreams(ctx))
	if limits, _ := limitsOf(t, s); limits[1] != int64(info.State.Bytes) {
		t.Errorf("the limits are %v", limits)
	}
}

func TestMarkersAreRemovedAndNotMissed(t *testing.T) {
	s, ctx := newBroker(t, &server.Options{})(), t.Context()
	job := jobWith("deleted", 1)
	must(t, s.Put(ctx, job))
	stale := s.index.at(subjectOf(job))
	must(t, errors.Join(s.Delete(ctx, job.ID), s.Put(ctx, jobWith("kept", 1))))
	must(t, errors.Join(s.Put(ctx, jobWith("last", 1)), s.Delete(ctx, "last")))
	for _, step := range []struct {
		after    time.Duration
		subjects int
	}{{0, 3}, {2 * markerLife, 2}} {
		must(t, s.tidyMarkers(ctx, time.Now().Add(step.after)))
		if left, _, err := s.subjects(ctx, recordStream, ">"); len(left) != step.subjects {
			t.Errorf("after %s there are %v (%v)", step.after, left, err)
		}
	}
	// A replica that was cut off meanwhile still has the job.
	for name, notice := range map[string]func(context.Context) error{
		"tidying":  func(ctx context.Context) error { return s.tidyMarkers(ctx, time.Now()) },
		"deleting": func(ctx context.Context) error { return s.Delete(ctx, job.ID) },
	} {
		s.index.mu.Lock()
		s.index.replace(subjectOf(job), 1, stale)
		s.index.mu.Unlock()
		must(t, notice(ctx))
		if list, err := s.List(ctx, "", "", 9); err != nil || len(list) != 1 || list[0].ID != "kept" {
			t.Errorf("after %s the jobs are %v (%v)", name, list, err)
		}
	}
}

func TestAnAccountThatRequiresLimits(t *testing.T) {
	options := new(server.Options)
	must(t, options.ProcessConfigString(`no_auth_user: mill
		accounts { mill { jetstream { max_bytes_required: true, disk_max_stream_bytes: 2MB }, users: [{user: mill}] } }`))
	s := newBroker(t, options)()
	must(t, s.Put(t.Context(), jobWith("a", 1<<20)))
}

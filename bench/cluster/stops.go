package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
)

type stops struct {
	Stops int           `default:"10" help:"Times to stop a node; every other time it is as a lame duck."`
	Down  time.Duration `default:"12s" help:"How long a node stays down, which should be more than the lease of 10s."`
}

func (c *stops) Run() (err error) {
	s, err := newSite(3)
	if err != nil {
		return err
	}
	defer func() { s.close(err) }()
	replicas, err := s.replicas(2, "--nats-lease=10s")
	if err != nil {
		return err
	}
	var endless job
	err = retry(func() error {
		return replicas[0].call(http.MethodPost, "/v1/jobs", "endless", walk(1, 1, 1e9, ""), &endless)
	})
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	var watchers sync.WaitGroup
	outages := make([]time.Duration, len(replicas))
	for i, replica := range replicas {
		watchers.Go(func() { outages[i] = longestOutage(ctx, replica) })
	}
	for n := 0; n < c.Stops && err == nil; n++ {
		err = c.restart(s.brokers[n%3], n%2 == 1)
	}
	stop()
	watchers.Wait()
	takeovers, logErr := s.takeovers()
	if err = errors.Join(err, logErr); err != nil {
		return err
	}
	fmt.Printf("%d stops of a node: the replicas were unready for at most %v, and the job was taken over %d times\n",
		c.Stops, outages, takeovers)
	if takeovers > 0 || outages[0]+outages[1] > 0 {
		return errors.New("a node's stop disturbed the replicas")
	}
	return nil
}

func (c *stops) restart(node *process, lameDuck bool) error {
	command := natsserver.CommandQuit
	if lameDuck {
		command = "ldm"
	}
	err := natsserver.ProcessSignal(command, fmt.Sprint(node.command.Process.Pid))
	if err != nil {
		return err
	}
	_ = node.command.Wait() // its status depends on the signal
	time.Sleep(c.Down)
	err = retry(node.start)
	time.Sleep(c.Down / 3) // for it to catch up
	return err
}

// longestOutage probes a replica until ctx ends.
func longestOutage(ctx context.Context, replica *process) (longest time.Duration) {
	for ready := time.Now(); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if replica.call(http.MethodGet, "/readyz", "", "", nil) == nil {
			ready = time.Now()
		} else {
			longest = max(longest, time.Since(ready))
		}
	}
	return longest
}

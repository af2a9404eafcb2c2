package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainmill/chainmill/bench/internal/client"
)

// extremeFlags choose the requests of the trial. Each follows from its seed alone.
type extremeFlags struct {
	Count   int           `default:"10000" help:"How many requests the extremes trial makes."`
	Seed    int           `default:"1" help:"The seed of the first; the others count on from it."`
	Cap     int           `default:"2048" help:"The MiB past which a server is killed."`
	Servers int           `default:"2" help:"How many servers share the requests."`
	Timeout time.Duration `default:"30ms" help:"How long a job may run; more lets larger ones finish."`
	Slow    time.Duration `default:"5s" help:"Print the requests that take longer than this."`
}

// tally counts outcomes by route.
type tally struct {
	mu       sync.Mutex
	outcomes map[string]map[string]int
	failures int
	peakMiB  float64
}

// extremes sends requests that are extreme in one or two sizes. None may kill a server or get a 500, and
// every job that is accepted must be there to read.
func (c *command) extremes(dir string) error {
	t := &tally{outcomes: map[string]map[string]int{}}
	var taken atomic.Int64
	next := func() (seed int, more bool) {
		n := int(taken.Add(1))
		return c.Extremes.Seed + n - 1, n <= c.Extremes.Count
	}
	began := time.Now()
	var servers errgroup.Group
	for range c.Extremes.Servers {
		servers.Go(func() error {
			for {
				done, err := c.untilFailure(dir, next, t)
				if done || err != nil {
					return err
				}
			}
		})
	}
	err := servers.Wait()
	for _, route := range slices.Sorted(maps.Keys(t.outcomes)) {
		fmt.Printf("%-32s %v\n", route, t.outcomes[route])
	}
	fmt.Printf("%d requests in %.0f s; peak memory %.0f MiB\n",
		c.Extremes.Count, time.Since(began).Seconds(), t.peakMiB)
	if t.failures > 0 {
		return errors.Join(err, fmt.Errorf("%d requests failed; --extremes-seed repeats one", t.failures))
	}
	return err
}

// untilFailure gives requests to a fresh server, until one fails or there are no more.
func (c *command) untilFailure(parent string, next func() (int, bool), t *tally) (done bool, err error) {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	p, err := c.startCapped(dir, c.Extremes.Cap, "--workers=2",
		fmt.Sprint("--max-run-time=", c.Extremes.Timeout),
		fmt.Sprint("--max-request-time=", time.Second+c.Extremes.Timeout))
	if err != nil {
		return false, err
	}
	defer p.kill()
	for seed, more := next(); more; seed, more = next() {
		began, e := time.Now(), newExtreme(seed, c.Extremes.Cap)
		outcome, failure := p.tryExtreme(e)
		peak, err := p.peakMiB()
		if err != nil || peak > float64(c.Extremes.Cap) {
			failure = errors.Join(errors.New("the server died, or passed its cap"), failure)
		}
		t.add(e.route(), outcome, peak, failure)
		if took := time.Since(began); failure != nil {
			fmt.Printf("FAILED seed %d: %v\n%v\n", seed, failure, e)
			return false, nil
		} else if took > c.Extremes.Slow {
			fmt.Printf("slow seed %d: %.1f s, %s\n%v\n", seed, took.Seconds(), outcome, e)
		}
	}
	return true, nil
}

func (t *tally) add(route, outcome string, peakMiB float64, failure error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.outcomes[route] == nil {
		t.outcomes[route] = map[string]int{}
	}
	if failure != nil {
		t.failures, outcome = t.failures+1, "FAILED"
	}
	t.outcomes[route][outcome]++
	t.peakMiB = max(t.peakMiB, peakMiB)
}

// tryExtreme returns the state of the job that was made, or else the status of the reply.
func (p *process) tryExtreme(e extreme) (outcome string, err error) {
	if e.job == nil {
		return p.ask(e.call, nil)
	}
	var job jobHead
	if outcome, err = p.ask(*e.job, &job); err != nil || job.id() == "" {
		return outcome, err
	}
	outcome = job.state()
	err = p.readJob(job, e.download)
	if err == nil && e.call.path != "" {
		e.call.path = strings.ReplaceAll(e.call.path, theJob, job.id())
		e.call.body = strings.ReplaceAll(e.call.body, theJob, job.id())
		var another jobHead
		outcome, err = p.ask(e.call, &another)
		if err == nil && strings.Contains(e.call.path, "/continue") && another.id() != "" {
			err = errors.Join(p.readJob(another, e.download), p.Delete(client.Job{ID: another.id()}))
		}
	}
	if err != nil {
		return outcome, err
	}
	return outcome, p.Delete(client.Job{ID: job.id()})
}

// jobHead keeps the start of a job's reply, which may be too large to decode.
type jobHead struct{ text []byte }

func (h *jobHead) Write(text []byte) (int, error) {
	h.text = append(h.text, text[:min(len(text), 100-len(h.text))]...)
	return len(text), nil
}

func (h jobHead) member(name string) string {
	_, value, _ := strings.Cut(string(h.text), `"`+name+`":"`)
	value, _, _ = strings.Cut(value, `"`)
	return value
}

func (h jobHead) id() string    { return h.member("id") }
func (h jobHead) state() string { return h.member("state") }

// ask sends a call, which may be refused, though not with a 500 or at great length.
func (p *process) ask(c call, head *jobHead) (status string, err error) {
	sender, body := p.Client, []byte(c.body)
	if c.contentType != "" {
		sender = sender.With("Content-Type", c.contentType)
	}
	if c.gzipped {
		sender = sender.With("Content-Encoding", "gzip")
	}
	err = sender.Send(c.method, c.path, body, cmp.Or(head, new(jobHead)))
	problem, refused := errors.AsType[*client.Problem](err)
	switch {
	case !refused:
		return "ok", err
	case problem.Status == http.StatusInternalServerError || len(problem.Detail) > longestDetail:
		return "", fmt.Errorf("%d bytes of %.300s", len(problem.Detail), problem.Error())
	}
	return fmt.Sprint(problem.Status), nil
}

// longestDetail bounds a refusal, and longestListing a listing of one job.
const longestDetail, longestListing = 8 << 10, 64 << 10

// readJob reads a job that has ended, lists it, and downloads it. Only what a job lacks may be refused.
func (p *process) readJob(job jobHead, download string) error {
	var listing bytes.Buffer
	if err := p.Send(http.MethodGet, "/v1/jobs?limit=1", nil, &listing); err != nil {
		return fmt.Errorf("listing: %w", err)
	} else if listing.Len() > longestListing || bytes.Contains(listing.Bytes(), []byte(`"status":500`)) {
		return fmt.Errorf("the listing has %d bytes: %.600s", listing.Len(), &listing)
	}
	for _, path := range []string{"", download} {
		err := p.Send(http.MethodGet, "/v1/jobs/"+job.id()+path, nil, io.Discard)
		problem, refused := errors.AsType[*client.Problem](err)
		lacks := refused && (problem.Status == http.StatusConflict || problem.Status == http.StatusUnprocessableEntity)
		if err != nil && !lacks {
			return fmt.Errorf("reading the job%s: %w", path, err)
		}
	}
	return nil
}

// gzipRepeating compresses a text whose middle is repeated. Like [gzipBomb], it repeats whole members.
func gzipRepeating(before, unit string, times int, after string) string {
	member := func(text string) string {
		var packed strings.Builder
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // which is a valid level
		_, _ = io.WriteString(w, text)                       // a builder takes everything
		_ = w.Close()
		return packed.String()
	}
	each := min(times, 1<<18/len(unit)+1)
	return member(before) + strings.Repeat(member(strings.Repeat(unit, each)), times/each) +
		member(strings.Repeat(unit, times%each)+after)
}

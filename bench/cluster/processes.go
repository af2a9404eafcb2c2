package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// patience bounds every wait.
const patience = 3 * time.Minute

// retry calls try until it succeeds, or patience runs out.
func retry(try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// process is a broker or a replica, which can be killed and started again.
type process struct {
	role    string
	args    []string
	log     io.Writer
	command *exec.Cmd
	url     atomic.Pointer[string] // of a replica, while it is up
}

func (p *process) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self, p.args...)
	command.Env, command.Stderr = append(os.Environ(), roleVariable+"="+p.role), p.log
	out, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	p.command = command
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		p.kill()
		return fmt.Errorf("a %s did not start", p.role)
	}
	words := strings.Fields(line)
	p.url.Store(&words[len(words)-1])
	return nil
}

func (p *process) kill() {
	p.url.Store(nil)
	if p.command != nil {
		_, _ = p.command.Process.Kill(), p.command.Wait() // it may have ended by itself
		p.command = nil
	}
}

type refusal struct {
	status int
	body   []byte
}

func (r refusal) Error() string { return fmt.Sprintf("status %d: %s", r.status, r.body) }

// call sends a request to a replica and decodes the reply. The key and the reply may be empty.
func (p *process) call(method, path, key, body string, reply any) error {
	url := p.url.Load()
	if url == nil {
		return errors.New("the replica is down")
	}
	request, err := http.NewRequest(method, *url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = refusal{response.StatusCode, text}
	}
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(text, reply)
}

type job struct {
	ID, State string
	Draws     json.RawMessage
	Result    outcome
}

// outcome is the part of a result that does not depend on the clock.
type outcome struct {
	Summary, Chains json.RawMessage
	Cells           []struct{ Result outcome }
}

// run submits a request and waits for it to succeed.
func (p *process) run(request, query string) (j job, err error) {
	if err = p.call(http.MethodPost, "/v1/jobs?wait="+patience.String()+query, "", request, &j); err == nil && j.State != "succeeded" {
		err = fmt.Errorf("a job is %s", j.State)
	}
	return j, err
}

// site is a directory, and the processes that use it.
type site struct {
	dir       string
	log       *os.File
	processes []*process
	brokers   []*process
	natsFlags []string
}

// newSite starts a JetStream of some nodes, which syncs every write. Settings are more lines of its jetstream block.
func newSite(nodes int, settings ...string) (_ *site, err error) {
	s := new(site)
	if s.dir, err = os.MkdirTemp("", "chainmill-cluster-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close(err)
		}
	}()
	if s.log, err = os.Create(filepath.Join(s.dir, "log")); err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(2 * nodes)
	if err != nil {
		return nil, err
	}
	clients, routes := addresses[:nodes], addresses[nodes:]
	for i := range nodes {
		name := fmt.Sprint("broker", i)
		config := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream {\nstore_dir: %q\nsync_interval: always\n%s\n}\n",
			name, clients[i], filepath.Join(s.dir, name), strings.Join(settings, "\n"))
		if nodes > 1 {
			config += fmt.Sprintf("cluster { name: bench, listen: %q, routes: [\"nats://%s\"] }\n", routes[i], strings.Join(routes, `", "nats://`))
		}
		file := filepath.Join(s.dir, name+".conf")
		if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
			return nil, err
		}
		s.brokers = append(s.brokers, s.add("broker", file))
		if err := s.brokers[i].start(); err != nil {
			return nil, err
		}
	}
	s.natsFlags = []string{"--nats-url=" + strings.Join(clients, ","), fmt.Sprint("--nats-copies=", nodes), "--nats-lease=2s"}
	return s, nil
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

func (s *site) add(role string, args ...string) *process {
	p := &process{role: role, args: args, log: s.log}
	s.processes = append(s.processes, p)
	return p
}

// server starts a server of one worker, which is a replica if it is given natsFlags.
func (s *site) server(flags ...string) (*process, error) {
	dir := filepath.Join(s.dir, fmt.Sprint("server", len(s.processes)))
	p := s.add("replica", append([]string{"--addr=127.0.0.1:0", "--workers=1", "--data-dir=" + dir}, flags...)...)
	return p, retry(p.start)
}

// replicas starts some replicas.
func (s *site) replicas(count int, flags ...string) (replicas []*process, err error) {
	for range count {
		replica, err := s.server(slices.Concat(s.natsFlags, flags)...)
		if err != nil {
			return nil, err
		}
		replicas = append(replicas, replica)
	}
	return replicas, nil
}

// takeovers counts the times that a job has passed from a replica without a lease to another.
func (s *site) takeovers() (int, error) {
	log, err := os.ReadFile(s.log.Name())
	return bytes.Count(log, []byte("took a job over")), err
}

// close ends the processes. After a failure, it keeps their files.
func (s *site) close(failure error) {
	for _, p := range s.processes {
		p.kill()
	}
	s.log.Close()
	if failure != nil {
		fmt.Println("the processes' log and files are in", s.dir)
	} else if err := os.RemoveAll(s.dir); err != nil {
		fmt.Println(err)
	}
}

// walk returns a request for a random walk that keeps 100 draws of each chain.
func walk(seed, chains, thin int, more string) string {
	return fmt.Sprintf(`{"model": {"distribution": "normal", "params": {"mean": 3, "sd": 2}}, "sampler": {"name": "mh"},
		"seed": %d, "chains": %d, "draws": 100, "thin": %d%s}`, seed, chains, thin, more)
}

package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chainmill/chainmill/bench/internal/client"
)

// process is a running server, with a client of it.
type process struct {
	*client.Client
	command *exec.Cmd
}

// start runs a command line that ends in the server and some flags.
func start(dir string, line ...string) (*process, error) {
	line = slices.Concat(line, []string{"--addr=127.0.0.1:0", "--data-dir=" + dir, "--log-level=error"})
	p := &process{command: exec.Command(line[0], line[1:]...)}
	p.command.Stderr = os.Stderr
	output, err := p.command.StdoutPipe()
	if err == nil {
		err = p.command.Start()
	}
	if err != nil {
		return nil, err
	}
	greeting, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the server did not start: %w", p.command.Wait())
	}
	p.Client = client.At(strings.TrimSpace(greeting[strings.LastIndex(greeting, " "):]))
	return p, nil
}

// kill sends SIGKILL and waits. It does nothing to a process that has gone.
func (p *process) kill() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}

func (p *process) submit(query, request string) (job client.Job, err error) {
	err = p.Call(http.MethodPost, "/v1/jobs"+query, []byte(request), &job)
	return job, err
}

func (p *process) await(id, wait string) (job client.Job, err error) {
	err = p.Call(http.MethodGet, "/v1/jobs/"+id+"?wait="+wait, nil, &job)
	return job, err
}

// digest hashes what a path serves.
func (p *process) digest(path string) (string, error) {
	hash := sha256.New()
	err := p.Send(http.MethodGet, path, nil, hash)
	return string(hash.Sum(nil)), err
}

// gauges reads metrics that have no labels.
func (p *process) gauges(names ...string) ([]float64, error) {
	var text bytes.Buffer
	if err := p.Send(http.MethodGet, "/metrics", nil, &text); err != nil {
		return nil, err
	}
	return numbersAfter(text.Bytes(), names...)
}

// peakMiB is the most memory that the process has held, as Linux tells it.
func (p *process) peakMiB() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	if err != nil {
		return 0, err
	}
	peak, err := numbersAfter(status, "VmHWM:")
	return peak[0] / 1024, err
}

// numbersAfter reads the number that follows each name at the start of a line.
func numbersAfter(text []byte, names ...string) (numbers []float64, err error) {
	numbers = make([]float64, len(names))
	for i, name := range names {
		match := regexp.MustCompile(`(?m)^` + name + `\s+(\S+)`).FindSubmatch(text)
		if match == nil {
			return numbers, fmt.Errorf("there is no %s", name)
		}
		if numbers[i], err = strconv.ParseFloat(string(match[1]), 64); err != nil {
			return numbers, err
		}
	}
	return numbers, nil
}

// walk returns a request for a random walk on a normal, with some more fields.
func walk(format string, args ...any) string {
	return `{"model": {"distribution": "normal", "params": {"mean": 3, "sd": 2.236}}, "sampler": {"name": "mh", "proposal_variance": 10}, ` +
		fmt.Sprintf(format, args...) + `}`
}

// stan returns a request for a program, with some more fields that each follow a comma.
func stan(program, fields string) string {
	text, _ := json.Marshal(program)
	return `{"model": {"stan": ` + string(text) + `}` + fields + `}`
}

// endless never finishes a gradient.
const endless = `parameters { real x; } model { real y = x; while (y == y) { y = y * 1; } x ~ normal(y, 1); }`

// spinning does the same in constant memory.
const spinning = `parameters { real x; } model { int i = 0; while (x == x) { i = 1 - i; } x ~ normal(0, 1); }`

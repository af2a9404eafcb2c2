// Package client runs a server on loopback, with its own temporary store, and calls it over HTTP.
package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/server"
)

// Object is the JSON object of a request.
type Object = map[string]any

// Client is a server and a connection to it.
type Client struct {
	server *server.Server
	dir    string
	url    string
	header http.Header
	http   *http.Client
}

// Start starts a server with some more flags.
func Start(flags ...string) (*Client, error) {
	dir, err := os.MkdirTemp("", "chainmill-bench-")
	if err != nil {
		return nil, err
	}
	s, err := server.Start(append([]string{"--addr=127.0.0.1:0", "--data-dir=" + dir, "--log-level=error"}, flags...)...)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	c := At(s.URL)
	c.server, c.dir = s, dir
	return c, nil
}

// At returns a client of a server that the caller has started, and will stop.
func At(url string) *Client {
	return &Client{url: url, header: http.Header{}, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
}

// With returns a client that also sends a header.
func (c Client) With(name, value string) *Client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return &c
}

// Close stops the server and removes its store.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return errors.Join(c.server.Close(), os.RemoveAll(c.dir))
}

// Send makes a request and copies the reply to w. A problem document becomes an error.
func (c *Client) Send(method, path string, body []byte, w io.Writer) error {
	request, err := http.NewRequest(method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		var problem Problem
		if err := json.NewDecoder(response.Body).Decode(&problem); err != nil {
			return err
		}
		return &problem
	}
	_, err = io.Copy(w, response.Body)
	return err
}

// Call makes a request and decodes the reply.
func (c *Client) Call(method, path string, body []byte, reply any) error {
	var text bytes.Buffer
	if err := c.Send(method, path, body, &text); err != nil {
		return err
	}
	return json.Unmarshal(text.Bytes(), reply)
}

// Post sends a value as JSON and decodes the reply.
func (c *Client) Post(path string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return c.Call(http.MethodPost, path, body, reply)
}

// Problem is the server's account of an error.
type Problem struct {
	Status int
	Detail string
	Line   int
}

func (p *Problem) Error() string {
	if p.Line > 0 {
		return fmt.Sprintf("%d at line %d: %s", p.Status, p.Line, p.Detail)
	}
	return fmt.Sprintf("%d: %s", p.Status, p.Detail)
}

// Job is the part of a job's reply that benchmarks read.
type Job struct {
	ID, State string
	Result    engine.Result
	Warnings  []engine.Warning
	Error     *Problem
}

// Run submits the JSON of a request and waits for the job to succeed.
func (c *Client) Run(request []byte) (job Job, err error) {
	if err = c.Call(http.MethodPost, "/v1/jobs?wait=24h", request, &job); err == nil && job.Error != nil {
		err = job.Error
	}
	return job, err
}

// Draws downloads a job's draws, by variable and chain.
func (c *Client) Draws(job Job) (map[string][][]float64, error) {
	var reply struct {
		Draws map[string][][]diagnostics.Stat
	}
	if err := c.Call(http.MethodGet, "/v1/jobs/"+job.ID+"/draws", nil, &reply); err != nil {
		return nil, err
	}
	draws := map[string][][]float64{}
	for variable, chains := range reply.Draws {
		for _, chain := range chains {
			values := make([]float64, len(chain))
			for i, value := range chain {
				values[i] = float64(value)
			}
			draws[variable] = append(draws[variable], values)
		}
	}
	return draws, nil
}

// Delete removes a job.
func (c *Client) Delete(job Job) error {
	return c.Send(http.MethodDelete, "/v1/jobs/"+job.ID, nil, io.Discard)
}

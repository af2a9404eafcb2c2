package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"

	"github.com/chainmill/chainmill/bench/internal/client"
	"github.com/chainmill/chainmill/bench/internal/corpus"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/plot"
)

const smallValues = 8000

// timeCall reports the time of a request that handles so many values.
func (c *command) timeCall(what string, values int, through *client.Client, method, path string, body []byte) error {
	seconds, err := c.seconds(func() error { return through.Send(method, path, body, io.Discard) })
	if err == nil {
		report(fmt.Sprintf("%s (%.0f ns a value)", what, 1e9*seconds/float64(values)), 1e3*seconds, "ms")
	}
	return err
}

// eachShape runs a small job, a long one and a wide one, and gives each to use.
func (c *command) eachShape(request func(variables, draws int) engine.Request, use func(shape string, values int, path string) error) error {
	const chains = 4
	for _, size := range [][2]int{{2, smallValues / 2 / chains}, {4, c.Values / 4 / chains}, {max(2, c.Values/1000), 1000 / chains}} {
		job, err := c.service.Run(encode(request(size[0], size[1])))
		if err != nil {
			return err
		}
		err = use(fmt.Sprintf("%d variables of %d draws", size[0], chains*size[1]), chains*size[0]*size[1], "/v1/jobs/"+job.ID)
		if err = errors.Join(err, c.service.Delete(job)); err != nil {
			return err
		}
	}
	return nil
}

func (c *command) downloads() error {
	return c.eachShape(simulation, func(shape string, values int, path string) (err error) {
		for _, way := range [][2]string{{"json", "identity"}, {"csv", "identity"}, {"csv", "gzip"}, {"stan-csv", "identity"}, {"arrow", "identity"}} {
			what := fmt.Sprintf("%s as %s, %s", way[0], way[1], shape)
			err = errors.Join(err, c.timeCall(what, values, c.service.With("Accept-Encoding", way[1]), http.MethodGet, path+"/draws?format="+way[0], nil))
		}
		return err
	})
}

func (c *command) plots() error {
	walk := func(variables, draws int) engine.Request {
		request := independent(variables)
		request.Sampler, request.Warmup, request.Draws, request.Keep.Proposals = []byte(`{"name": "mh", "proposal_sd": 1}`), new(0), draws, true
		return request
	}
	return c.eachShape(walk, func(shape string, values int, path string) (err error) {
		for _, kind := range plot.Kinds {
			for _, format := range []string{".json", ".svg", ".png"} {
				err = errors.Join(err, c.timeCall(kind.Name+format+", "+shape, values, c.service, http.MethodGet, path+"/plots/"+kind.Name+format, nil))
			}
		}
		return err
	})
}

func (c *command) analyses() error {
	return c.eachShape(simulation, func(shape string, values int, path string) error {
		return errors.Join(
			c.timeCall("summary with an interval, "+shape, values, c.service, http.MethodGet, path+"/summary?hdi=0.9", nil),
			c.timeCall("LOO, "+shape, values, c.service, http.MethodGet, path+"/loo?variable=y", nil),
			c.timeCall("a derived quantity, "+shape, values, c.service, http.MethodPost, path+"/derived", []byte(`{"derived": {"total": "sum(y)"}}`)),
		)
	})
}

func (c *command) csvUpload() (err error) {
	const columns = 10
	for _, values := range []int{smallValues, c.Values} {
		csv := []byte("X1,X2,X3,X4,X5,X6,X7,X8,X9,X10")
		for i, x := range corpus.NewRandom().Normals(values/columns*columns, 1) {
			csv = strconv.AppendFloat(append(csv, "\n,"[min(1, i%columns)]), x, 'g', 6, 64)
		}
		var form bytes.Buffer
		parts := multipart.NewWriter(&form)
		err = errors.Join(err, parts.WriteField("model", "data { int N, K; matrix[N, K] X; }"), parts.WriteField("data", string(csv)), parts.Close(),
			c.timeCall(fmt.Sprintf("%d values as a model's data", values), values, c.service.With("Content-Type", parts.FormDataContentType()), http.MethodPost, "/v1/models/check", form.Bytes()),
			c.timeCall(fmt.Sprintf("%d values as draws to summarise", values), values, c.service, http.MethodPost, "/v1/diagnostics", csv))
	}
	return err
}

// Command conformance checks the posteriors of a posteriordb checkout through the HTTP API: against
// CmdStan's gradients, and optionally against the reference draws and CmdStan's generated quantities.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/chainmill/chainmill/bench/internal/client"
	"github.com/chainmill/chainmill/bench/internal/cmdstan"
	"github.com/chainmill/chainmill/bench/internal/corpus"
	"github.com/chainmill/chainmill/pkg/engine/inspect"
)

type command struct {
	Posteriordb string         `required:"" type:"existingdir" help:"A checkout of stan-dev/posteriordb."`
	Gradients   string         `required:"" type:"existingfile" help:"JSON: for each posterior, output_columns and points, each with unconstrained, log_density and gradient."`
	Only        *regexp.Regexp `default:"." help:"Check the posteriors whose names match."`
	Sample      bool           `help:"Sample with default settings where there are reference draws, and compare means and sds."`
	Generated   bool           `help:"Sample where there are generated quantities, and compare them with CmdStan's."`
	Seed        int            `default:"1" help:"The seed of all sampling."`
	Limit       time.Duration  `default:"5m" help:"The longest that a job, or a chain of CmdStan, may run."`
	Failures    bool           `help:"Print only the posteriors that fail."`
	cmdstan.Installation

	service *client.Client
}

func main() {
	ctx := kong.Parse(&command{}, cmdstan.Defaults())
	ctx.FatalIfErrorf(ctx.Run())
}

func (c *command) Run() error {
	var references map[string]reference
	if err := corpus.ReadJSON(c.Gradients, &references); err != nil {
		return err
	}
	posteriors, err := corpus.Posteriordb(c.Posteriordb)
	if err != nil {
		return err
	}
	if c.service, err = client.Start(); err != nil {
		return err
	}
	defer c.service.Close()

	passed, failed := 0, 0
	for _, p := range posteriors {
		expected, ok := references[p.Name]
		if !ok || !c.Only.MatchString(p.Name) {
			continue
		}
		began := time.Now()
		findings, err := c.check(p, expected)
		verdict := "ok"
		if err != nil {
			failed++
			verdict, findings = "FAIL", append(findings, err.Error())
		} else {
			passed++
		}
		if err != nil || !c.Failures {
			fmt.Printf("%-4s %-66s %6.2fs  %s\n", verdict, p.Name, time.Since(began).Seconds(), strings.Join(findings, "; "))
		}
	}
	fmt.Printf("%d passed, %d failed\n", passed, failed)
	if failed > 0 || passed == 0 {
		return errors.New("the run does not conform")
	}
	return nil
}

// subject is a posterior that the server has accepted.
type subject struct {
	corpus.Posterior
	data    json.RawMessage
	checked inspect.Checked
}

// request returns a request about the subject, with more fields.
func (s subject) request(fields client.Object) client.Object {
	fields["model"], fields["data"] = client.Object{"stan": s.Program}, s.data
	return fields
}

// check returns what it measured, up to the first check that fails.
func (c *command) check(p corpus.Posterior, expected reference) (findings []string, err error) {
	s := subject{Posterior: p}
	if s.data, err = p.Data(); err != nil {
		return nil, err
	}
	if err := c.service.Post("/v1/models/check", s.request(client.Object{}), &s.checked); err != nil {
		return nil, err
	}
	columns := 0
	for _, variable := range s.checked.Variables {
		size := 1
		for _, dim := range variable.Dims {
			size *= dim
		}
		columns += size
	}
	if columns != expected.Columns {
		return nil, fmt.Errorf("%d output columns, where CmdStan has %d", columns, expected.Columns)
	}
	if findings, err = c.checkGradients(s, expected); err != nil {
		return findings, err
	}
	more, err := c.checkDraws(s, columns)
	return append(findings, more...), err
}

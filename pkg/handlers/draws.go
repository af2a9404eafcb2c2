package handlers

import (
	"fmt"
	"io"
	"net/http"

	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/run"
)

func (s *service) getDraws(c *call) error {
	job, tables, err := s.openTables(c, c.jobID())
	if err != nil {
		return err
	}
	defer tables.Close()
	kind := run.Kind(c.query["kind"])
	chosen, err := chooseFrom(tables, kind, c.query)
	if err != nil {
		return err
	}
	if err := c.lease.Grow(chosen.memory()); err != nil {
		return err
	}
	if err := tables.Check(kind, chosen.variables, chosen.chains); err != nil {
		return err
	}
	name, write := fmt.Sprintf("%s-%s", job.ID, kind), chosen.writeJSON
	switch c.query["format"] {
	case "csv":
		attach(c, csvType, name+".csv")
		write = chosen.writeCSV
	case "arrow":
		attach(c, "application/vnd.apache.arrow.stream", name+".arrows")
		write = chosen.writeArrow
	case "stan-csv":
		var statistics engine.Draws
		if kind == engine.KindDraws {
			statistics = tables.Draws[run.KindSampler]
			if err := tables.Check(run.KindSampler, nil, chosen.chains); err != nil {
				return err
			}
		}
		files, err := s.newStanFiles(c, job, chosen, statistics)
		if err != nil {
			return err
		}
		if len(chosen.chains) == 1 {
			attach(c, csvType, fmt.Sprintf("%s-%d.csv", name, chosen.chains[0]+1))
			write = files.writeCSV
		} else {
			attach(c, "application/zip", name+".zip")
			write = files.writeArchive
		}
	default:
		send(c, http.StatusOK, "application/json", []byte("{"))
	}
	s.stream(c, write)
	return nil
}

const csvType = "text/csv; charset=utf-8"

// attach starts a reply that is a file to save. Its name must hold no text of a user's.
func attach(c *call, contentType, name string) {
	c.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s"`, name))
	send(c, http.StatusOK, contentType, nil)
}

// replyWithDraws sends an object with one more member, the draws.
func (s *service) replyWithDraws(c *call, status int, object any, draws engine.Draws) error {
	head, err := encode(object)
	if err != nil {
		return err
	}
	send(c, status, "application/json", append(head[:len(head)-len("}\n")], ','))
	s.stream(c, everything(draws).writeJSON)
	return nil
}

// stream writes the rest of a reply. If that fails it breaks the connection, so that part of the
// draws cannot pass for all of them.
func (s *service) stream(c *call, write func(io.Writer) error) {
	if err := s.Jobs.Stream(c.ctx, c.owner, c, write); err != nil {
		s.Log.Warn("a download was cut short", zap.String("request", c.Header().Get(requestIDHeader)), zap.Error(err))
		panic(http.ErrAbortHandler)
	}
}

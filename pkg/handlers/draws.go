package handlers

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

// openTables opens the draws of the job that the path names.
func (s *service) openTables(c *call) (jobs.Job, *sampling.Tables, error) {
	job, err := s.jobWithResult(c)
	if err != nil {
		return job, nil, err
	}
	tables, err := sampling.OpenTables(c.ctx, s.Store, job.Chunks)
	return job, tables, err
}

// chooseFrom returns the part of one kind of draws that a query asks for.
func chooseFrom(tables *sampling.Tables, kind engine.Kind, q query) (selection, error) {
	draws := tables.Draws[kind]
	if len(tables.Draws) == 0 {
		return selection{}, jobs.Faultf(jobs.WrongState, "a job with per_step or sweep keeps no draws; to get those of a cell, submit it alone with its seed")
	} else if draws == nil {
		message := fmt.Sprintf("the job recorded no %s, only %v", kind, slices.Sorted(maps.Keys(tables.Draws)))
		if kind != engine.KindDraws && kind != engine.KindSampler {
			message += fmt.Sprintf(`; submit it with "keep": {%q: true}`, kind)
		}
		return selection{}, jobs.Faultf(jobs.WrongState, "%s", message)
	}
	return choose(draws, q)
}

func countDraws(draws engine.Draws) (total int) {
	for chain := range draws.Chains() {
		total += draws.Len(chain)
	}
	return total
}

func (s *service) getDraws(c *call) error {
	job, tables, err := s.openTables(c)
	if err != nil {
		return err
	}
	defer tables.Close()
	kind := engine.Kind(c.query["kind"])
	chosen, err := chooseFrom(tables, kind, c.query)
	if err != nil {
		return err
	}
	if err := c.lease.Grow(chosen.memory()); err != nil {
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
			statistics = tables.Draws[engine.KindSampler]
		}
		if chosen = chosen.forStan(statistics); len(chosen.chains) == 1 {
			attach(c, csvType, fmt.Sprintf("%s-%d.csv", name, chosen.chains[0]+1))
			write = chosen.writeStanCSV
		} else {
			attach(c, "application/zip", name+".zip")
			write = chosen.writeStanArchive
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

// selection is the part of a table that a caller asked for.
type selection struct {
	draws             engine.Draws
	variables, chains []int
	thin              int
}

func everything(draws engine.Draws) selection {
	return selection{draws: draws, variables: count(len(draws.Variables())), chains: count(draws.Chains()), thin: 1}
}

// memory is about the bytes that any format holds at once: a block, as numbers and as text, and the names.
func (s selection) memory() int64 {
	return int64(16*min(tableBlock, len(s.variables)*s.longest()) + 256*len(s.draws.Variables()))
}

func count(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

func choose(draws engine.Draws, q query) (s selection, err error) {
	s = everything(draws)
	s.thin = max(1, q.integer("thin"))
	if _, given := q["variables"]; given {
		if s.variables, err = chooseVariables(draws.Variables(), q.list("variables")); err != nil {
			return s, err
		}
	}
	if _, given := q["chains"]; given {
		s.chains = nil
		for _, text := range q.list("chains") {
			chain, err := strconv.Atoi(text)
			if err != nil || chain < 1 || chain > draws.Chains() {
				return s, jobs.Faultf(jobs.Invalid, "there is no chain %.20q; the job's chains are numbered from 1 to %d", text, draws.Chains())
			}
			s.chains = append(s.chains, chain-1)
		}
		s.chains = distinct(s.chains)
	}
	return s, nil
}

// chooseVariables returns the columns that the names stand for, whole or by element, in their order.
func chooseVariables(columns, names []string) ([]int, error) {
	byName := map[string][]int{}
	var wholes []string
	for i, column := range columns {
		whole := wholeOf(column)
		if whole != column {
			byName[column] = []int{i}
		}
		if byName[whole] == nil {
			wholes = append(wholes, whole)
		}
		byName[whole] = append(byName[whole], i)
	}
	var chosen []int
	for _, name := range distinct(names) {
		if byName[name] == nil {
			if strings.Contains(name, "[") {
				return nil, unknown("variable", name, columns)
			}
			return nil, unknown("variable", name, wholes)
		}
		chosen = append(chosen, byName[name]...)
	}
	return distinct(chosen), nil
}

// wholeOf returns the variable that a column is an element of, or else the column.
func wholeOf(column string) string {
	if end := strings.IndexAny(column, "[."); end > 0 {
		return column[:end]
	}
	return column
}

// distinct keeps the first of equal items.
func distinct[T comparable](items []T) (first []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item], first = true, append(first, item)
		}
	}
	return first
}

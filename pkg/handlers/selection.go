package handlers

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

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

// chooseFrom returns the part of one kind of draws that a query asks for.
func chooseFrom(tables *sampling.Tables, kind run.Kind, q query) (selection, error) {
	draws := tables.Draws[kind]
	if len(tables.Draws) == 0 {
		return selection{}, jobs.Faultf(jobs.WrongState, "a job with per_step or sweep keeps no draws; see its /table or /plots/per_step.svg, or, for the draws of a cell, submit it alone with its seed")
	} else if draws == nil {
		message := fmt.Sprintf("the job recorded no %s, only %v", kind, slices.Sorted(maps.Keys(tables.Draws)))
		if kind != engine.KindDraws && kind != run.KindSampler {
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

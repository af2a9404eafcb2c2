package drawfile

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/table"
)

// JSON reads an object of names to lists of chains, in its order. A plain list of numbers is one chain.
func JSON(poll func() error, object []byte) (draws diagnostics.InMemory, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	if _, err := decoder.ReadToken(); err != nil {
		return draws, err
	}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return draws, err
		}
		name := token.String()
		chains, err := readLists(poll, decoder)
		if err != nil {
			return draws, err
		}
		draws.Names, draws.Values = append(draws.Names, name), append(draws.Values, chains)
		if !slices.EqualFunc(chains, draws.Values[0], func(a, b []float64) bool { return len(a) == len(b) }) {
			return draws, table.Errorf("%.100q and %.100q differ in their chains, or in the draws of one; all "+
				"variables must have the same", name, draws.Names[0])
		}
	}
	if draws.Names == nil {
		return draws, table.Errorf(`there are no draws; send them as in {"draws": {"x": [[chain 1], [chain 2]]}}`)
	}
	return draws, nil
}

// MatrixMemory is the bytes of the variables that [Matrix] makes, one for each number of the first row.
func MatrixMemory(list []byte) float64 {
	const perVariable = 160
	first, _, _ := bytes.Cut(list, []byte("]"))
	return perVariable * float64(bytes.Count(first, []byte(",")))
}

// Matrix reads a list of draws, each a list of the elements of a vector, as one chain.
func Matrix(poll func() error, list []byte, name string) (draws diagnostics.InMemory, err error) {
	rows, err := readLists(poll, jsontext.NewDecoder(bytes.NewBuffer(list)))
	if err != nil {
		return draws, err
	}
	for variable := range rows[0] {
		draws.Names, draws.Values = append(draws.Names, fmt.Sprintf("%s[%d]", name, variable+1)),
			append(draws.Values, [][]float64{nil})
	}
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return draws, table.Errorf("row %d has %d numbers, but the first has %d", i+1, len(row), len(rows[0]))
		}
		for variable, x := range row {
			draws.Values[variable][0] = append(draws.Values[variable][0], x)
		}
	}
	return draws, nil
}

// readLists reads a list of lists of numbers, or one list of them. None may be empty.
func readLists(poll func() error, decoder *jsontext.Decoder) (lists [][]float64, err error) {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, table.Errorf("at %.100q there must be a list of lists of numbers", decoder.StackPointer())
	}
	if decoder.PeekKind() != '[' {
		list, err := readRest(poll, decoder)
		return [][]float64{list}, err
	}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == ']' {
			return lists, err
		} else if token.Kind() != '[' {
			return nil, table.Errorf("at %.100q there must be a list of numbers", decoder.StackPointer())
		}
		list, err := readRest(poll, decoder)
		if err != nil {
			return nil, err
		}
		lists = append(lists, list)
	}
}

var nonFinite = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1),
	"Inf": math.Inf(1), "-Inf": math.Inf(-1)}

// readRest reads the numbers of a list that has been opened.
func readRest(poll func() error, decoder *jsontext.Decoder) (list []float64, err error) {
	for decoder.PeekKind() != ']' {
		text, err := decoder.ReadValue()
		if err == nil && len(list)%(1<<16) == 0 {
			err = poll()
		}
		if err != nil {
			return nil, err
		}
		x, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			var known bool
			if x, known = nonFinite[string(bytes.Trim(text, `"`))]; !known {
				return nil, table.Errorf(`%.40s, at %.100q, is not a number; write one, or "NaN", "Infinity" or `+
					`"-Infinity"`, text, decoder.StackPointer())
			}
		}
		list = append(list, x)
	}
	if _, err = decoder.ReadToken(); err == nil && list == nil {
		err = table.Errorf("the list at %.100q is empty", decoder.StackPointer())
	}
	return list, err
}

package model

import (
	"strconv"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// order is a way to list the elements of a value.
type order uint8

const (
	pointOrder order = iota // arrays with the last index fastest, matrices column by column
	drawOrder               // the first index fastest
)

// eachElement visits the numbers of v, which need have only its shape: part.Data[offset] is the number.
func eachElement(name string, v value.Value, o order, visit func(name string, part value.Value, offset int)) {
	rank, count := len(v.Dims), value.Count(v.Dims)
	fastestFirst := make([]int, rank)
	for i := range fastestFirst {
		if fastestFirst[i] = i; o == pointOrder {
			fastestFirst[i] = rank - 1 - i
		}
	}
	if o == pointOrder && v.Kind == value.Matrix {
		fastestFirst[0], fastestFirst[1] = fastestFirst[1], fastestFirst[0]
	}
	index, text := make([]int, rank), []byte(name)
	for range count {
		offset, separator := 0, byte('[')
		text = text[:len(name)]
		for axis, i := range index {
			offset = offset*v.Dims[axis] + i
			text, separator = strconv.AppendInt(append(text, separator), int64(i+1), 10), ','
		}
		if rank > 0 {
			text = append(text, ']')
		}
		if v.Kind == value.Tuple {
			width := len(v.Parts) / count
			for i, part := range v.Parts[offset*width:][:width] {
				eachElement(string(text)+"."+strconv.Itoa(i+1), part, o, visit)
			}
		} else {
			visit(string(text), v, offset)
		}
		for _, axis := range fastestFirst {
			if index[axis]++; index[axis] < v.Dims[axis] {
				break
			}
			index[axis] = 0
		}
	}
}

// blank returns a value of v's shape with storage of its own.
func blank(v value.Value) value.Value {
	b := value.Value{Kind: v.Kind, Dims: v.Dims}
	if v.Kind != value.Tuple {
		b.Data = make([]graph.Real, value.Count(v.Dims))
	}
	for _, part := range v.Parts {
		b.Parts = append(b.Parts, blank(part))
	}
	return b
}

package library

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	const g = group("Sparse matrices")

	g.factors("csr_extract", (*Env).compress,
		part{"csr_extract_w", "vector"}, part{"csr_extract_v", "array[] int"}, part{"csr_extract_u", "array[] int"})

	g.def("csr_to_dense_matrix", "(int, int, vector, array[] int, array[] int) => matrix",
		func(e *Env, a []value.Value) value.Value {
			out := e.Arena.New(value.Matrix, e.size(a[0]), e.size(a[1]))
			clear(out.Data)
			e.eachSparseRow(a, func(i int, weights []graph.Real, columns []int) {
				for k, j := range columns {
					row(out, i)[j] = weights[k]
				}
			})
			return out
		})
	g.def("csr_matrix_times_vector", "(int, int, vector, array[] int, array[] int, vector) => vector",
		func(e *Env, a []value.Value) value.Value {
			x, out := a[5].Data, e.Arena.New(value.Vector, e.size(a[0]))
			sameSize("the number of columns", e.size(a[1]), "the length of the vector", len(x))
			e.eachSparseRow(a, func(i int, weights []graph.Real, columns []int) {
				out.Data[i] = e.Dot(weights, e.list(len(columns), func(k int) graph.Real { return x[columns[k]] }))
			})
			return out
		})
}

// compress gives the non-zero elements of m, their columns, and where each row starts among them.
func (e *Env) compress(m value.Value) value.Value {
	weights, columns := e.Arena.Reals(len(m.Data))[:0], e.Arena.Reals(len(m.Data))[:0]
	starts := append(e.Arena.Reals(m.Rows() + 1)[:0], one)
	for i := range m.Rows() {
		for j, x := range row(m, i) {
			if e.number(x) != 0 {
				weights, columns = append(weights, x), append(columns, graph.Int(j+1))
			}
		}
		starts = append(starts, graph.Int(len(weights)+1))
	}
	out := e.Arena.Tuple(e.vector(weights), e.vector(columns), e.vector(starts))
	out.Parts[1].Kind, out.Parts[2].Kind = value.Int, value.Int
	return out
}

// eachSparseRow checks the compressed matrix in the first five arguments and visits its rows.
func (e *Env) eachSparseRow(a []value.Value, visit func(i int, weights []graph.Real, columns []int)) {
	rows, cols, weights, starts := e.size(a[0]), e.size(a[1]), a[2].Data, a[4].Data
	sameSize("the number of values", len(weights), "the number of column indices", len(a[3].Data))
	sameSize("the number of row starts", len(starts), "the number of rows plus one", rows+1)
	sameSize("the last row start minus one", e.integer(starts[rows])-1, "the number of values", len(weights))
	columns := e.Arena.Ints(len(weights))
	for k, j := range a[3].Data {
		columns[k] = e.index(j, cols, "a column index")
	}
	for i := range rows {
		to := e.index(starts[i+1], len(weights)+1, "a row start")
		from := e.index(starts[i], to+1, "a row start")
		visit(i, weights[from:to], columns[from:to])
	}
}

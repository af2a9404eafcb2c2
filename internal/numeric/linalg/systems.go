package linalg

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// The adjoints here are those of Giles (2008), Collected matrix derivative results.

// Solve is the Operation A⁻¹B. It takes A, N × N, and then B, N × Cols.
type Solve struct{ N, Cols int }

// Instance implements graph.Operation.
func (s Solve) Instance(env *graph.Env) graph.Instance { return &solve{s, LU{Env: env}} }

// split serves the inputs and their adjoints alike.
func (s Solve) split(in []float64) (a, b vec.Matrix) {
	return vec.RowMajor(in[:s.N*s.N], s.N, s.N), s.right(in[s.N*s.N:])
}

func (s Solve) right(b []float64) vec.Matrix { return vec.RowMajor(b, s.N, s.Cols) }

type solve struct {
	Solve
	lu LU
}

func (s *solve) Forward(out, in []float64) error {
	a, b := s.split(in)
	s.lu.Factor(a.Data, s.N)
	copy(out, b.Data)
	s.lu.Solve(out, s.Cols)
	return nil
}

func (s *solve) Backward(inAdjoint, outAdjoint, out, _ []float64) {
	da, db := s.split(inAdjoint)
	copy(db.Data, outAdjoint)
	s.lu.SolveTransposed(db.Data, s.Cols)
	s.lu.Env.MatMulAdd(da, -1, db, s.right(out).T())
}

// SolveLower is Solve for the lower triangle of A.
type SolveLower Solve

// Instance implements graph.Operation.
func (s SolveLower) Instance(env *graph.Env) graph.Instance { return &substitution{Solve(s), env} }

type substitution struct {
	Solve
	env *graph.Env
}

func (s *substitution) Forward(out, in []float64) error {
	n := s.N
	copy(out, in[n*n:])
	if s.Cols != 1 {
		l, x := vec.RowMajor(in, n, n), s.right(out)
		substitute(s.env, &x, &l, lower)
		return nil
	}
	for i := range out {
		out[i] = (out[i] - vec.DotProduct(out[:i], in[i*n:])) / in[i*n+i]
	}
	return nil
}

func (s *substitution) Backward(inAdjoint, outAdjoint, out, in []float64) {
	n := s.N
	db := inAdjoint[n*n:]
	copy(db, outAdjoint)
	if s.Cols == 1 { // one pass over the triangle does both steps
		for i := n - 1; i >= 0; i-- {
			db[i] /= in[i*n+i]
			vec.AddScaled(db[:i], db, -db[i], in[i*n:])
			dl := inAdjoint[i*n:][:i+1]
			vec.AddScaled(dl, dl, -db[i], out)
		}
		return
	}
	u, x := vec.RowMajor(in, n, n).T(), s.right(db)
	substitute(s.env, &x, &u, upper)
	const strip = 8 * tile // of rows, whose product stops at the diagonal
	for i := 0; i < n; i += strip {
		rows := min(strip, n-i)
		dl := vec.RowMajor(inAdjoint, n, n).Block(i, 0, rows, i+rows)
		s.env.MatMulAdd(dl, -1, vec.RowMajor(db[i*s.Cols:], rows, s.Cols), vec.RowMajor(out, i+rows, s.Cols).T())
	}
	clearUpper(inAdjoint, n)
}

// LogDeterminant is the Operation that gives log |det A| and the sign of det A, for A of N × N.
type LogDeterminant struct{ N int }

// Instance implements graph.Operation.
func (d LogDeterminant) Instance(env *graph.Env) graph.Instance {
	return &logDeterminant{d.N, LU{Env: env}}
}

type logDeterminant struct {
	n  int
	lu LU
}

func (d *logDeterminant) Forward(out, in []float64) error {
	d.lu.Factor(in, d.n)
	out[0], out[1] = d.lu.LogDeterminant()
	return nil
}

func (d *logDeterminant) Backward(inAdjoint, outAdjoint, _, _ []float64) {
	for i := range d.n {
		inAdjoint[i*d.n+i] = outAdjoint[0]
	}
	d.lu.SolveTransposed(inAdjoint, d.n)
}

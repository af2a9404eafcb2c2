package linalg

import (
	"github.com/chainmill/chainmill/pkg/engine/graph"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// The adjoints here are those of Giles (2008), Collected matrix derivative results.

// Solve is the Operation A⁻¹B. It takes A, N × N, and then B, N × Cols.
type Solve struct{ N, Cols int }

// Instance implements graph.Operation.
func (s Solve) Instance(*graph.Env) graph.Instance { return &solve{Solve: s} }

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
	vec.MatMulAdd(da, -1, db, s.right(out).T())
}

// SolveLower is Solve for the lower triangle of A.
type SolveLower Solve

// Instance implements graph.Operation.
func (s SolveLower) Instance(*graph.Env) graph.Instance { return substitution{Solve(s)} }

type substitution struct{ Solve }

func (s substitution) Forward(out, in []float64) error {
	l, b := s.split(in)
	copy(out, b.Data)
	SolveTriangular(l, s.right(out))
	return nil
}

func (s substitution) Backward(inAdjoint, outAdjoint, out, in []float64) {
	l, _ := s.split(in)
	dl, db := s.split(inAdjoint)
	copy(db.Data, outAdjoint)
	SolveTriangularTransposed(l, db)
	vec.MatMulAdd(dl, -1, db, s.right(out).T())
	clearUpper(dl.Data, s.N)
}

// LogDeterminant is the Operation that gives log |det A| and the sign of det A, for A of N × N.
type LogDeterminant struct{ N int }

// Instance implements graph.Operation.
func (d LogDeterminant) Instance(*graph.Env) graph.Instance { return &logDeterminant{n: d.N} }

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

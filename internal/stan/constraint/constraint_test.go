package constraint

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func constants(xs ...float64) []graph.Real {
	out := make([]graph.Real, len(xs))
	for i, x := range xs {
		out[i] = graph.Const(x)
	}
	return out
}

// transform is one declaration to test.
type transform struct {
	Declared
	// chart says which elements determine the rest: the Jacobian is that of the map to them.
	chart func(i, j, rows, cols int) bool
	// constant is what Stan leaves out of the log Jacobian, or nil if it is no Jacobian at all.
	constant func(rows, cols float64) float64
}

func transforms() map[string]transform {
	all := func(_, _, _, _ int) bool { return true }
	butLastRow := func(i, _, rows, _ int) bool { return i < rows-1 }
	butLastColumn := func(_, j, _, cols int) bool { return j < cols-1 }
	inner := func(i, j, rows, cols int) bool { return i < rows-1 && j < cols-1 }
	below := func(i, j, _, _ int) bool { return j < i }
	triangle := func(i, j, _, _ int) bool { return j <= i }
	none := func(_, _ float64) float64 { return 0 }
	vector := func(n int) value.Value { return value.Value{Kind: value.Vector, Dims: []int{2, n}} }
	matrix := func(rows, cols int) value.Value { return value.Value{Kind: value.Matrix, Dims: []int{2, rows, cols}} }
	of := func(s syntax.Structure, v value.Value) Declared { return Declared{Structure: Of(s), Value: v} }
	inf := math.Inf(1)
	return map[string]transform{
		"lower":            {Declared{Value: matrix(2, 3), Lower: constants(1, 0, -inf, 4, 5, 6)}, all, none},
		"upper":            {Declared{Value: vector(3), Upper: constants(-2)}, all, none},
		"bounded":          {Declared{Value: vector(4), Lower: constants(-1, -inf, 0, -inf), Upper: constants(3, 1, inf, inf)}, all, none},
		"affine":           {Declared{Value: vector(2), Offset: constants(3), Multiplier: constants(2, 0.1)}, all, none},
		"ordered":          {of(syntax.Ordered, vector(4)), all, none},
		"positive ordered": {of(syntax.PositiveOrdered, vector(4)), all, none},
		"simplex":          {of(syntax.Simplex, vector(5)), butLastRow, none},
		"simplex of one":   {of(syntax.Simplex, vector(1)), butLastRow, none},
		"unit vector":      {of(syntax.UnitVector, vector(3)), all, nil},
		"zero-sum vector":  {of(syntax.SumToZeroVector, vector(4)), butLastRow, func(n, _ float64) float64 { return -math.Log(n) / 2 }},
		"zero-sum matrix": {of(syntax.SumToZeroMatrix, matrix(3, 4)), inner, func(n, m float64) float64 {
			return -((m-1)*math.Log(n) + (n-1)*math.Log(m)) / 2
		}},
		"zero-sum row":         {of(syntax.SumToZeroMatrix, matrix(1, 3)), inner, none},
		"zero-sum column":      {of(syntax.SumToZeroMatrix, matrix(3, 1)), inner, none},
		"row stochastic":       {of(syntax.RowStochasticMatrix, matrix(3, 4)), butLastColumn, none},
		"column stochastic":    {of(syntax.ColumnStochasticMatrix, matrix(3, 4)), butLastRow, none},
		"correlation":          {of(syntax.CorrMatrix, matrix(4, 4)), below, none},
		"correlation's factor": {of(syntax.CholeskyFactorCorr, matrix(4, 4)), below, none},
		"covariance":           {of(syntax.CovMatrix, matrix(3, 3)), triangle, none},
		"covariance's factor":  {of(syntax.CholeskyFactorCov, matrix(4, 3)), triangle, none},
	}
}

func TestEveryTransformIsValidInvertibleAndHasItsJacobian(t *testing.T) {
	for name, d := range transforms() {
		t.Run(name, func(t *testing.T) {
			rng, arena := rand.New(rand.NewPCG(1, 2)), value.NewArena(1<<20)
			d.Value.Data = make([]graph.Real, value.Count(d.Value.Dims))
			for range 10 {
				tape := graph.NewTape()
				b := &tape.Builder
				x := make([]graph.Real, d.FreeSize())
				for i := range x {
					x[i] = tape.Input(rng.NormFloat64())
				}
				logJacobian := 0.0
				d.Constrain(b, arena, x, func(term graph.Real) { logJacobian += now(b, term) })
				d.Check(b, arena, false)

				back, want := make([]graph.Real, len(x)), x
				d.Free(b, arena, back)
				if d.constant == nil {
					want = d.Value.Data
				} else if log := logDeterminant(tape, d, x); math.Abs(log-logJacobian) > 1e-9 {
					t.Fatalf("the log Jacobian is %v, but the determinant gives %v", logJacobian, log)
				}
				for i := range back {
					if math.Abs(now(b, back[i])-now(b, want[i])) > 1e-9 {
						t.Fatalf("free number %d came back as %v, not %v", i, now(b, back[i]), now(b, want[i]))
					}
				}
			}
		})
	}
}

func logDeterminant(tape *graph.Tape, d transform, x []graph.Real) float64 {
	if len(x) == 0 {
		return 0
	}
	count, rows, cols := d.blocks()
	var jacobian []float64
	for k, y := range d.Value.Data {
		if d.chart(k/cols%rows, k%cols, rows, cols) {
			row := make([]float64, len(x))
			tape.Gradient(row, x, []graph.Real{y}, []float64{1})
			jacobian = append(jacobian, row...)
		}
	}
	log, _ := mat.LogDet(mat.NewDense(len(x), len(x), jacobian))
	return log - float64(count)*d.constant(float64(rows), float64(cols))
}

func failure(f func()) (message string) {
	defer func() {
		if r := recover(); r != nil {
			message = r.(*graph.DomainError).Message
		}
	}()
	f()
	return ""
}

func TestChecksNameWhatIsWrong(t *testing.T) {
	vector := func(xs ...float64) value.Value {
		return value.Value{Kind: value.Vector, Dims: []int{len(xs)}, Data: constants(xs...)}
	}
	square := func(xs ...float64) value.Value {
		return value.Value{Kind: value.Matrix, Dims: []int{2, 2}, Data: constants(xs...)}
	}
	for want, d := range map[string]Declared{
		"v[2,1] is -3, but must be at least 0":      {Value: square(1, 2, -3, 4), Lower: constants(0)},
		"v[2] is NaN, but must be between 0 and 1":  {Value: vector(1, math.NaN()), Lower: constants(0), Upper: constants(1)},
		"element 3 is 2, but must be greater":       {Value: vector(1, 2, 2), Structure: Of(syntax.Ordered)},
		"the first element is -1":                   {Value: vector(-1, 2), Structure: Of(syntax.PositiveOrdered)},
		"the sum of the simplex is 0.75":            {Value: vector(0.5, 0.25), Structure: Of(syntax.Simplex)},
		"an element of the simplex is -1":           {Value: vector(2, -1), Structure: Of(syntax.Simplex)},
		"a simplex must have at least one element":  {Value: vector(), Structure: Of(syntax.Simplex)},
		"the sum of squares is 2":                   {Value: vector(1, 1), Structure: Of(syntax.UnitVector)},
		"the sum is 2":                              {Value: vector(1, 1), Structure: Of(syntax.SumToZeroVector)},
		"the sum of a column is 2":                  {Value: square(1, -1, 1, -1), Structure: Of(syntax.SumToZeroMatrix)},
		"the sum of the simplex is 2":               {Value: square(1, 1, 0, 0), Structure: Of(syntax.RowStochasticMatrix)},
		"not positive definite":                     {Value: square(1, 2, 2, 1), Structure: Of(syntax.CovMatrix)},
		"mirror image is 0.5":                       {Value: square(1, 0, 0.5, 1), Structure: Of(syntax.CovMatrix)},
		"an element of the diagonal is 2":           {Value: square(2, 0, 0, 1), Structure: Of(syntax.CorrMatrix)},
		"an element above the diagonal is 3":        {Value: square(1, 3, 0, 1), Structure: Of(syntax.CholeskyFactorCov)},
		"the sum of squares of a row is 2, but mus": {Value: square(1, 0, 1, 1), Structure: Of(syntax.CholeskyFactorCorr)},
	} {
		d.Name = "v"
		if got := failure(func() { d.Check(&graph.Builder{}, value.NewArena(1<<20), false) }); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The values are from Stan Math's functions (CmdStan 2.39) for the free numbers 0.1, 0.2, ..., and fix
// the choice of map and the order, which the properties above leave open.
func TestTransformsAreStans(t *testing.T) {
	for _, c := range []struct {
		structure  syntax.Structure
		rows, cols int
		want       []float64 // row by row
	}{
		{syntax.Simplex, 4, 1, []float64{0.3120409175, 0.2708900364, 0.2275738208, 0.1894952252}},
		{syntax.SumToZeroVector, 4, 1, []float64{0.2389628766, 0.09754152035, -0.07669677581, -0.2598076211}},
		{syntax.SumToZeroMatrix, 3, 4, []float64{
			-0.05902229513, 0.008520352926, 0.09405418349, -0.04355224129,
			-0.1592846357, 0.1252453104, 0.4242640687, -0.3902247434,
			0.2183069309, -0.1337656634, -0.5183182522, 0.4337769847,
		}},
		{syntax.RowStochasticMatrix, 2, 3, []float64{
			0.3978733399, 0.3454031747, 0.2567234855,
			0.4375356726, 0.3297436477, 0.2327206797,
		}},
		{syntax.ColumnStochasticMatrix, 3, 2, []float64{
			0.3849957795, 0.4651531974,
			0.3342238625, 0.3043269873,
			0.280780358, 0.2305198153,
		}},
		{syntax.CorrMatrix, 4, 4, []float64{
			1, 0.09966799462, 0.1973753202, 0.2913126125,
			0.09966799462, 1, 0.3902919632, 0.4689075168,
			0.1973753202, 0.3902919632, 1, 0.6353104945,
			0.2913126125, 0.4689075168, 0.6353104945, 1,
		}},
		{syntax.CholeskyFactorCorr, 4, 4, []float64{
			1, 0, 0, 0,
			0.09966799462, 0.995020749, 0, 0,
			0.1973753202, 0.2855819101, 0.9378091254, 0,
			0.3799489623, 0.4274618141, 0.4405493194, 0.691976503,
		}},
		{syntax.CovMatrix, 3, 3, []float64{
			1.221402758, 0.2210341836, 0.4420683672,
			0.2210341836, 1.8621188, 0.7549294038,
			0.4420683672, 0.7549294038, 3.730116923,
		}},
		{syntax.CholeskyFactorCov, 3, 2, []float64{
			1.105170918, 0,
			0.2, 1.349858808,
			0.4, 0.5,
		}},
	} {
		s := Of(c.structure)
		x, y := make([]graph.Real, s.FreeSize(c.rows, c.cols)), make([]graph.Real, c.rows*c.cols)
		for i := range x {
			x[i] = graph.Const(float64(i+1) / 10)
		}
		b := &graph.Builder{}
		s.Constrain(b, value.NewArena(1<<20), x, y, c.rows, c.cols)
		if !slices.EqualFunc(y, c.want, func(y graph.Real, want float64) bool { return math.Abs(now(b, y)-want) < 1e-9 }) {
			t.Errorf("%v differs from %v", c.structure, c.want)
		}
	}
}

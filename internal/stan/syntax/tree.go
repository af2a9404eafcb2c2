// Package syntax turns the text of a Stan program into a tree, and defines the located errors and
// spelling hints that the later stages share.
package syntax

// Block names a section of a program. The order is the order in which they must be written.
type Block uint8

// The blocks of a program.
const (
	Functions Block = iota
	Data
	TransformedData
	Parameters
	TransformedParameters
	Model
	GeneratedQuantities
	BlockCount
)

var blockNames = [BlockCount]string{
	"functions", "data", "transformed data", "parameters", "transformed parameters", "model", "generated quantities",
}

func (b Block) String() string { return blockNames[b] }

// Program is a parsed Stan program.
type Program struct {
	Functions []*Function
	Blocks    [BlockCount][]Stmt // Blocks[Functions] is empty
}

// Function is a definition or, without a body, a forward declaration.
type Function struct {
	Pos
	Name   string
	Result *UnsizedType // nil for void
	Args   []Argument
	Body   Stmt
}

// Argument is a formal argument of a function.
type Argument struct {
	Pos
	Name     string
	Type     UnsizedType
	DataOnly bool
}

// Base is a type without its array dimensions, sizes and constraint.
type Base uint8

// The base types.
const (
	Int Base = iota
	Real
	Vector
	RowVector
	Matrix
	Tuple
)

// UnsizedType is a type as a function's signature writes it: array[,] vector.
type UnsizedType struct {
	Base   Base
	Dims   int
	Fields []UnsizedType // of a tuple
}

// Structure is a constraint that is written as a type name. Bounds are apart from it.
type Structure uint8

// The constrained vector and matrix types.
const (
	Unstructured Structure = iota
	Ordered
	PositiveOrdered
	Simplex
	UnitVector
	SumToZeroVector
	SumToZeroMatrix
	RowStochasticMatrix
	ColumnStochasticMatrix
	CorrMatrix
	CovMatrix
	CholeskyFactorCorr
	CholeskyFactorCov
)

var structureNames = [...]string{
	"", "ordered", "positive_ordered", "simplex", "unit_vector", "sum_to_zero_vector", "sum_to_zero_matrix",
	"row_stochastic_matrix", "column_stochastic_matrix", "corr_matrix", "cov_matrix", "cholesky_factor_corr",
	"cholesky_factor_cov",
}

func (s Structure) String() string { return structureNames[s] }

// SizedType is a type as a declaration writes it: array[N] vector<lower=0>[K].
type SizedType struct {
	Pos
	Base      Base
	Structure Structure
	ArrayDims []Expr
	Sizes     []Expr // one for a vector, two for a matrix, square ones included
	Fields    []*SizedType

	Lower, Upper, Offset, Multiplier Expr // nil where not given
}

// Expr is an expression. An operator's position is that of its symbol.
type Expr interface {
	Position() Pos
	isExpr()
}

type (
	// Number is a numeric literal.
	Number struct {
		Pos
		Value float64
		IsInt bool
	}
	// String is a string literal, which only print, reject and fatal_error take.
	String struct {
		Pos
		Value string
	}
	// Name is a variable, or a function given to a higher-order function.
	Name struct {
		Pos
		Name string
	}
	// Unary is one of - + ! before its operand, or ' after it.
	Unary struct {
		Pos
		Op string
		X  Expr
	}
	// Binary is an infix operation.
	Binary struct {
		Pos
		Op   string
		X, Y Expr
	}
	// Conditional is Cond ? Then : Else.
	Conditional struct {
		Pos
		Cond, Then, Else Expr
	}
	// Call is a function call, target() included. Bar says that | follows the first argument.
	Call struct {
		Pos
		Name string
		Args []Expr
		Bar  bool
		// Separator is where the comma or bar after the first argument is.
		Separator Pos
	}
	// Indexed is X[Indices].
	Indexed struct {
		Pos
		X       Expr
		Indices []Index
	}
	// Projection is X.Field, counted from 1.
	Projection struct {
		Pos
		X     Expr
		Field int
	}
	// ArrayLiteral is {a, b}.
	ArrayLiteral struct {
		Pos
		Elements []Expr
	}
	// RowLiteral is [a, b]: a row vector, or a matrix of row vectors.
	RowLiteral struct {
		Pos
		Elements []Expr
	}
	// TupleLiteral is (a, b).
	TupleLiteral struct {
		Pos
		Elements []Expr
	}
)

// Index is one index: the expression At, or else the range From:To, either end of which may be nil.
type Index struct {
	At, From, To Expr
}

// Stmt is a statement or a declaration.
type Stmt interface {
	Position() Pos
	isStmt()
}

type (
	// Declaration declares one variable; `real a, b;` gives two.
	Declaration struct {
		Pos
		Name string
		Type *SizedType
		Init Expr // may be nil
	}
	// Assignment is Target = Value or, when Op is not empty, Target Op= Value.
	// `jacobian += x` is one too, since jacobian may also be a variable.
	Assignment struct {
		Pos
		Target Expr
		Op     string
		Value  Expr
	}
	// TargetIncrement is target += Value.
	TargetIncrement struct {
		Pos
		Value Expr
	}
	// Tilde is Variate ~ Distribution T[Lower, Upper].
	Tilde struct {
		Pos
		Variate      Expr
		Distribution *Call
		Lower, Upper Expr // nil where not truncated
	}
	// CallStatement calls a void function.
	CallStatement struct {
		Pos
		Call *Call
	}
	// Output is a call of Name: print, reject or fatal_error.
	Output struct {
		Pos
		Name string
		Args []Expr
	}
	// If is a conditional statement. Else may be nil.
	If struct {
		Pos
		Cond       Expr
		Then, Else Stmt
	}
	// While is a while loop.
	While struct {
		Pos
		Cond Expr
		Body Stmt
	}
	// For loops over From:To or, when To is nil, over the elements of From.
	For struct {
		Pos
		Name     string
		From, To Expr
		Body     Stmt
	}
	// Compound is { ... }, a profile block or the empty statement.
	Compound struct {
		Pos
		Body []Stmt
	}
	// Break leaves a loop.
	Break struct{ Pos }
	// Continue starts a loop's next iteration.
	Continue struct{ Pos }
	// Return leaves a function. Value is nil in a void one.
	Return struct {
		Pos
		Value Expr
	}
)

func (*Number) isExpr()       {}
func (*String) isExpr()       {}
func (*Name) isExpr()         {}
func (*Unary) isExpr()        {}
func (*Binary) isExpr()       {}
func (*Conditional) isExpr()  {}
func (*Call) isExpr()         {}
func (*Indexed) isExpr()      {}
func (*Projection) isExpr()   {}
func (*ArrayLiteral) isExpr() {}
func (*RowLiteral) isExpr()   {}
func (*TupleLiteral) isExpr() {}

func (*Declaration) isStmt()     {}
func (*Assignment) isStmt()      {}
func (*TargetIncrement) isStmt() {}
func (*Tilde) isStmt()           {}
func (*CallStatement) isStmt()   {}
func (*Output) isStmt()          {}
func (*If) isStmt()              {}
func (*While) isStmt()           {}
func (*For) isStmt()             {}
func (*Compound) isStmt()        {}
func (*Break) isStmt()           {}
func (*Continue) isStmt()        {}
func (*Return) isStmt()          {}

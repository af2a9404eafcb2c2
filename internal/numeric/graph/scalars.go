package graph

import (
	"maps"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// scalars is a compiled program as operations on single numbers, each assigned once. Copies and gathers
// have become names, sums have become chains, and checks have become one more result.
type scalars struct {
	all     []scalar
	args    []scalarID // of all
	numbers map[Real]scalarID
	cells   []scalarID // what each cell of the program's memory holds by now

	checked []scalarID // since passed was last brought up to date
	domains map[scalarID]Domain
	passed  scalarID // 1 where every check so far holds, else 0
	doubt   scalarID // NaN where the point needs what only a Workspace does, else 0
	draws   []scalarID
}

// scalarID is a place in all. The first is the constant 0, which memory begins with.
type scalarID int32

type scalarKind uint8

const (
	constantScalar scalarKind = iota // value
	inputScalar                      // input number place
	opScalar                         // op(args...)
	callScalar                       // function(args...), the last a guard
	extraScalar                      // a further result of args[0], which it follows in all
	resultScalar                     // args[0], as result number place
)

type scalar struct {
	kind       scalarKind
	op         vec.Op
	checks     bool  // it serves passed alone
	start, end int32 // in args
	extras     int32
	place      int32
	value      float64
	function   *Function
}

// scalarsOf follows a program's code. Its results, which it returns, are the outputs, the gradient and
// the status. It returns nil if the program does what has no scalar form.
func scalarsOf(p *Program) (s *scalars, results []scalarID) {
	s = &scalars{numbers: map[Real]scalarID{}, cells: make([]scalarID, p.cells), domains: map[scalarID]Domain{}}
	expected := p.source.scalars
	s.all, s.args = make([]scalar, 0, expected+expected/4), make([]scalarID, 0, 3*expected)
	s.number(0)
	s.passed = s.number(1)
	for _, c := range p.constants {
		for i := range c.values.n {
			s.cells[int(c.address)+i] = s.number(c.values.at(i).float())
		}
	}
	for i := range p.in.n {
		s.cells[p.in.start+i] = s.add(scalar{kind: inputScalar, place: int32(i)})
	}
	for _, stage := range p.source.stages {
		for _, in := range stage.instructions {
			if !s.follow(in, stage.index) {
				return nil, nil
			}
		}
		s.settleChecks()
		if c, ok := stage.host.(caller); ok {
			s.call(c)
		} else if stage.host != nil {
			return nil, nil
		}
	}
	outputs, gradient := s.cells[p.out.start:][:p.out.n], s.cells[p.gradient.start:][:p.gradient.n]
	for _, size := range s.cells[p.totalSize.start:][:p.totalSize.n] {
		// Whether digits are lost is for Workspace.LostDigits to say.
		s.doubt = s.op(vec.Select, s.op(vec.LessEq, size, s.number(safeSize)), s.doubt, s.number(math.NaN()))
	}
	status := s.passed
	if s.doubt != 0 {
		status = s.op(vec.MulZeroAdd, s.passed, s.doubt, s.passed)
	}
	for i, x := range slices.Concat(outputs, gradient, []scalarID{status}) {
		results = append(results, s.add(scalar{kind: resultScalar, op: vec.Copy, place: int32(i)}, x))
	}
	return s, results
}

func (s *scalars) argsOf(id scalarID) []scalarID { return s.args[s.all[id].start:s.all[id].end] }

// add appends x and then its extras.
func (s *scalars) add(x scalar, args ...scalarID) scalarID {
	id := scalarID(len(s.all))
	x.start, x.end = int32(len(s.args)), int32(len(s.args)+len(args))
	s.all, s.args = append(s.all, x), append(s.args, args...)
	for range x.extras {
		s.add(scalar{kind: extraScalar}, id)
	}
	return id
}

func (s *scalars) number(x float64) scalarID {
	id, ok := s.numbers[Const(x)]
	if !ok {
		id = s.add(scalar{kind: constantScalar, value: x})
		s.numbers[Const(x)] = id
	}
	return id
}

func (s *scalars) known(id scalarID) bool { return s.all[id].kind == constantScalar }

func (s *scalars) varies(args []scalarID) bool {
	return slices.ContainsFunc(args, func(x scalarID) bool { return !s.known(x) })
}

// op applies an operation with one result. It leaves out the zero that a sum begins with.
func (s *scalars) op(op vec.Op, args ...scalarID) scalarID {
	switch {
	case !s.varies(args):
		var x [3]float64
		for i, arg := range args {
			x[i] = s.all[arg].value
		}
		return s.number(vec.Eval(op, x[0], x[1], x[2]))
	case op == vec.Copy, op == vec.Add && args[1] == 0:
		return args[0]
	case op == vec.MulAdd && args[2] == 0:
		op, args = vec.Mul, args[:2]
	}
	return s.add(scalar{kind: opScalar, op: op}, args...)
}

// follow does to the cells what an instruction does to memory, and reports whether it could.
func (s *scalars) follow(in vec.Instr, index []uint32) bool {
	cells, sum := s.cells, s.cells[in.C]
	for lane := range uint32(in.N) {
		var operands [3]scalarID
		args := operands[:in.Op.Arity()]
		for i, address := range [...]uint32{in.A, in.B, in.C} {
			if i < len(args) {
				args[i] = cells[address+lane*uint32(^in.Broadcast>>i&1)]
			}
		}
		switch in.Op {
		case vec.Logistic:
			cells[in.Dst+lane], cells[in.B+lane] = s.logistic(args[0])
		case vec.LogAddExpShares:
			x := s.add(scalar{kind: opScalar, op: in.Op, extras: 2}, s.widened(args[0]), args[1])
			cells[in.Dst+lane], cells[in.C+lane], cells[in.D+lane] = x, x+1, x+2
		case vec.Sum:
			sum = s.op(vec.Add, args[0], sum)
			cells[in.Dst] = sum
		case vec.Dot:
			sum = s.op(vec.MulAdd, args[0], args[1], sum)
			cells[in.Dst] = sum
		case vec.SumLog:
			sum = s.op(vec.Add, s.op(vec.Log, args[0]), sum)
			cells[in.Dst] = sum
		case vec.SumLogistic:
			term, share := s.logistic(args[0])
			sum = s.op(vec.Add, term, sum)
			cells[in.Dst], cells[in.B+lane] = sum, share
		case vec.Gather:
			cells[in.Dst+lane] = cells[in.A+index[in.B+lane]]
		case vec.ScatterAdd:
			to := in.Dst + index[in.B+lane]
			cells[to] = s.op(vec.Add, args[0], cells[to])
		case vec.Within:
			if in.Dst == doubtCell {
				s.doubt = s.op(vec.MulAdd, args[0], 0, s.doubt)
			} else {
				s.require(args[0], s.all[cells[in.B]].value, s.all[cells[in.C]].value)
			}
		default:
			if in.Op > vec.Select {
				return false
			}
			cells[in.Dst+lane] = s.op(in.Op, args...)
		}
	}
	return true
}

func (s *scalars) logistic(x scalarID) (log1pExp, invLogit scalarID) {
	id := s.add(scalar{kind: opScalar, op: vec.Logistic, extras: 1}, s.widened(x))
	return id, id + 1
}

// widened returns x in every lane, since no instruction takes constants alone.
func (s *scalars) widened(x scalarID) scalarID {
	if s.known(x) {
		return s.add(scalar{kind: opScalar, op: vec.Copy}, x)
	}
	return x
}

func (s *scalars) require(x scalarID, low, high float64) {
	if earlier, ok := s.domains[x]; ok {
		low, high = max(low, earlier.Low), min(high, earlier.High)
	} else {
		s.checked = append(s.checked, x)
	}
	s.domains[x] = Domain{Low: low, High: high}
}

// settleChecks brings passed up to date. Of the values that share a bound, only the most extreme is
// compared with it; Min and Max pass on a NaN.
func (s *scalars) settleChecks() {
	start := len(s.all)
	least, most := map[float64]scalarID{}, map[float64]scalarID{}
	join := func(extremes map[float64]scalarID, bound float64, op vec.Op, x scalarID) {
		if earlier, ok := extremes[bound]; ok {
			x = s.op(op, x, earlier)
		}
		extremes[bound] = x
	}
	var zero scalarID // the sum of 0 times each value that must be finite
	for _, x := range s.checked {
		d := s.domains[x]
		if d.Low == Finite.Low && d.High == Finite.High {
			zero = s.op(vec.MulAdd, x, 0, zero)
			continue
		}
		if !math.IsInf(d.High, 1) {
			join(most, d.High, vec.Max, x)
		}
		if !math.IsInf(d.Low, -1) || math.IsInf(d.High, 1) {
			join(least, d.Low, vec.Min, x)
		}
	}
	holds := func(condition scalarID) {
		if one := s.number(1); s.passed == one {
			s.passed = condition
		} else if condition != one {
			s.passed = s.op(vec.Mul, condition, s.passed)
		}
	}
	holds(s.op(vec.Equal, zero, 0))
	for _, low := range slices.Sorted(maps.Keys(least)) {
		holds(s.op(vec.LessEq, s.number(low), least[low]))
	}
	for _, high := range slices.Sorted(maps.Keys(most)) {
		holds(s.op(vec.LessEq, most[high], s.number(high)))
	}
	for _, x := range s.checked {
		delete(s.domains, x)
	}
	s.checked = s.checked[:0]
	for i := start; i < len(s.all); i++ {
		s.all[i].checks = true
	}
}

// call follows a caller. A point that has failed a check is spared the call, as it is when run alone.
func (s *scalars) call(c caller) {
	args := make([]scalarID, len(c.args))
	guard := len(args) - 1
	for row := range c.out.n {
		for i, arg := range c.args {
			args[i] = s.cells[arg.start+min(row, arg.n-1)]
		}
		if args[guard] == s.number(1) {
			args[guard] = s.passed
		} else {
			args[guard] = s.op(vec.Select, s.passed, args[guard], 0)
		}
		x := scalar{kind: callScalar, function: c.function}
		if c.partials {
			x.extras = int32(guard)
		}
		id := s.add(x, args...)
		for i := range int(x.extras) + 1 {
			s.cells[c.out.start+i*c.out.n+row] = id + scalarID(i)
		}
		if c.function.Draw != nil {
			s.draws = append(s.draws, id)
		}
	}
}

// order lists what the draws and results need, each after its arguments and the draws in their turn. It
// finishes one row before it begins the next, so that few values are alive at once. It also counts the uses
// of each.
func (s *scalars) order(results []scalarID) (order []scalarID, uses []int32) {
	// fewUses tells a value of one row from one that all rows share.
	const fewUses = 8
	sinks := slices.Concat(s.draws, results)
	uses = s.countUses(sinks)
	users, first := s.listUsers(uses)
	done := make([]bool, len(s.all))
	waits := func(x scalarID) bool { return !done[x] && !s.known(x) }
	// within reports whether x is at most so many steps from being done, none of them a call.
	var within func(x scalarID, steps int) bool
	within = func(x scalarID, steps int) bool {
		return !waits(x) || steps > 0 && s.all[x].kind != callScalar &&
			!slices.ContainsFunc(s.argsOf(x), func(arg scalarID) bool { return !within(arg, steps-1) })
	}
	var visit func(x scalarID)
	visit = func(x scalarID) {
		for _, arg := range slices.Backward(s.argsOf(x)) {
			if waits(arg) {
				visit(arg)
			}
		}
		if done[x] {
			return
		}
		done[x], order = true, append(order, x)
		for _, user := range users[first[x]:first[x+1]] {
			// An operation that all rows make on a shared value waits for its row.
			if (uses[x] <= fewUses || s.all[user].checks) && waits(user) && within(user, 2) {
				visit(user)
			}
		}
	}
	for _, x := range sinks {
		visit(x)
	}
	for _, x := range sinks {
		uses[x]--
	}
	return order, uses
}

func (s *scalars) countUses(sinks []scalarID) []int32 {
	uses := make([]int32, len(s.all))
	for _, x := range sinks {
		uses[x]++
	}
	for x := scalarID(len(s.all) - 1); x >= 0; x-- {
		if uses[x] > 0 {
			for _, arg := range s.argsOf(x) {
				uses[arg]++
			}
		}
	}
	return uses
}

// listUsers returns the users of each x that are themselves used, as users[first[x]:first[x+1]].
func (s *scalars) listUsers(uses []int32) (users []scalarID, first []int32) {
	first = make([]int32, len(s.all)+1)
	eachUse := func(visit func(user, arg scalarID)) {
		for user := scalarID(len(s.all) - 1); user >= 0; user-- {
			if uses[user] > 0 {
				for _, arg := range s.argsOf(user) {
					visit(user, arg)
				}
			}
		}
	}
	eachUse(func(_, arg scalarID) { first[arg]++ })
	for x := range len(s.all) {
		first[x+1] += first[x]
	}
	users = make([]scalarID, first[len(s.all)])
	eachUse(func(user, arg scalarID) {
		first[arg]--
		users[first[arg]] = user
	})
	return users, first
}

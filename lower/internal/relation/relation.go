// Package relation reasons about formulas of indices. A relation is a comparison of such
// formulas, as abs(i - j) <= 2 or p(i) == k. Solving it for one variable gives the ranges that
// a loop over that variable must visit, in terms of the variables that are bound outside it.
//
// A solution inverts the formula from the outside in (solve.go, invert.go), once it is in integers
// (integers.go). Interval arithmetic shows that none of that overflows (interval.go). The
// planner asks how many values a solution holds (width.go), and the emitter turns it into a loop.
package relation

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/formula"
)

// Range is the values from Lo to Hi, both included, provided that When holds. Any of the three
// may be nil. With a Period it has both bounds, and repeats at every multiple of that.
type Range struct {
	Lo, Hi, Period, When *tree.Node
	rare                 bool // When guards against an overflow, or the like
}

// IsPoint reports whether the range is plainly one value.
func (r *Range) IsPoint() bool { return r.Lo != nil && r.Lo == r.Hi && r.Period == nil }

// Ranges is a set of values.
type Ranges = formula.Formula[*Range]

// Solution holds every value of a variable for which a relation can hold.
type Solution struct {
	Ranges
	Exact bool // the relation holds for all of them
}

// Solver solves the relations of one statement, and remembers its answers.
type Solver struct {
	// class returns that of a tree.Length or a tree.Extent, if it is known.
	class     func(extent *tree.Node) (plan.Class, bool)
	solutions map[question]Solution
	strengths map[question]Strength
	widths    map[[2]*tree.Node]float64
}

type question struct {
	relation *tree.Node
	holds    bool
	v        *tree.Var
	known    tree.VarSet
}

// NewSolver returns a solver for extents of the given classes.
func NewSolver(class func(extent *tree.Node) (plan.Class, bool)) *Solver {
	return &Solver{class, map[question]Solution{}, map[question]Strength{}, map[[2]*tree.Node]float64{}}
}

// Solve returns the values of v for which a bool may have a value, given the known variables.
// They are all values if it is no relation, or cannot be solved for v.
func (s *Solver) Solve(n *tree.Node, holds bool, v *tree.Var, known tree.VarSet) Solution {
	q := question{n, holds, v, known & n.Free &^ tree.Set(v)}
	// With no variable known and several open, the bounds would be little more than the extents.
	if !n.Free.Has(v) || n.Loops || q.known == 0 && n.Free != tree.Set(v) {
		return Solution{Ranges: anything}
	}
	solution, done := s.solutions[q]
	if !done {
		solution = s.solve(q)
		s.solutions[q] = solution
	}
	return solution
}

var anything = formula.Always[*Range]()

// Variables returns those whose values n uses as numbers, outside any access.
func Variables(n *tree.Node) (vars []*tree.Var) {
	if n.Kind == tree.Coordinate {
		return n.Vars
	}
	for _, arg := range n.Args {
		for _, v := range Variables(arg) {
			if !tree.Set(vars...).Has(v) {
				vars = append(vars, v)
			}
		}
	}
	return vars
}

// Strength says how much a relation confines a loop.
type Strength uint8

// The strengths.
const (
	None     Strength = iota
	OneSided          // as in a triangle
	TwoSided          // as in a band, or an equation
)

// StrengthOf returns the most that a bool's having a value confines one variable, given the others.
// The fixed ones do not count.
func (s *Solver) StrengthOf(n *tree.Node, holds bool, fixed tree.VarSet) Strength {
	q := question{n, holds, nil, n.Free &^ fixed}
	most, done := s.strengths[q]
	if done || n.Type != scalar.Bool {
		return most
	}
	for _, v := range q.known.Filter(Variables(n)) {
		most = max(most, s.Solve(n, holds, v, n.Free).Strength())
	}
	s.strengths[q] = most
	return most
}

// Strength returns how much the solution confines its variable.
func (s Solution) Strength() Strength {
	lacks := func(side func(*Range) *tree.Node) bool {
		return s.Holds(func(r *Range) bool { return !r.rare && side(r) == nil })
	}
	switch {
	case !lacks(func(r *Range) *tree.Node { return r.Lo }) && !lacks(func(r *Range) *tree.Node { return r.Hi }):
		return TwoSided
	case s.Mentions(func(r *Range) bool { return r.Lo != nil || r.Hi != nil }):
		return OneSided
	}
	return None
}

// IsEquation reports whether a bool's having a value says that two numbers are equal.
func IsEquation(n *tree.Node, holds bool) bool {
	op, _, _ := comparison(n, holds)
	return op == scalar.Equal
}

// comparisons gives, for each comparison, its negation and what it becomes when its sides change places.
var comparisons = map[*scalar.Op]struct{ negated, swapped *scalar.Op }{
	scalar.Less: {scalar.GreaterEqual, scalar.Greater}, scalar.GreaterEqual: {scalar.Less, scalar.LessEqual},
	scalar.Greater: {scalar.LessEqual, scalar.Less}, scalar.LessEqual: {scalar.Greater, scalar.GreaterEqual},
	scalar.Equal: {scalar.NotEqual, scalar.Equal}, scalar.NotEqual: {scalar.Equal, scalar.NotEqual},
}

// comparison returns the operator that holds of two sides, but for NaN, when a bool has a value; or nil.
func comparison(n *tree.Node, holds bool) (op *scalar.Op, left, right *tree.Node) {
	switch {
	case n.Kind != tree.Apply || n.Type != scalar.Bool || n.Op.Definition != nil:
		return nil, nil, nil
	case n.Op.IsCast():
		op, left, right = scalar.NotEqual, n.Args[0], tree.Constant(scalar.Zero(n.Args[0].Type))
	default:
		op, left, right = scalar.Lookup(n.Op.Name), n.Args[0], n.Args[len(n.Args)-1] // a mixed comparison has the plain one's name
	}
	row, compares := comparisons[op]
	switch {
	case !compares || left.Type.Kind() == scalar.Complex:
		return nil, nil, nil
	case holds:
		return op, left, right
	}
	return row.negated, left, right
}

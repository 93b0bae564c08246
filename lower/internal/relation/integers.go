package relation

import (
	"math"
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file brings the many spellings of an integer formula to the few that solve.go inverts.

var floor, ceil, sqrt = scalar.Lookup("floor"), scalar.Lookup("ceil"), scalar.Lookup("sqrt")

// exactOnIntegers are the operators that give the same in any type that holds their result.
var exactOnIntegers = []*scalar.Op{scalar.Add, scalar.Subtract, scalar.Negative, scalar.Multiply, scalar.Absolute,
	scalar.Square, scalar.Minimum, scalar.Maximum, scalar.FloorDivide, scalar.Mod}

// integer returns an int64 that always equals n, or nil if n may be no such number.
func (s *Solver) integer(n *tree.Node) *tree.Node {
	if n.Kind == tree.Apply && len(Variables(n)) > 0 {
		if rewritten := s.integerCall(n); rewritten != nil {
			return rewritten
		}
	}
	isWhole := n.Kind == tree.Literal && n.Value.Float() == math.Trunc(n.Value.Float()) && math.Abs(n.Value.Float()) < exactlyBelow
	if isWhole || !n.Type.IsInexact() && n.Type != scalar.Uint64 {
		return tree.Converted(n, scalar.Int64)
	}
	return nil
}

func (s *Solver) integerCall(n *tree.Node) *tree.Node {
	op, args := s.respelt(n)
	if op == nil || n.Type != scalar.Int64 && !s.isExact(n) {
		return nil
	}
	if args = slices.Clone(args); op.IsCast() {
		return s.integer(args[0])
	}
	for position, arg := range args {
		if args[position] = s.integer(arg); args[position] == nil {
			return nil
		}
	}
	if op == n.Op && slices.Equal(args, n.Args) {
		return n
	}
	return tree.Call(op, args...)
}

// isExact reports whether n's type holds every whole number that n can come to.
func (s *Solver) isExact(n *tree.Node) bool {
	x := s.Interval(n)
	if n.Type == scalar.Float64 {
		return x.magnitude() < exactlyBelow
	}
	if n.Op.IsCast() && n.Type.IsInteger() {
		from, whole := s.Interval(n.Args[0]), Whole(n.Type)
		return from.Lo >= whole.Lo && from.Hi <= whole.Hi
	}
	return false
}

// respelt returns a call of a cast, or of one of exactOnIntegers, that gives the same as n on whole numbers; or nil.
func (s *Solver) respelt(n *tree.Node) (*scalar.Op, []*tree.Node) {
	a, b := n.Args[0], n.Args[len(n.Args)-1]
	constant := int64(-1)
	if b.Kind == tree.Literal && b.Type.IsInteger() {
		constant = b.Value.Int()
	}
	switch op := n.Op; {
	case (op == floor || op.IsCast() && n.Type.IsInteger() && s.Interval(a).Lo >= 0) && a.Op == scalar.Divide && a.Kind == tree.Apply:
		// Below 2^52, no quotient rounds up to a whole number.
		if a.Type == scalar.Float64 && s.Interval(a.Args[0]).magnitude() < exactlyBelow/2 && s.Interval(a.Args[1]).Lo > 0 {
			return scalar.FloorDivide, a.Args
		}
	case op == scalar.Power && b.Kind == tree.Literal && b.Value.Float() == 2:
		return scalar.Square, n.Args[:1]
	case op == scalar.RightShift && constant >= 0 && constant < 62:
		return scalar.FloorDivide, []*tree.Node{a, tree.Int(1 << constant)}
	case op == scalar.LeftShift && constant >= 0 && constant < 62:
		return scalar.Multiply, []*tree.Node{a, tree.Int(1 << constant)}
	case op == scalar.BitwiseAnd:
		return maskOf(a, b)
	case op == scalar.Remainder && n.Type.IsInteger() && s.Interval(a).Lo >= 0 && s.Interval(b).Lo >= 0:
		return scalar.Mod, n.Args
	case op.IsCast(), slices.Contains(exactOnIntegers, op):
		return op, n.Args
	}
	return nil, nil
}

// maskOf respells an "and" with low bits as a remainder.
func maskOf(a, b *tree.Node) (*scalar.Op, []*tree.Node) {
	if a.Kind == tree.Literal {
		a, b = b, a
	}
	if mask := b.Value.Uint(); b.Kind == tree.Literal && mask < 1<<62 && bits.OnesCount64(mask+1) == 1 {
		return scalar.Mod, []*tree.Node{a, tree.Int(int64(mask) + 1)}
	}
	return nil, nil
}

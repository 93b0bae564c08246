package sparsity

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
)

// This file derives the sparsity of what a bool decides: and, or and where.

// may says where the bool n may have the given value. Once a loop has loaded n,
// the facts in it decide, which is how a mask skips the work that it masks.
func (a *derivation) may(n *tree.Node, value bool) Support {
	switch {
	case n.Op == scalar.Not && n.Kind == tree.Apply:
		return a.may(n.Args[0], !value)
	case (n.Op == scalar.And || n.Op == scalar.Or) && n.Kind == tree.Apply:
		if (n.Op == scalar.And) == value {
			return formula.AllOf(a.may(n.Args[0], value), a.may(n.Args[1], value))
		}
		return formula.AnyOf(a.may(n.Args[0], value), a.may(n.Args[1], value))
	}
	s, loaded := a.of(n), formula.Only(having(n, value))
	switch {
	case n.Kind == tree.Stored && value && s.Known():
		return s.Support
	case s.Is(scalar.OfBool(!value)):
		return formula.AllOf(s.Support, loaded)
	case n.Kind == tree.Literal:
		return formula.Always[Fact]()
	}
	return loaded
}

// usual returns the value that the bool n has where no operand holds an entry, or
// false if it has no such value.
func (a *derivation) usual(n *tree.Node) bool { return a.of(n).Is(scalar.OfBool(true)) }

func (a *derivation) connective(n *tree.Node) Sparsity {
	fill := a.usual(n.Args[0]) && a.usual(n.Args[1]) || n.Op == scalar.Or && (a.usual(n.Args[0]) || a.usual(n.Args[1]))
	s := Sparsity{Support: a.may(n, !fill), Value: scalar.OfBool(fill)}
	return a.tighter(s, n)
}

func (a *derivation) selection(n *tree.Node) Sparsity {
	condition, then, otherwise := n.Args[0], a.of(n.Args[1]), a.of(n.Args[2])
	s := otherwise
	if then.Fill != nil && (a.usual(condition) || otherwise.Fill == nil) {
		s = then
	}
	if s.Fill == nil {
		return Dense
	}
	differs := func(branch Sparsity) Support {
		if branch.Fill == s.Fill || s.Known() && branch.Is(s.Value) {
			return branch.Support
		}
		return formula.Always[Fact]()
	}
	s.Support = formula.AnyOf(formula.AllOf(a.may(condition, true), differs(then)), formula.AllOf(a.may(condition, false), differs(otherwise)))
	return a.tighter(s, n)
}

// tighter returns s, unless it leaves the space open where the plain union does not,
// as happens when a condition's fill is not known until the kernel runs.
func (a *derivation) tighter(s Sparsity, n *tree.Node) Sparsity {
	if union := a.union(n); Open(s.Support) && !Open(union.Support) {
		return union
	}
	return s
}

package sparsity

import (
	"math"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/relation"
)

// This file finds a fill where an argument has none, but only a range. In min(A(i,j), i), the
// index is never below A's fill of 0, and so cannot change it.

// bounded says that outside a support, an expression's values lie in an interval.
type bounded struct {
	Support
	relation.Interval
}

// ranged returns the sparsity of an extremum or a comparison, if its arguments' ranges decide it.
func (a *derivation) ranged(n *tree.Node) (Sparsity, bool) {
	if n.Op != scalar.Minimum && n.Op != scalar.Maximum && (n.Type != scalar.Bool || len(n.Args) != 2) {
		return Dense, false
	}
	left, right := a.bounds(n.Args[0]), a.bounds(n.Args[1])
	x := relation.Applied(n, []relation.Interval{left.Interval, right.Interval})
	if !x.IsPoint() || left.IsPoint() && right.IsPoint() || !n.Type.IsInexact() && math.Abs(x.Lo) >= 1<<52 {
		return Dense, false
	}
	value := scalar.OfFloat(n.Type, x.Lo)
	return Sparsity{formula.AnyOf(left.Support, right.Support), tree.Constant(value), value}, true
}

// bounds prefers a range to a fill where that leaves a condition out of the support.
func (a *derivation) bounds(n *tree.Node) bounded {
	b, done := a.ranges[n]
	if done {
		return b
	}
	s := a.of(n)
	b = bounded{formula.Never[Fact](), a.Interval(n)}
	switch {
	case n.Kind == tree.Apply && (!s.Known() || n.Op.Selects() || n.Op == scalar.Minimum || n.Op == scalar.Maximum):
		b = a.boundsOfCall(n)
	case n.Kind == tree.Reduce && (n.Op == scalar.Minimum || n.Op == scalar.Maximum):
		b = a.bounds(n.Args[0])
	}
	if s.Known() && (b.IsPoint() || !b.Narrows(n.Type) || b.IsNever() && n.Kind != tree.Apply) {
		b = bounded{s.Support, relation.Point(s.Value)}
	}
	a.ranges[n] = b
	return b
}

func (a *derivation) boundsOfCall(n *tree.Node) bounded {
	support, args := formula.Never[Fact](), make([]relation.Interval, len(n.Args))
	for position, arg := range n.Args {
		if position == 0 && n.Op.Selects() {
			continue
		}
		b := a.bounds(arg)
		if n.Op.Selects() {
			b.Support = formula.AllOf(a.may(n.Args[0], position == 1), b.Support)
		}
		support, args[position] = formula.AnyOf(support, b.Support), b.Interval
	}
	return bounded{support, relation.Applied(n, args)}
}

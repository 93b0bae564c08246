package sparsity

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file reads facts that compare indices, which can bound a loop as an operand's entries do.

// IsEquation reports whether the fact is that two values are equal.
func (f Fact) IsEquation() bool {
	return f.Kind == IsTrue && f.Node.Op == scalar.Equal || f.Kind == IsFalse && f.Node.Op == scalar.NotEqual
}

// Comparison returns the operator that holds of the two sides, for a fact about a comparison of integers.
func (f Fact) Comparison() *scalar.Op {
	if f.Kind == IsFalse {
		return opposites[f.Node.Op]
	}
	return f.Node.Op
}

// Slope returns the sign with which v enters the left side less the right side of
// a comparison of integers, if it enters just once, and only by sums and differences.
func Slope(comparison *tree.Node, v *tree.Var) (int, bool) {
	var of func(n *tree.Node) (int, bool)
	of = func(n *tree.Node) (int, bool) {
		switch {
		case !n.Free.Has(v):
			return 0, !n.Loops
		case n.Kind == tree.Coordinate:
			return 1, true
		case n.Kind != tree.Apply || n != comparison && n.Op != scalar.Add && n.Op != scalar.Subtract || n.Args[0].Type != scalar.Int64:
			return 0, false
		}
		left, leftOK := of(n.Args[0])
		right, rightOK := of(n.Args[1])
		if n.Op != scalar.Add {
			right = -right
		}
		return left + right, leftOK && rightOK && left*right == 0
	}
	if _, compares := opposites[comparison.Op]; !compares || comparison.Kind != tree.Apply {
		return 0, false
	}
	sign, ok := of(comparison)
	return sign, ok && sign != 0
}

// opposites gives the negation of each comparison of integers.
var opposites = map[*scalar.Op]*scalar.Op{
	scalar.Less: scalar.GreaterEqual, scalar.GreaterEqual: scalar.Less,
	scalar.Greater: scalar.LessEqual, scalar.LessEqual: scalar.Greater,
	scalar.Equal: scalar.NotEqual, scalar.NotEqual: scalar.Equal,
}

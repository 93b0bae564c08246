package planner

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// withOpenProducts lets the factors under a quotient, a minus sign or a widening cast join
// the product around them, so that they can be contracted in any order. A/d * A/d * x
// need then not square A, and neither need A * A * x if A holds integers.
func (c *catalog) withOpenProducts(body *tree.Node) []*tree.Node {
	if other := opened(body); other != body && c.Schedule == nil {
		return []*tree.Node{other}
	}
	return nil
}

func opened(n *tree.Node) *tree.Node {
	if n = n.Map(opened); n.Kind != tree.Apply || len(n.Args) == 0 || !isProduct(n.Args[0]) {
		return n
	}
	switch inner := n.Args[0]; {
	case n.Op == scalar.Divide:
		return tree.Call(scalar.Multiply, inner, reciprocal(n.Args[1]))
	case n.Op == scalar.Negative:
		return tree.Call(scalar.Multiply, inner, tree.Constant(scalar.OfInt(scalar.Int64, -1).Convert(n.Type)))
	case widens(n):
		return castInside(inner, n.Type)
	}
	return n
}

// widens reports whether n casts, to floats that hold it, a number whose arithmetic seldom wraps.
func widens(n *tree.Node) bool {
	from := n.Args[0].Type
	return n.Op.IsCast() && n.Type.IsInexact() && scalar.Promote(from, n.Type) == n.Type && from != scalar.Bool &&
		(from.IsInexact() || from == from.Widened())
}

func isProduct(n *tree.Node) bool {
	return n.Kind == tree.Apply && n.Op == scalar.Multiply || n.Kind == tree.Reduce && n.Op == scalar.Add && n.Type != scalar.Bool
}

func reciprocal(n *tree.Node) *tree.Node {
	return tree.Call(scalar.Divide, tree.Constant(scalar.One(n.Type)), n)
}

// castInside converts each factor of a sum of products, in place of the whole.
func castInside(n *tree.Node, t scalar.Type) *tree.Node {
	switch {
	case !isProduct(n):
		return tree.Converted(n, t)
	case n.Kind == tree.Reduce:
		return tree.Reduction(n.Op, n.Vars, castInside(n.Args[0], t))
	}
	return tree.Call(n.Op, castInside(n.Args[0], t), castInside(n.Args[1], t))
}

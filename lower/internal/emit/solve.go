package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// solve turns a comparison such as j < i into a range of v, or returns nil.
func (e *emitter) solve(f sparsity.Fact, v *tree.Var) *span {
	sign, ok := sparsity.Slope(f.Node, v)
	if !ok || !f.Node.Free.Within(e.bound|tree.Set(v)) || !e.located(f.Node) {
		return nil
	}
	op := f.Comparison()
	if op == scalar.NotEqual {
		return nil
	}
	// The comparison is sign*v + rest against 0, and so v against the pivot.
	left, right := e.without(f.Node.Args[0], v), e.without(f.Node.Args[1], v)
	if sign < 0 {
		left, right = right, left
	}
	pivot := ir.Sub(right, left)
	if f.Node.Any(func(n *tree.Node) bool { return n.Reads() || n.Kind == tree.Literal && !n.Value.ShapesCode() }) {
		pivot = ir.Min(pivot, ir.Int(1<<62)) // so that its successor exists
	}
	pivot = e.Let(v.Name+"_pivot", pivot)
	solved := &span{cond: ir.True, fact: f}
	switch below := (op == scalar.Less || op == scalar.LessEqual) == (sign > 0); {
	case op == scalar.Equal:
		solved.lo, solved.hi = pivot, ir.Next(pivot)
	case op == scalar.Less && below, op == scalar.Greater && below:
		solved.hi = pivot
	case below:
		solved.hi = ir.Next(pivot)
	case op == scalar.Less, op == scalar.Greater:
		solved.lo = ir.Next(pivot)
	default:
		solved.lo = pivot
	}
	return solved
}

// without evaluates a sum of integers, taking v as 0.
func (e *emitter) without(n *tree.Node, v *tree.Var) ir.Expr {
	switch {
	case !n.Free.Has(v):
		return ir.Cast(e.value(n), scalar.Index)
	case n.Kind == tree.Coordinate:
		return ir.Int(0)
	}
	return ir.Apply(n.Op, e.without(n.Args[0], v), e.without(n.Args[1], v))
}

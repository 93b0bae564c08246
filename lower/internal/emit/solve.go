package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/relation"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file turns the solution of a relation, such as j < i, into the spans of a loop.

// solve returns the values of v that a fact allows.
func (e *emitter) solve(f sparsity.Fact, v *tree.Var) space {
	solution := e.Solution(f, v, e.bound)
	if solution.IsAlways() || solution.Mentions(func(r *relation.Range) bool { return !e.evaluates(r) }) {
		return flag(e.simplified(e.decide(f)))
	}
	// If the loop's own range can say all of it, its body need not test the fact.
	if !solution.Exact || solution.Mentions(func(r *relation.Range) bool { return r.Period != nil || !solution.Needs(r) }) {
		f = sparsity.Fact{}
	}
	return formula.Substitute(solution.Ranges, func(r *relation.Range) space {
		s := e.spanOf(r, v)
		s.fact = f
		return formula.Only(region{span: s})
	})
}

// evaluates reports whether the kernel can work a range out here.
func (e *emitter) evaluates(r *relation.Range) bool {
	for _, n := range []*tree.Node{r.Lo, r.Hi, r.Period, r.When} {
		if n != nil && !e.located(n) {
			return false
		}
	}
	return true
}

func (e *emitter) spanOf(r *relation.Range, v *tree.Var) *span {
	s := &span{cond: ir.True}
	if r.When != nil {
		s.cond = e.Let(v.Name+"_any", e.value(r.When))
	}
	if r.IsPoint() {
		s.point = e.Let(v.Name, e.index(r.Lo))
		s.lo = e.limited(s.point, r.Lo)
		s.hi = ir.Next(s.lo)
		return s
	}
	if r.Lo != nil {
		s.lo = e.Let(v.Name+"_from", e.limited(e.index(r.Lo), r.Lo))
	}
	if r.Hi != nil {
		s.hi = e.Let(v.Name+"_to", ir.Next(e.limited(e.index(r.Hi), r.Hi)))
	}
	if r.Period != nil {
		s.period = e.Let(v.Name+"_period", ir.Max(e.index(r.Period), ir.Int(1)))
	}
	return s
}

// limited returns a bound that says the same of any coordinate, and has room for a loop's arithmetic.
func (e *emitter) limited(bound ir.Expr, n *tree.Node) ir.Expr {
	const farthest = 1 << 62
	x := e.Interval(n)
	if x.Hi > farthest {
		bound = ir.Min(bound, ir.Int(farthest))
	}
	if x.Lo < -farthest/2 {
		bound = ir.Max(bound, ir.Int(-farthest/2))
	}
	return bound
}

// index evaluates an int64 as a position. Where it cannot wrap, its arithmetic is C's own.
func (e *emitter) index(n *tree.Node) ir.Expr {
	if n.Kind != tree.Apply || e.values[n] != nil || n.Op.IsCast() || n.Op.Selects() || !n.Op.Defined(scalar.Counting) || !e.Fits(n) {
		return ir.Cast(e.value(n), scalar.Index)
	}
	args := make([]ir.Expr, len(n.Args))
	for position, arg := range n.Args {
		args[position] = e.index(arg)
	}
	return ir.Apply(n.Op, args...)
}

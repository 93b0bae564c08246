package relation

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
)

// This file has a rule for each operator that a range can be carried through.

// within returns the values for which the integer n may lie in r.
func (in *inversion) within(n *tree.Node, r Range) Ranges {
	switch {
	case r.Lo == nil && r.Hi == nil, r.Period != nil && (r.Lo == nil || r.Hi == nil):
		return in.giveUp()
	case in.isKnown(n) && r.Period == nil:
		return formula.Only(&Range{When: r.holdsOf(n)})
	case n.Kind == tree.Coordinate && n.Vars[0] == in.v:
		return formula.Only(&r)
	case n.Kind != tree.Apply || !n.Free.Has(in.v) || n.Args[0].Type != scalar.Int64 || !in.Fits(n):
		return in.giveUp()
	}
	a, b := n.Args[0], n.Args[len(n.Args)-1]
	switch r = r.mapped(func(bound *tree.Node) *tree.Node { return in.clamped(bound, n) }); n.Op {
	case scalar.Add, scalar.Subtract:
		return formula.AllOf(in.withinSum(n.Op, a, b, r, false), in.withinSum(n.Op, b, a, r, true))
	case scalar.Negative:
		return in.within(a, in.mirrored(r))
	case scalar.Multiply:
		return in.withinProduct(a, b, r)
	case scalar.FloorDivide, scalar.Mod:
		return in.withinDivision(n.Op, a, b, r)
	case scalar.Absolute, scalar.Square:
		return in.withinMagnitude(n.Op, a, r)
	case scalar.Minimum, scalar.Maximum:
		return in.withinExtremum(n.Op, a, b, r)
	}
	return in.giveUp()
}

// holdsOf returns the condition that n lies in the range.
func (r Range) holdsOf(n *tree.Node) *tree.Node {
	var conditions []*tree.Node
	if r.Lo != nil {
		conditions = append(conditions, tree.Call(scalar.GreaterEqual, n, r.Lo))
	}
	if r.Hi != nil {
		conditions = append(conditions, tree.Call(scalar.LessEqual, n, r.Hi))
	}
	return tree.Chain(scalar.And, conditions)
}

// mapped returns the range with f applied to its bounds. A point stays one.
func (r Range) mapped(f func(bound *tree.Node) *tree.Node) Range {
	if r.Lo == r.Hi {
		r.Lo = f(r.Lo)
		r.Hi = r.Lo
		return r
	}
	return Range{Lo: f(r.Lo), Hi: f(r.Hi), Period: r.Period}
}

func (in *inversion) mirrored(r Range) Range {
	r.Lo, r.Hi = r.Hi, r.Lo
	return r.mapped(func(bound *tree.Node) *tree.Node { return in.apply(scalar.Subtract, tree.Int(0), bound) })
}

// withinSum solves for one operand of a sum or a difference, which is the second if swapped.
func (in *inversion) withinSum(op *scalar.Op, n, other *tree.Node, r Range, swapped bool) Ranges {
	if !n.Free.Has(in.v) {
		return anything
	}
	shift := in.bounds(other)
	switch {
	case op == scalar.Subtract && swapped:
		return in.within(n, in.moved(scalar.Subtract, Range{Lo: shift.Lo, Hi: shift.Hi, Period: r.Period}, r))
	case op == scalar.Subtract:
		return in.within(n, in.moved(scalar.Add, r, shift))
	}
	return in.within(n, in.moved(scalar.Subtract, r, shift))
}

// moved returns the sums or the differences of two ranges' values, with the period of the first.
func (in *inversion) moved(op *scalar.Op, r, by Range) Range {
	if op == scalar.Subtract {
		by.Lo, by.Hi = by.Hi, by.Lo
	}
	if by.Lo == by.Hi {
		return r.mapped(func(bound *tree.Node) *tree.Node { return in.apply(op, bound, by.Lo) })
	}
	return Range{Lo: in.apply(op, r.Lo, by.Lo), Hi: in.apply(op, r.Hi, by.Hi), Period: r.Period}
}

// isPositive reports whether a factor or a divisor may be taken to be so.
func (in *inversion) isPositive(n *tree.Node) bool {
	switch x := in.Interval(n); {
	case !in.isKnown(n) || x.Hi <= 0:
		return false
	case x.Lo <= 0:
		in.unless(scalar.LessEqual, n, tree.Int(0))
	}
	return true
}

func (in *inversion) withinProduct(n, factor *tree.Node, r Range) Ranges {
	if factor.Free.Has(in.v) {
		n, factor = factor, n
	}
	if factor.Kind == tree.Literal && factor.Value.Int() < 0 {
		factor, r = tree.Minus(tree.Int(0), factor), in.mirrored(r)
	}
	if r.Period != nil || !in.isPositive(factor) {
		return in.giveUp()
	}
	last := in.apply(scalar.Subtract, factor, tree.Int(1))
	return in.within(n, Range{Lo: in.apply(scalar.FloorDivide, in.apply(scalar.Add, r.Lo, last), factor), Hi: in.apply(scalar.FloorDivide, r.Hi, factor)})
}

func (in *inversion) withinDivision(op *scalar.Op, n, divisor *tree.Node, r Range) Ranges {
	if op == scalar.Mod && r.Period != nil || !in.isPositive(divisor) {
		return in.giveUp()
	}
	last := in.apply(scalar.Subtract, divisor, tree.Int(1))
	if op == scalar.Mod {
		return in.within(n, Range{Lo: in.limit(scalar.Maximum, r.Lo, tree.Int(0)), Hi: in.limit(scalar.Minimum, r.Hi, last), Period: divisor})
	}
	scaled := func(bound *tree.Node) *tree.Node { return in.apply(scalar.Multiply, bound, divisor) }
	if r.Period != nil && scaled(r.Period) == nil {
		return in.giveUp()
	}
	return in.within(n, Range{Lo: scaled(r.Lo), Hi: in.apply(scalar.Add, scaled(r.Hi), last), Period: scaled(r.Period)})
}

// limit returns the tighter of two bounds, of which the first may be none.
func (in *inversion) limit(op *scalar.Op, bound, limit *tree.Node) *tree.Node {
	if bound == nil {
		return limit
	}
	if x, y := in.Interval(bound), in.Interval(limit); op == scalar.Maximum && x.Lo >= y.Hi || op == scalar.Minimum && x.Hi <= y.Lo {
		return bound
	}
	return tree.Simplified(op, bound, limit)
}

func (in *inversion) withinMagnitude(op *scalar.Op, n *tree.Node, r Range) Ranges {
	if r.Period != nil {
		return in.giveUp()
	}
	if op == scalar.Square {
		in.inexact, r = true, Range{Lo: in.root(r.Lo, scalar.Subtract), Hi: in.root(r.Hi, scalar.Add)}
	}
	if r.Lo == nil || in.Interval(r.Lo).Hi <= 0 {
		return in.within(n, Range{Lo: in.mirrored(r).Lo, Hi: r.Hi})
	}
	r.Lo = in.limit(scalar.Maximum, r.Lo, tree.Int(0))
	return formula.AnyOf(in.within(n, in.mirrored(r)), in.within(n, r))
}

// root returns the square root of a bound, with a step outwards for its rounding.
func (in *inversion) root(bound *tree.Node, outwards *scalar.Op) *tree.Node {
	if bound == nil {
		return nil
	}
	root := tree.Converted(tree.Call(sqrt, tree.Converted(bound, scalar.Float64)), scalar.Int64)
	return in.apply(outwards, limitedTo(1<<32, root), tree.Int(1))
}

// withinExtremum uses that a maximum is below a bound if both arguments are, and above one if either is.
func (in *inversion) withinExtremum(op *scalar.Op, a, b *tree.Node, r Range) Ranges {
	if r.Period != nil {
		return in.giveUp()
	}
	both, either := Range{Hi: r.Hi}, Range{Lo: r.Lo}
	if op == scalar.Minimum {
		both, either = either, both
	}
	ranges := anything
	if both != (Range{}) {
		ranges = formula.AllOf(in.within(a, both), in.within(b, both))
	}
	if either != (Range{}) {
		ranges = formula.AllOf(ranges, formula.AnyOf(in.within(a, either), in.within(b, either)))
	}
	return ranges
}

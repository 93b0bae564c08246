package relation

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
)

// inversion solves one relation for one variable. It carries a range down the formula: if
// f(g) must lie in one, then g must lie in another. Wherever that cannot be said, any value will do.
type inversion struct {
	*Solver
	question
	open     tree.Extremes // over the variable, and those that are not known
	inexact  bool
	unusuals []*tree.Node // conditions under which the ranges do not hold
}

func (s *Solver) solve(q question) Solution {
	op, left, right := comparison(q.relation, q.holds)
	if op == nil || op == scalar.NotEqual {
		return Solution{Ranges: anything}
	}
	in := &inversion{Solver: s, question: q, open: tree.Extremes{Over: ^q.known, Length: tree.LengthOf}}
	ranges := formula.AllOf(in.side(op, left, right), in.side(comparisons[op].swapped, right, left))
	// Bounds that only say where the open variables can follow are seldom worth their arithmetic.
	const fewest = 64
	if extent := (sample{Solver: s}).value(tree.LengthOf(q.v)).Float(); q.relation.Free != q.known|tree.Set(q.v) && s.Width(ranges, extent) > max(extent/4, fewest) {
		return Solution{Ranges: anything}
	}
	if len(in.unusuals) > 0 {
		ranges = formula.AnyOf(ranges, formula.Only(&Range{When: tree.Chain(scalar.Or, in.unusuals), rare: true}))
	}
	return Solution{ranges, !in.inexact && !ranges.IsAlways()}
}

// giveUp returns every value.
func (in *inversion) giveUp() Ranges {
	in.inexact = true
	return anything
}

// unless notes that the ranges need not hold under a condition.
func (in *inversion) unless(op *scalar.Op, a, b *tree.Node) {
	in.inexact, in.unusuals = true, append(in.unusuals, tree.Call(op, a, b))
}

func (in *inversion) isKnown(n *tree.Node) bool { return n.Free.Within(in.known) }

// side returns the values for which n may compare with other as op says.
func (in *inversion) side(op *scalar.Op, n, other *tree.Node) Ranges {
	if !n.Free.Has(in.v) {
		return anything
	}
	if n = in.integer(n); n == nil {
		return in.giveUp()
	}
	if !in.Fits(n) {
		n = in.tamed(n)
	}
	var r Range
	if whole := in.integer(other); whole != nil {
		r = in.bounds(whole)
	} else if r = in.around(op, other); op != scalar.Equal {
		op = map[bool]*scalar.Op{true: scalar.LessEqual, false: scalar.GreaterEqual}[op == scalar.Less || op == scalar.LessEqual]
	}
	switch op {
	case scalar.Less:
		r = Range{Hi: in.apply(scalar.Subtract, in.clamped(r.Hi, n), tree.Int(1))}
	case scalar.LessEqual:
		r.Lo = nil
	case scalar.Greater:
		r = Range{Lo: in.apply(scalar.Add, in.clamped(r.Lo, n), tree.Int(1))}
	case scalar.GreaterEqual:
		r.Hi = nil
	}
	return in.within(n, r)
}

// bounds returns the range of an integer over the open variables.
func (in *inversion) bounds(n *tree.Node) Range {
	if in.isKnown(n) {
		return Range{Lo: n, Hi: n}
	}
	in.inexact = true
	usable := func(bound *tree.Node) *tree.Node {
		if bound == nil || !in.Fits(n) || !in.Fits(bound) {
			return nil
		}
		return bound
	}
	return Range{Lo: usable(in.open.Of(n, false)), Hi: usable(in.open.Of(n, true))}
}

// around returns the integers on either side of a number that may be none itself.
func (in *inversion) around(op *scalar.Op, n *tree.Node) Range {
	switch in.inexact = true; {
	case !in.isKnown(n):
		return Range{}
	case op == scalar.Equal:
		point := tree.Converted(n, scalar.Int64)
		return Range{Lo: point, Hi: point}
	case !n.Type.IsInexact():
		return Range{}
	}
	if !in.holds && !in.Interval(n).Narrows(n.Type) { // every comparison with NaN is false
		in.unless(scalar.NotEqual, n, n)
	}
	return Range{Lo: tree.Converted(tree.Call(floor, n), scalar.Int64), Hi: tree.Converted(tree.Call(ceil, n), scalar.Int64)}
}

// tamed returns n with its known parts limited to sizes that leave room for arithmetic.
func (in *inversion) tamed(n *tree.Node) *tree.Node {
	limit := min(in.Interval(tree.LengthOf(in.v)).Hi, 1<<60)
	switch {
	case n.Type != scalar.Int64 || n.Kind == tree.Literal || in.Interval(n).magnitude() <= limit:
		return n
	case in.isKnown(n):
		limited := limitedTo(int64(limit), n)
		in.unless(scalar.NotEqual, limited, n)
		return limited
	case n.Kind == tree.Apply:
		return n.Map(in.tamed)
	}
	return n
}

func limitedTo(limit int64, n *tree.Node) *tree.Node {
	return tree.Call(scalar.Maximum, tree.Call(scalar.Minimum, n, tree.Int(limit)), tree.Int(-limit))
}

// apply does arithmetic on a bound. It returns nil, which is no bound, if that might overflow.
func (in *inversion) apply(op *scalar.Op, a, b *tree.Node) *tree.Node {
	switch {
	case a == nil || b == nil:
		return nil
	case !in.Fits(tree.Call(op, a, b)):
		in.inexact = true
		return nil
	}
	return tree.Simplified(op, a, b)
}

// clamped returns a bound on n that says the same, but leaves room for arithmetic.
func (in *inversion) clamped(bound, n *tree.Node) *tree.Node {
	reach := in.Interval(n).magnitude()
	if bound == nil || reach > 1<<62 || in.Interval(bound).magnitude() <= max(reach, 1<<32) {
		return bound
	}
	return limitedTo(int64(reach)+1, bound)
}

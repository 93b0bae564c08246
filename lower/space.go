package lower

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/tree"
)

// This file reads a support at a point of a kernel: as a condition, or as the
// values that the next loop must visit.

// condition returns a test that is false only if s is, wherever the inner loops go.
func (e *emitter) condition(s support) ir.Expr {
	simplifying := func(connect func(...ir.Expr) ir.Expr) func(...ir.Expr) ir.Expr {
		return func(terms ...ir.Expr) ir.Expr { return e.simplified(connect(terms...)) }
	}
	return fold(s, func(f fact) ir.Expr { return e.simplified(e.decide(f)) }, simplifying(ir.And), simplifying(ir.Or))
}

func (e *emitter) decide(f fact) ir.Expr {
	switch {
	case f.kind == present:
		return e.trail(f.node).present
	case f.kind == visited && e.rows[f.node] != nil && f.node.Free.Within(e.bound):
		return e.rowPlace(f.node).present
	case f.kind == visited && e.visits[f.node] != nil:
		return e.visits[f.node]
	case f.kind == visited, !f.node.Free.Within(e.bound), f.node.Loops && e.values[f.node] == nil, !e.located(f.node):
		return ir.True
	case f.kind == isFalse:
		return ir.Not(e.bind(f.node))
	}
	return e.bind(f.node)
}

// located reports whether every access in n has reached its value. One that lies
// in a workspace that is already filled has not.
func (e *emitter) located(n *tree.Node) bool {
	done := true
	e.eachAccess(n, func(access *tree.Node) { done = done && e.trail(access).done() })
	return done
}

// span is the range [lo, hi) of a loop's values, if cond holds, and else nothing.
type span struct {
	lo, hi ir.Expr // nil for no bound
	full   bool    // hi is the loop's extent
	cond   ir.Expr
	// The range may be where an access stays inside its tensor, or where a fact holds.
	inside *trail
	fact   fact
}

// region is an atom of a loop's space: a cursor's entries, or a span.
type region struct {
	cursor *cursor
	span   *span
}

// space is the values that a loop visits.
type space = formula[region]

func flag(cond ir.Expr) space {
	switch cond {
	case ir.True:
		return always[region]()
	case ir.False:
		return never[region]()
	}
	return only(region{span: &span{cond: cond}})
}

// space reads s for a loop over v.
func (e *emitter) space(s support, v *tree.Var, cursors []*cursor) space {
	return substitute(s, func(f fact) space {
		if row := e.rows[f.node]; f.kind == visited && row != nil && find(cursors, row.key) != nil {
			return only(region{cursor: find(cursors, row.key)})
		}
		switch f.kind {
		case present:
			return e.entriesOf(e.trail(f.node), v, cursors)
		case isTrue, isFalse:
			if solved := e.solve(f, v); solved != nil {
				return only(region{span: solved})
			}
		}
		return flag(e.simplified(e.decide(f)))
	})
}

func (e *emitter) entriesOf(t trail, v *tree.Var, cursors []*cursor) space {
	term, settles := e.settles(t, v)
	if !settles {
		return flag(t.present)
	}
	if c := find(cursors, t.nextKey()); c != nil {
		return only(region{cursor: c})
	}
	if t.index().Inside || term.Stride != nil || term.Negative {
		return flag(t.present)
	}
	offset := e.coordinate(t.index(), v)
	inside := &span{lo: ir.Sub(ir.Int(0), offset), hi: ir.Sub(e.dim(t), offset), cond: ir.True, inside: &t}
	return allOf(flag(t.present), only(region{span: inside}))
}

// solve turns a comparison such as j < i into a range of v, or returns nil.
func (e *emitter) solve(f fact, v *tree.Var) *span {
	sign, ok := slope(f.node, v)
	if !ok || !f.node.Free.Within(e.bound|tree.Set(v)) || !e.located(f.node) {
		return nil
	}
	op := f.node.Op
	if f.kind == isFalse {
		op = opposites[op]
	}
	if op == scalar.NotEqual {
		return nil
	}
	// The comparison is sign*v + rest against 0, and so v against the pivot.
	left, right := e.without(f.node.Args[0], v), e.without(f.node.Args[1], v)
	if sign < 0 {
		left, right = right, left
	}
	pivot := ir.Sub(right, left)
	if f.node.Any(func(n *tree.Node) bool { return n.Reads() || n.Kind == tree.Literal && !n.Value.ShapesCode() }) {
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

// course is a loop about to be emitted.
type course struct {
	v           *tree.Var
	confinement         // what the whole space lies in
	spans       []*span // those of the space that make it up
	space       space   // what is left of it
	cursors     []*cursor
}

// chart works out a loop over v that visits s, with cursors for the accesses in n.
func (e *emitter) chart(v *tree.Var, n *tree.Node, s support) course {
	c := course{v: v, confinement: e.rangeOf(v), cursors: e.cursorsFor(v, n)}
	var rest []space
	for _, part := range e.space(s, v, c.cursors).parts(conjunction) {
		r := part.atom.span
		if r == nil {
			rest = append(rest, part)
			continue
		}
		c.cursor = "" // its positions reach beyond the narrower range
		if c.cond, c.spans = ir.And(c.cond, r.cond), append(c.spans, r); r.lo != nil {
			c.lo = ir.Max(c.lo, r.lo)
		}
		if r.hi != nil {
			c.hi, c.full = ir.Min(c.hi, r.hi), false
		}
	}
	c.space = allOf(rest...)
	return c
}

// prove records what the loop's range guarantees, once its variable is bound.
func (e *emitter) prove(c course) {
	for _, r := range c.spans {
		if r.inside != nil {
			e.assume(within(e.coordinate(r.inside.index(), nil), e.dim(*r.inside)))
		} else if r.fact.node != nil {
			e.values[r.fact.node] = ir.Const{Value: scalar.OfBool(r.fact.kind == isTrue)}
		}
	}
}

// tally adds to total at least as many as the iterations of a loop, without running it.
func (e *emitter) tally(total *ir.Var, v *tree.Var, n *tree.Node, s support) {
	// Dense ranges are capped, so that no sum overflows. No memory holds so many.
	const vast = 1 << 44
	e.fillRows(v, n, s, true)
	c := e.chart(v, n, s)
	e.provided(c.cond, func() {
		width := ir.Min(ir.Max(ir.Sub(c.hi, c.lo), ir.Int(0)), ir.Int(vast))
		for _, cur := range c.cursors {
			if cur.crd != nil {
				e.narrow(cur, c.confinement)
			}
		}
		joined := func(join func(a, b ir.Expr) ir.Expr, empty ir.Expr) func(...ir.Expr) ir.Expr {
			return func(terms ...ir.Expr) ir.Expr {
				if len(terms) == 0 {
					return empty
				}
				for _, term := range terms[1:] {
					terms[0] = join(terms[0], term)
				}
				return terms[0]
			}
		}
		e.Assign(total, ir.Add(total, fold(c.space, func(r region) ir.Expr {
			switch {
			case r.cursor != nil:
				return ir.Sub(r.cursor.end, r.cursor.begin)
			case r.span.lo != nil && r.span.hi != nil:
				return ir.Min(width, ir.Sub(r.span.hi, r.span.lo))
			}
			return ir.Choose(r.span.cond, width, ir.Int(0))
		}, joined(ir.Min, width), joined(ir.Add, ir.Int(0)))))
	})
}

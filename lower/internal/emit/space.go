package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file reads a support at a point of a kernel: as a condition, or as the
// values that the next loop must visit.

// condition returns a test that is false only if s is, wherever the inner loops go.
func (e *emitter) condition(s sparsity.Support) ir.Expr {
	simplifying := func(connect func(...ir.Expr) ir.Expr) func(...ir.Expr) ir.Expr {
		return func(terms ...ir.Expr) ir.Expr { return e.simplified(connect(terms...)) }
	}
	return formula.Fold(s, func(f sparsity.Fact) ir.Expr { return e.simplified(e.decide(f)) }, simplifying(ir.And), simplifying(ir.Or))
}

func (e *emitter) decide(f sparsity.Fact) ir.Expr {
	switch {
	case f.Kind == sparsity.Present:
		return e.progressOf(f.Node).Present
	case f.Kind == sparsity.Visited && e.rows[f.Node] != nil && f.Node.Free.Within(e.bound):
		return workspace{e, e.nest.Reductions[f.Node]}.position().Present
	case f.Kind == sparsity.Visited && e.visits[f.Node] != nil:
		return e.visits[f.Node]
	case f.Kind == sparsity.Visited, !f.Node.Free.Within(e.bound), f.Node.Loops && e.values[f.Node] == nil, !e.located(f.Node):
		return ir.True
	case f.Kind == sparsity.IsFalse:
		return ir.Not(e.bind(f.Node))
	}
	return e.bind(f.Node)
}

// region is an atom of a loop's space: a cursor's entries, or a span.
type region struct {
	cursor *cursor
	span   *span
}

func (r region) isSpan() bool { return r.span != nil }

// space is the values that a loop visits.
type space = formula.Formula[region]

func flag(cond ir.Expr) space {
	switch cond {
	case ir.True:
		return formula.Always[region]()
	case ir.False:
		return formula.Never[region]()
	}
	return formula.Only(region{span: &span{cond: cond}})
}

// spaceOf reads s for a loop over v.
func (e *emitter) spaceOf(s sparsity.Support, v *tree.Var, cursors []*cursor) space {
	return formula.Substitute(s, func(f sparsity.Fact) space {
		if row := e.rows[f.Node]; f.Kind == sparsity.Visited && row != nil && find(cursors, row.iterator) != nil {
			return formula.Only(region{cursor: find(cursors, row.iterator)})
		}
		switch f.Kind {
		case sparsity.Present:
			return e.entriesOf(e.progressOf(f.Node), v, cursors)
		case sparsity.IsTrue, sparsity.IsFalse:
			return e.solve(f, v)
		}
		return flag(e.simplified(e.decide(f)))
	})
}

func (e *emitter) entriesOf(p progress, v *tree.Var, cursors []*cursor) space {
	term, waits := p.waitsFor(v, e.bound)
	if !waits {
		return flag(p.Present)
	}
	if c := find(cursors, p.next); c != nil {
		return formula.Only(region{cursor: c})
	}
	if p.next.Index.Inside {
		return flag(p.Present)
	}
	// The index stays inside the level while stride * v lies in [lo, hi).
	offset, extent := e.coordinate(p.next.Index, v), e.arraysOf(p.next).Extent()
	lo, hi := ir.Sub(ir.Int(0), offset), ir.Sub(extent, offset)
	if term.Negative {
		lo, hi = ir.Next(ir.Sub(offset, extent)), ir.Next(offset)
	}
	inside := &span{lo: ir.Ceiling(lo, e.stride(term)), hi: ir.Ceiling(hi, e.stride(term)), cond: ir.True, inside: p.next}
	return formula.AllOf(flag(p.Present), formula.Only(region{span: inside}))
}

// iterationSpace is the values that a loop visits, and the cursors that it moves.
type iterationSpace struct {
	loopRange         // what the whole space lies in
	spans     []*span // those of the space that make up the range
	space     space   // what is left of it
	cursors   []*cursor
}

// iterationSpace works out a loop over v that visits s, with cursors for the accesses in n.
func (e *emitter) iterationSpace(v *tree.Var, n *tree.Node, s sparsity.Support) iterationSpace {
	result := iterationSpace{loopRange: e.rangeOf(v), cursors: e.cursorsFor(v, n)}
	var rest []space
	for _, part := range e.spaceOf(s, v, result.cursors).Parts(formula.And) {
		if part.Atom.isSpan() && part.Atom.span.period == nil {
			result.intersect(part.Atom.span)
		} else {
			rest = append(rest, part)
		}
	}
	result.space = formula.AllOf(rest...)
	return result
}

func (s *iterationSpace) intersect(r *span) {
	s.counted = nil // its positions reach beyond the narrower range
	if s.cond, s.spans = ir.And(s.cond, r.cond), append(s.spans, r); r.lo != nil {
		s.lo = ir.Max(s.lo, r.lo)
	}
	if r.hi != nil {
		s.hi, s.full = ir.Min(s.hi, r.hi), false
	}
}

// width returns the length of the range. It is capped, so that no sum of widths
// overflows; no memory holds so many.
func (s *iterationSpace) width() ir.Expr {
	const vast = 1 << 44
	return ir.Min(ir.Max(ir.Sub(s.hi, s.lo), ir.Int(0)), ir.Int(vast))
}

// most returns at least the number of values in the space, once its cursors are narrowed.
func (s *iterationSpace) most() ir.Expr {
	if slices.ContainsFunc(s.spans, func(r *span) bool { return r.point != nil }) {
		return ir.Int(1) // which spares the load of a picked coordinate
	}
	width := s.width()
	if s.space.IsAlways() {
		return width
	}
	return formula.Fold(s.space, func(r region) ir.Expr {
		if r.isSpan() {
			return r.span.most(s.span, width)
		}
		return ir.Sub(r.cursor.end, r.cursor.begin)
	}, chain(ir.Min), chain(ir.Add))
}

// tally adds to total at least as many as the iterations of a loop, without running it.
func (e *emitter) tally(total *ir.Var, r request) {
	e.fillRows(r, true)
	s := e.iterationSpace(r.Var, r.node, r.support)
	e.provided(s.cond, func() {
		for _, c := range s.cursors {
			if c.iterator.Tensor != nil { // a row's list is only counted
				c.narrow(&e.Block, s.loopRange)
			}
		}
		if !s.space.IsNever() {
			e.Assign(total, ir.Add(total, s.most()))
		}
	})
}

package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/nest"
)

// This file emits the loops that no one cursor leads.

// mostEagerCursors limits the merges that are specialised.
const mostEagerCursors = 4

// leapfrog visits any space. The next value that it could hold is the least of a
// union's and the greatest of an intersection's; cursors that lag then gallop there.
func (l *loop) leapfrog() {
	regions, leading, spans := l.space.Atoms(), l.space, l.space.Mentions(region.isSpan)
	if l.Merge == nest.TwoFinger && !spans {
		leading = formula.Never[region]()
		for _, r := range regions {
			leading = formula.AnyOf(leading, formula.Only(r))
		}
	}
	union := leading.IsUnion()
	var floor *ir.Var // the least value not yet passed
	var alive ir.Expr
	if spans {
		floor = l.Declare(l.Var.Name+"_next", l.lo)
		alive = ir.Less(floor, l.hi)
	} else {
		alive = formula.Fold(l.space, func(r region) ir.Expr { return r.cursor.live() }, ir.And, ir.Or)
	}
	l.while(alive, func() {
		heads := l.heads(regions, floor)
		value := l.Declare(l.Var.Name, formula.Fold(leading, func(r region) ir.Expr { return heads[r] }, chain(ir.Max), chain(ir.Min)))
		if spans {
			l.If(ir.Apply(scalar.GreaterEqual, value, l.hi), func() { l.Emit(&ir.Break{}) })
			l.Assign(floor, ir.Next(value))
		}
		var states []cursorState
		for _, c := range l.cursors {
			if head := heads[region{cursor: c}]; union && head != nil && !c.isStrided() {
				states = append(states, cursorState{cursor: c, present: l.Declare(c.name("has"), ir.Eq(head, value))})
			} else {
				states = append(states, c.test(&l.Block, value, true))
			}
		}
		l.iterate(value, states, func() {
			if union && leading.Equal(l.space) && !spans && !slices.ContainsFunc(l.cursors, (*cursor).isStrided) {
				l.assume(l.inSpace(states))
			}
		})
	})
}

// heads returns the next value that each region has, or the end of the range if it has
// none. floor is nil unless some are spans.
func (l *loop) heads(regions []region, floor *ir.Var) map[region]ir.Expr {
	heads := map[region]ir.Expr{}
	for _, r := range regions {
		if r.isSpan() {
			heads[r] = r.span.next(&l.Block, floor, l.hi)
			continue
		}
		head := r.cursor.reached()
		if floor != nil || !l.space.Needs(r) {
			head = ir.Choose(r.cursor.live(), head, l.hi)
		}
		heads[r] = l.Declare(r.cursor.name(l.Var.Name), head)
	}
	return heads
}

func chain(join func(a, b ir.Expr) ir.Expr) func(...ir.Expr) ir.Expr {
	return func(terms ...ir.Expr) ir.Expr {
		result := terms[0]
		for _, term := range terms[1:] {
			result = join(result, term)
		}
		return result
	}
}

// inSpace is the condition that the loop's value lies in its space, which is of cursors alone.
func (l *loop) inSpace(states []cursorState) ir.Expr {
	return formula.Fold(l.space, func(r region) ir.Expr {
		return states[slices.IndexFunc(states, func(s cursorState) bool { return s.cursor == r.cursor })].present
	}, ir.And, ir.Or)
}

// mergesEagerly reports whether the loop is an innermost merge of a few plain cursors.
func (l *loop) mergesEagerly() bool {
	innermost := l.indexOnly || l.node.Free.Within(l.bound|tree.Set(l.Var)) && !l.hasLoopsLeft(l.node)
	return len(l.cursors) > 1 && len(l.cursors) <= mostEagerCursors && innermost && !l.space.Mentions(region.isSpan) &&
		!slices.ContainsFunc(l.cursors, func(c *cursor) bool { return !c.leaf || c.isStrided() })
}

// merge takes the least coordinate while every cursor is live, without a branch
// that depends on it. What is left goes to a tail loop, or to the general form.
func (l *loop) merge() {
	start(&l.Block, l.cursors...)
	union := l.space.IsUnion() && len(l.space.Atoms()) == len(l.cursors)
	var lives, lengths []ir.Expr
	for _, c := range l.cursors {
		lives, lengths = append(lives, c.live()), append(lengths, ir.Sub(c.end, c.p))
	}
	even := ir.True
	if !union && l.Merge != nest.TwoFinger {
		even = ir.Less(chain(ir.Max)(lengths...), farLonger(chain(ir.Min)(lengths...)))
	}
	l.If(even, func() { l.while(ir.And(lives...), func() { l.mergeStep(union) }) })
	if !union || len(l.cursors) > 2 {
		l.leapfrog()
		return
	}
	for n, c := range l.cursors {
		l.while(c.live(), func() {
			states := []cursorState{{cursor: c, present: ir.True}, {cursor: l.cursors[1-n], present: ir.False}}
			l.iterate(l.Declare(l.Var.Name, c.reached()), states, nil)
		})
	}
}

// farLonger returns the least length that is lopsided beside a given one.
func farLonger(length ir.Expr) ir.Expr {
	return ir.Add(ir.Mul(ir.Int(nest.Lopsided), length), ir.Int(nest.LopsidedSlack))
}

func (l *loop) mergeStep(union bool) {
	heads, states := make([]ir.Expr, len(l.cursors)), make([]cursorState, len(l.cursors))
	for n, c := range l.cursors {
		heads[n] = l.Declare(c.name(l.Var.Name), c.reached())
	}
	value := l.Declare(l.Var.Name, chain(ir.Min)(heads...))
	for n, c := range l.cursors {
		states[n] = cursorState{cursor: c, present: l.Declare(c.name("has"), isLeast(heads, n)), safe: true}
	}
	l.iterate(value, states, func() {
		inside := l.inSpace(states)
		if !union && l.predicated && isCheap(l.node) {
			l.predicate = inside
		}
		if union || l.predicate != ir.True {
			l.assume(inside)
		}
	})
}

// isLeast compares one head with each other one, and not with their minimum, which
// would lengthen the chain from one iteration's loads to the next's.
func isLeast(heads []ir.Expr, n int) ir.Expr {
	least := ir.True
	for other, head := range heads {
		if other != n {
			least = ir.Apply(scalar.BitwiseAnd, least, ir.Apply(scalar.LessEqual, heads[n], head))
		}
	}
	return least
}

func isCheap(n *tree.Node) bool {
	return !n.Any(func(part *tree.Node) bool { return part.Op != nil && !part.IsCheap() })
}

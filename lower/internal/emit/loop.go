package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/nest"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file emits one loop. The general form, leapfrog (merge.go), serves every space in
// code that is linear in its cursors. The others are the same loop made simpler or
// faster where the space allows.

// request asks for one of the nest's loops.
type request struct {
	*nest.Loop
	node    *tree.Node       // whose accesses it follows
	support sparsity.Support // what it must visit
	// indexOnly is set if the body needs only the loop's value, so that nothing of node is evaluated.
	indexOnly bool
	// predicated is set if the body heeds scope.predicate, and so may run without a branch.
	predicated bool
	// speculates is set if the body does no harm outside the support, or heeds the predicate.
	speculates bool
	hints      ir.Hints // for a counted loop
	// mask, if set, lets the loop leave out the values that it lacks, and go in any order.
	mask *mask
	// body emits the work for one value, once the node's parts that it completes are evaluated.
	body func()
}

// loop is a loop that is being emitted.
type loop struct {
	*emitter
	request
	iterationSpace
}

func (e *emitter) loop(r request) {
	if e.nest.RunsAlong(r.Loop) {
		e.fiber(r.body).transform()
	} else {
		e.iterateOver(r)
	}
}

// iterateOver emits a loop that hands each value straight to its body.
func (e *emitter) iterateOver(r request) {
	switch w, inOrder := e.streamed(r); inOrder {
	case ir.False:
		e.loopOverRows(r)
	case ir.True:
		w.stream(r)
	default:
		e.Emit(&ir.If{Cond: inOrder, Then: e.Nested(func() { w.stream(r) }), Else: e.Nested(func() { e.loopOverRows(r) })})
	}
}

// loopOverRows emits a loop, after filling the workspaces that it reads.
func (e *emitter) loopOverRows(r request) {
	e.scoped(func() {
		leading := e.fillRows(r, false)
		switch {
		case len(leading) != 1:
			e.loopOverLists(r, leading)
		case e.followsRowAlone(r):
			leading[0].drainThrough(r)
		default:
			leading[0].siftOr(r, func() { e.loopOverLists(r, leading) })
		}
	})
}

// loopOverLists emits a loop that steps through the workspaces that lead it, if any do, as through its operands.
func (e *emitter) loopOverLists(r request, leading []workspace) {
	for _, w := range leading {
		w.list()
	}
	e.tiled(r.Tiles, r.node, func() {
		if l := (&loop{e, r, e.iterationSpace(r.Var, r.node, r.support)}); !l.space.IsNever() {
			e.provided(l.cond, l.emit)
		}
	})
}

// descend emits loops that visit n's support.
func (e *emitter) descend(loops []*nest.Loop, n *tree.Node, body func()) {
	if len(loops) == 0 {
		body()
		return
	}
	e.loop(request{Loop: loops[0], node: n, support: e.Sparsity(n).Support, body: func() { e.descend(loops[1:], n, body) }})
}

// settle emits body where n may be in its support, once every part of n that the
// bound variables allow has been evaluated.
func (e *emitter) settle(r request) {
	if e.locate(r.node); e.maySpeculate(r) {
		e.speculate(r)
		return
	}
	e.provided(e.condition(r.support), func() {
		if !r.indexOnly && (r.node.Loops || !r.node.Free.Within(e.bound)) {
			e.hoist(r.node)
		}
		e.provided(e.condition(r.support), r.body)
	})
}

// emit narrows the cursors to the loop's range, and emits the loop.
func (l *loop) emit() {
	if at := slices.IndexFunc(l.spans, func(s *span) bool { return s.point != nil }); at >= 0 && !l.Reshaped() {
		l.once(l.spans[at])
		return
	}
	if len(l.spans) > 0 {
		l.lo, l.hi = l.Let(l.Var.Name+"_lo", l.lo), l.Let(l.Var.Name+"_hi", l.hi)
	}
	l.lookingUp(func() {
		for _, c := range l.cursors {
			c.narrow(&l.Block, l.loopRange)
		}
		l.skips = l.skips || !l.space.IsAlways() || len(l.spans) > 0
		if l.mask != nil && !l.Reshaped() {
			l.marking(func() { l.intersectOrScatter(l.visit) })
		} else {
			l.marking(l.visit)
		}
	})
}

// visit emits the form of loop that suits the space.
func (l *loop) visit() {
	asked, only := leader(l.cursors, l.Leader), l.space.Atom.cursor
	switch {
	case l.space.IsAlways():
		l.sweep()
	case asked != nil && l.space.Needs(region{cursor: asked}):
		l.drive(asked)
	case l.Merge != nest.Gallop && l.mergesEagerly():
		l.merge()
	case only != nil && !only.isStrided() && (l.Merge != nest.TwoFinger || len(l.cursors) == 1):
		l.drive(only)
	default:
		start(&l.Block, l.cursors...)
		l.leapfrog()
	}
}

// iterate emits the body for one value, and then moves the cursors that were there.
func (l *loop) iterate(value ir.Expr, states []cursorState, prepare func()) {
	l.scoped(func() {
		l.bound |= tree.Set(l.Var)
		l.coordinates[l.Var] = value
		l.assumeSpans()
		next := make([]ir.Expr, len(states))
		for n, s := range states {
			next[n] = s.arrive(&l.builder, value)
		}
		if prepare != nil {
			prepare()
		}
		l.settle(l.request)
		for n, s := range states {
			if !s.counted {
				l.Assign(s.p, next[n])
			}
		}
	})
}

// assumeSpans records what the loop's range guarantees, once its variable is bound.
func (l *loop) assumeSpans() {
	for _, s := range l.spans {
		if s.inside != nil {
			l.assume(within(l.coordinate(s.inside.Index, nil), l.arraysOf(s.inside).Extent()))
		} else if s.fact.Node != nil {
			l.values[s.fact.Node] = wantedBy(s.fact)
		}
	}
}

// while emits the loop as one that moves its cursors itself.
func (l *loop) while(cond ir.Expr, body func()) { l.While(cond, body).Unroll = l.Unroll }

// once visits the one value of a span, if it lies in the others. That takes no loop.
func (l *loop) once(only *span) {
	others := iterationSpace{loopRange: l.rangeOf(l.Var)}
	for _, s := range l.spans {
		if s != only {
			others.intersect(s)
		}
	}
	l.provided(ir.And(ir.Apply(scalar.GreaterEqual, only.point, others.lo), ir.Less(only.point, others.hi)), func() {
		var states []cursorState
		for _, c := range l.cursors {
			start(&l.Block, c)
			states = append(states, c.test(&l.Block, only.point, true))
		}
		l.skips = true
		l.iterate(only.point, states, nil)
	})
}

// sweep visits every value.
func (l *loop) sweep() {
	start(&l.Block, l.cursors...)
	counted := l.For(l.Name, l.lo, l.hi, func(value *ir.Var) {
		var states []cursorState
		for _, c := range l.cursors {
			states = append(states, c.test(&l.Block, value, false))
		}
		l.iterate(value, states, nil)
	})
	if len(l.cursors) == 0 && !l.Scalar {
		counted.Hints = l.hints
	}
	counted.Directives = l.Directives
}

// drive visits the entries of one cursor, and looks for each in the others.
func (l *loop) drive(driver *cursor) {
	others := slices.DeleteFunc(slices.Clone(l.cursors), func(c *cursor) bool { return c == driver })
	start(&l.Block, others...)
	body := func() {
		value := l.Declare(l.Var.Name, driver.reached())
		states := []cursorState{{cursor: driver, present: ir.True, counted: !driver.repeats}}
		for _, c := range others {
			states = append(states, c.test(&l.Block, value, true))
		}
		l.iterate(value, states, nil)
	}
	if driver.repeats {
		start(&l.Block, driver)
		l.while(driver.live(), body)
		return
	}
	if _, seeks := driver.end.(*ir.Seek); seeks {
		driver.end = l.Let(driver.name("end"), driver.end)
	}
	name := driver.name("p")
	if l.Leader != "" {
		name = l.Name
	}
	visit := func(p *ir.Var) {
		driver.p = p
		body()
	}
	plain := func() {
		counted := l.For(name, driver.begin, driver.end, visit)
		counted.Directives, counted.Fiber = l.Directives, driver.fiber
		counted.Long = l.shared.Has(l.Var) && len(l.Tiles) == 0
		if len(others) == 0 && !l.Scalar {
			counted.Reduces, counted.Identity = l.hints.Reduces, l.hints.Identity
		}
	}
	if l.mask != nil && len(others) == 0 && !l.Reshaped() {
		l.mask.filter(&l.Block, driver, visit, plain)
	} else {
		plain()
	}
}

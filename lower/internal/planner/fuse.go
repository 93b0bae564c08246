package planner

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file searches for the cheapest single nest that computes an expression.

// nestPatience limits the search for one nest's order of loops, in sizes worked out. It
// lasts for every order of a few loops. Each of a long product's many nests gets a part of it.
const nestPatience = 4000

func (p *planner) patience() int {
	if p.isLong {
		return p.effort + nestPatience/6
	}
	return p.effort + nestPatience
}

// fuser holds that search.
type fuser struct {
	*planner
	target    request
	pending   tree.VarSet // the variables whose loops a schedule's order speaks of
	patience  int         // the effort past which it tries only its best guess
	triesRows bool        // a scattering nest may read workspaces in its last loop
	inside    bool        // it is ordering a workspace's loops, and not the result's
	inFill    bool        // it is ordering those of a scalar, which the kernel of the result's fill may compute, with no workspace

	bound cost // what a nest must beat
	best  *step
}

var unbounded = cost{amount: same(math.Inf(1)), violations: math.MaxInt}

// remainder returns what is left of a budget once some of it is spent.
func (p *planner) remainder(budget, spent cost) cost {
	if p.ordersLoops() {
		return unbounded
	}
	return cost{amount: amount{budget.typical - spent.typical, budget.actual - spent.actual}, violations: budget.violations - spent.violations}
}

// fuse returns the cheapest nest for a flattened body, or nil if none beats bound.
func (p *planner) fuse(target request, body *tree.Node, bound cost) *step {
	target.settle(p.catalog, body)
	f := &fuser{planner: p, target: target, pending: tree.Set(target.loopVars()...) | tree.Set(appearance(body)...), bound: bound}
	f.patience = p.patience()
	if tiled := f.panels(body); tiled != nil {
		f.declareResult(tiled)
		return tiled
	}
	if walk := f.walk(body); walk != nil && (!f.exceeds(walk.cost) || f.Debug.Eager) {
		if f.best, f.bound = walk, walk.cost; f.Debug.Eager {
			f.declareResult(walk)
			return walk
		}
	}
	f.gather(factoredAll(body), target.loopVars(), noLoops, cost{})
	if body.Kind == tree.Reduce && (len(target.vars) > 0 || p.wantsPerfectNest()) && !target.everywhere && p.Neutral(body.Op, body.Args[0]) {
		f.scatterResult(body)
		// A second search, so that the first is not cut short by it.
		if p.byActual && !p.wantsPerfectNest() && len(body.Vars) > 1 && !p.isCheap(f.bound, body, wideMargin) {
			f.triesRows = true
			f.scatterResult(body)
		}
	}
	if f.best != nil {
		f.declareResult(f.best)
	}
	return f.best
}

// scatterResult tries the nests in which the values of a reduction arrive out of order.
func (f *fuser) scatterResult(body *tree.Node) {
	f.patience = f.planner.patience()
	f.scatter(termOf(body), f.target.inStorageOrder(), noLoops, func(s scattering) {
		if len(s.vars) > len(f.target.vars) {
			f.offer(s.loops, body.Op, fitted{s.term.node, s.cost()})
		}
	})
}

// exceeds reports whether a nest that costs at least so much cannot be the best.
func (f *fuser) exceeds(least cost) bool { return !f.prefers(least, f.bound) }

// offer considers the nest that evaluates body under l. op combines the values that meet, if any do.
func (f *fuser) offer(l loops, op *scalar.Op, body fitted) {
	if f.target.row != "" && !body.node.Any(func(n *tree.Node) bool { return n.Kind == tree.Workspace && n.Row().Name == f.target.row }) {
		return
	}
	if f.wantsPerfectNest() && body.node.Loops {
		body.cost.violations++
	}
	if f.exceeds(body.cost) {
		return
	}
	if s := f.write(l, op, body); !f.exceeds(s.cost) {
		f.best, f.bound = s, s.cost
	}
}

// gather tries the orders of the result's own variables, with every reduction
// inside them: as inner loops, or in a workspace before the last.
func (f *fuser) gather(body *tree.Node, free []*tree.Var, l loops, spent cost) {
	if f.exceeds(spent) {
		return
	}
	if len(free) == 0 {
		inner := f.fit(body, l)
		f.offer(l, nil, fitted{inner.node, spent.plus(inner.cost)})
		return
	}
	ordered := f.target.recurs && len(l.vars) == 0 // the next loop's iterations must run one by one
	descend := func(v *tree.Var, l loops, body *tree.Node, spent cost) {
		inner, loopCost := f.enter(l, v, f.target.visits(f.catalog, body))
		f.gather(body, (^tree.Set(v)).Filter(free), inner, spent.plus(loopCost))
	}
	for _, v := range f.candidates(f.outermostFirst(f.target.mayOpen(free), f.target, l), body, l) {
		outer := l
		if len(free) == 1 && !ordered && f.runsInLanes(v, body) && (f.target.isDense() || slices.Equal(l.vars, f.target.inStorageOrder()[:len(l.vars)])) {
			outer.lanes = v
		}
		descend(v, outer, body, spent)
	}
	if len(free) == 1 && !ordered {
		if f.Sparsity(body).Support.Mentions(f.IsNarrow) { // whose many orders of inner loops may have used the patience up
			f.patience = f.planner.patience()
		}
		f.withWorkspaces(body, free[0], l, func(scattered fitted) { descend(free[0], l, scattered.node, spent.plus(scattered.cost)) })
	}
}

// scattering is loops whose values arrive out of order, and the term that they evaluate.
type scattering struct {
	loops
	outer, last cost // of all the loops but the innermost, and of that
	term        fitted
}

func (s scattering) cost() cost { return s.outer.plus(s.last).plus(s.term.cost) }

// scatter tries the orders in which some of a term's variables come before the
// last of free, so that its values arrive out of order, and yields each.
func (f *fuser) scatter(t term, free []*tree.Var, l loops, yield func(scattering)) {
	body, reduced := t.body(), len(t.vars)
	s := f.Sparsity(body).Support
	var descend func(t term, free []*tree.Var, l loops, spent, last cost)
	descend = func(t term, free []*tree.Var, l loops, spent, last cost) {
		if f.exceeds(spent.plus(last)) {
			return
		}
		if len(free) == 0 && (len(t.vars) == 0 || f.inside || !f.wantsPerfectNest()) {
			yield(scattering{l, spent, last, f.fit(factoredAll(tree.Reduction(t.op, t.vars, body)), l)})
			return
		}
		for _, v := range f.candidates(slices.Concat(free, t.vars), body, l) {
			rest, outer := (^tree.Set(v)).Filter(free), l
			if len(rest) == 0 && len(t.vars) == reduced && (f.inside || !f.wantsPerfectNest()) {
				continue // with every reduction inside, the values would come in order
			}
			// Lanes may enclose other loops, but threads need an outer one to share.
			if len(rest) < len(free) && (len(rest) == 0 || len(l.vars) > 0) && f.target.isDense() && f.runsInLanes(v, body) {
				outer.lanes = v
			}
			inner, loopCost := f.enter(outer, v, s)
			descend(t.without(tree.Set(v)), rest, inner, spent.plus(last), loopCost)
			if len(rest) == 0 && len(t.vars) > 0 && f.triesRows && !f.inside && l.lanes == nil {
				f.scatterRows(factoredAll(t.node()), v, l, spent.plus(last), yield)
			}
		}
	}
	descend(t, free, l, cost{}, cost{})
}

// scatterRows yields the nest whose last loop, over row, reads body's reductions from workspaces.
func (f *fuser) scatterRows(body *tree.Node, row *tree.Var, l loops, spent cost, yield func(scattering)) {
	f.withWorkspaces(body, row, l, func(scattered fitted) {
		inner, last := f.enter(l, row, f.Sparsity(scattered.node).Support)
		yield(scattering{inner, spent.plus(scattered.cost), last, f.fit(scattered.node, inner)})
	})
}

package planner

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// planner splits a statement into loop nests, by cost.
type planner struct {
	*catalog
	byActual  bool                  // judge by the operands at hand, not by typical ones
	scattered map[*tree.Node]amount // bounds on the entries of workspaces
	pending   tree.VarSet           // the variables of its nest
	target    *request              // the result whose loops are being chosen
	// effort counts the bounds worked out so far. Past patience, the search turns greedy.
	effort, patience int
	temporaries      int
}

// The limits on the search, in bounds worked out.
const (
	nestPatience  = 4000
	totalPatience = 20000
)

// deepestNest is the most variables that a greedy search tries to keep in one nest.
const deepestNest = 8

// route is a way to compute a tensor.
type route struct {
	nests  []*step
	result *tensor // the last nest's, or a copy of it in the format that was asked for
	cost   amount
}

func (p *planner) prefers(a, b amount) bool {
	if a.disobedience != b.disobedience {
		return a.disobedience < b.disobedience
	}
	if p.byActual {
		return a.actual < b.actual
	}
	return a.typical < b.typical
}

// A route replaces the usual one if it is so many times cheaper, and saves so many nanoseconds.
const worthwhile, saving = 4, 2e6

// choose keeps the route that needs no statistics unless another is far cheaper
// and saves real time, so that sizes rarely change a kernel.
func (c *catalog) choose(target request, body *tree.Node) route {
	usual := c.search(target, body, false)
	if !c.isCheap(usual, body) && c.measureCrowds() {
		usual = c.search(target, body, false) // the same route, with tighter bounds
	}
	if c.isCheap(usual, body) {
		return usual
	}
	if fitted := c.search(target, body, true); usual.cost.actual > max(worthwhile*fitted.cost.actual, fitted.cost.actual+saving) {
		return fitted
	}
	return usual
}

func (c *catalog) search(target request, body *tree.Node, byActual bool) route {
	p := planner{catalog: c, byActual: byActual, scattered: map[*tree.Node]amount{}}
	return p.route(target, body)
}

// isCheap reports whether no other route could gain much on r.
func (c *catalog) isCheap(r route, body *tree.Node) bool {
	const passes = 32
	return r.cost.actual < max(saving, passes*c.reading(body).actual)
}

// reading returns the entries of the largest sparse operand. A route that costs
// only some passes over those leaves little to gain.
func (c *catalog) reading(body *tree.Node) (cost amount) {
	body.Walk(func(n *tree.Node) {
		if n.Reads() && !c.tensors[n.Tensor].Format.IsDense() {
			entries := c.tensors[n.Tensor].entries()
			cost = both(max(cost.typical, entries.typical), max(cost.actual, entries.actual))
		}
	})
	return cost
}

// route finds the cheapest way to compute body: in one nest, or after computing
// some reduction in it ahead, or after rewriting one.
func (p *planner) route(target request, body *tree.Node) route {
	if marker, asked := p.marked(body); marker != nil {
		return p.precomputed(target, body, marker, asked)
	}
	// A reduction to a scalar is always computed ahead, where threads can share it.
	if closed := closedReduction(body, len(target.vars) == 0); closed != nil {
		return p.ahead(target, closed[0], closed[1])
	}
	if p.effort > totalPatience && len(appearance(body)) > deepestNest {
		if early := splits(body); len(early) > 0 {
			return p.ahead(target, early[0][0], early[0][1])
		}
	}
	best := p.fuse(target, body)
	if p.Schedule.Orders() && best.cost.disobedience == 0 {
		return best // the schedule speaks of one nest
	}
	try := func(candidate route) {
		if p.prefers(candidate.cost, best.cost) {
			best = candidate
		}
	}
	for _, n := range body.Reductions() {
		if rewritten, ok := p.counted(n); ok && p.effort < totalPatience {
			try(p.route(target, body.Replace(n, rewritten)))
		}
	}
	for _, split := range splits(body) {
		try(p.ahead(target, split[0], split[1]))
		if p.effort > totalPatience {
			break
		}
	}
	return best
}

// ahead computes part into a temporary, and then whole from that.
func (p *planner) ahead(target request, whole, part *tree.Node) route {
	p.temporaries++
	return p.aheadAs(fmt.Sprint("tmp", p.temporaries), target, whole, part, part)
}

// aheadAs computes part into a named temporary, which takes the place of old in whole.
func (p *planner) aheadAs(name string, target request, whole, old, part *tree.Node) route {
	vars := part.Free.Filter(appearance(part))
	first := p.route(p.temporary(name, vars, part, target), part)
	rest := p.route(target, whole.Replace(old, tree.Read(first.result.Ref, part.Type, vars)))
	return route{slices.Concat(first.nests, rest.nests), rest.result, first.cost.plus(rest.cost)}
}

// appearance lists the variables in n as they first appear.
func appearance(n *tree.Node) []*tree.Var {
	var vars []*tree.Var
	add := func(v *tree.Var) {
		if !slices.Contains(vars, v) {
			vars = append(vars, v)
		}
	}
	n.Walk(func(n *tree.Node) {
		for _, x := range n.Indices {
			for _, term := range x.Terms {
				add(term.Var)
			}
		}
		for _, v := range n.Vars {
			add(v)
		}
	})
	return vars
}

// split is an expression and a reduction inside it.
type split [2]*tree.Node

func closedReduction(body *tree.Node, toScalar bool) *split {
	factored := factoredThroughout(body)
	var closed *split
	factored.Walk(func(n *tree.Node) {
		if n.Kind == tree.Reduce && n.Free == 0 && (!toScalar || n != factored) {
			closed = &split{factored, n}
		}
	})
	return closed
}

// splits lists the reductions that could be computed ahead of body: the early sums
// of each term, and the terms themselves.
func splits(body *tree.Node) []split {
	var found []split
	body.Walk(func(n *tree.Node) {
		if n.Kind != tree.Reduce {
			return
		}
		var seen []tree.VarSet
		for _, v := range n.Vars {
			if outer, inner, ok := termOf(n).early(v); ok && !slices.Contains(seen, tree.Set(inner.Vars...)) {
				seen, found = append(seen, tree.Set(inner.Vars...)), append(found, split{body.Replace(n, outer), inner})
			}
		}
		if n != body {
			found = append(found, split{body, n})
		}
	})
	return found
}

// nest is one loop nest, with all its choices made.
type step struct {
	result    *tensor
	converted *tensor     // the result in the format that was asked for, if the nest cannot write that
	vars      []*tree.Var // the result's, by mode
	method    plan.Method
	loops     []*tree.Var
	lanes     *tree.Var
	op        *scalar.Op // combines values that meet; nil if none do
	body      *tree.Node
	// everywhere is set when the result's fill is not the body's, so that no coordinate can be skipped.
	everywhere bool
	flat       bool // a schedule needs its loops perfectly nested
	drops      bool
	cost       amount
}

// fuse finds the cheapest single nest for body.
func (p *planner) fuse(target request, body *tree.Node) route {
	p.target, p.patience = &target, min(p.effort+nestPatience, totalPatience)
	target.settle(p.catalog, body)
	p.pending = tree.Set(target.vars...) | tree.Set(appearance(body)...)
	var best route
	offer := func(l loops, op *scalar.Op, body placed) {
		if target.row != "" && !body.node.Any(func(n *tree.Node) bool { return n.Kind == tree.Workspace && n.Vars[len(n.Vars)-1].Name == target.row }) {
			return
		}
		if p.Schedule.Flattens() && body.node.Loops {
			body.cost = body.cost.plus(disobeyed)
		}
		if candidate := p.write(target, l, op, body); best.result == nil || p.prefers(candidate.cost, best.cost) {
			best = candidate
		}
	}
	p.gather(factoredAll(body), target.inStorageOrder(), noLoops, amount{}, offer)
	if body.Kind == tree.Reduce && (len(target.vars) > 0 || p.Schedule.Flattens()) && !target.everywhere && p.Neutral(body.Op, body.Args[0]) {
		p.patience = min(p.effort+nestPatience, totalPatience+nestPatience)
		p.placeScatter(termOf(body), target.inStorageOrder(), noLoops, amount{}, func(l loops, rest placed) {
			if len(l.vars) > len(target.vars) {
				offer(l, body.Op, rest)
			}
		})
	}
	return best
}

// gather tries the orders of the result's own variables, with every reduction
// inside them: as inner loops, or in a workspace before the last.
func (p *planner) gather(body *tree.Node, free []*tree.Var, l loops, cost amount, offer func(loops, *scalar.Op, placed)) {
	if len(free) == 0 {
		fitted := p.place(body, l)
		offer(l, nil, placed{fitted.node, cost.plus(fitted.cost)})
		return
	}
	descend := func(v *tree.Var, l loops, body *tree.Node, cost amount) {
		s := p.Sparsity(body).Support
		if p.target.everywhere {
			s = formula.Always[sparsity.Fact]()
		}
		inner, loopCost := p.enter(l, v, s)
		p.gather(body, (^tree.Set(v)).Filter(free), inner, cost.plus(loopCost), offer)
	}
	for _, v := range p.candidates(free, body, l) {
		outer := l
		if len(free) == 1 && p.runsInLanes(v, body) {
			outer.lanes = v
		}
		descend(v, outer, body, cost)
	}
	if len(free) > 1 {
		return
	}
	scattered := body
	defer func(pending tree.VarSet) { p.pending = pending }(p.pending)
	for _, n := range body.Reductions() {
		if !n.Free.Has(free[0]) {
			continue
		}
		if workspace := p.placeWorkspace(n, free[0], l); workspace.node != nil {
			scattered, cost = scattered.Replace(n, workspace.node), cost.plus(workspace.cost)
			p.pending &^= tree.Set(n.Vars...)
		}
	}
	if scattered != body {
		descend(free[0], l, scattered, cost)
	}
}

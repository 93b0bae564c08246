// Package planner splits a statement into loop nests, by cost.
//
// It works in two stages. The first is logical: each sum of products gets an order of
// contraction (contract.go), and so becomes nested reductions. The second is physical: it
// decides which of those are computed ahead into temporaries (route.go), orders each
// nest's loops (fuse.go, order.go), stores anew any operand that disagrees (access.go),
// and picks a way to write each result (write.go).
//
// Every size and cost is reckoned twice (amount.go): for typical operands, which needs no
// statistics, and for the actual ones. The typical plan stands unless another is much
// cheaper, so that sizes seldom change a kernel. Only when it looks costly are the
// operands' degrees measured, and the rewrites below tried.
package planner

import (
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/nest"
)

// planner holds one search for a route.
type planner struct {
	*catalog
	byActual bool // it judges by the operands at hand, not by typical ones
	isLong   bool // the statement is a long product
	// computed lists the temporaries so far, so that a repeated part is computed once.
	computed []temporary
	effort   int     // the sizes worked out so far; past a limit, the search for loop orders turns greedy
	counter  counter // whose memory serves each count
}

// margin says by how much one plan must beat another to replace it.
type margin struct {
	factor float64
	saving float64 // in nanoseconds
}

// beats reports whether a plan of some cost replaces the incumbent.
func (c *catalog) beats(cost, incumbent float64, m margin) bool {
	return c.Debug.Eager || incumbent > max(m.factor*cost, cost+m.saving)
}

var (
	// wideMargin is for a kernel that would otherwise serve every size, and for a rewrite that changes rounding.
	wideMargin = margin{4, 2e6}
	// narrowMargin is for products of several factors, where no one plan can serve every size.
	narrowMargin = margin{1.5, 5e4}
	// noMargin is for an incumbent that serves no other sizes anyway, or that might not fit in memory.
	noMargin = margin{1, 0}
)

// rewrites give other bodies of the same value, to be tried when the best route is costly.
var rewrites = []struct {
	apply  func(*catalog, *tree.Node) []*tree.Node
	margin margin
}{
	{(*catalog).withGuardsCounted, narrowMargin},
	{(*catalog).withCases, narrowMargin},
	{(*catalog).withHashJoins, narrowMargin},
	{(*catalog).withAccessesBackwards, narrowMargin},
	{(*catalog).withRelationsStored, narrowMargin},
	{(*catalog).withReadsInside, narrowMargin},
	{(*catalog).withDenseIntermediates, wideMargin},
	{(*catalog).withOpenProducts, wideMargin},
}

// Plan returns the steps that evaluate a statement.
func Plan(problem *plan.Problem) (*nest.Program, error) {
	c := newCatalog(new(*problem))
	c.Format = c.plainFormat(problem.Format)
	body, err := c.canonicalBody()
	if err != nil {
		return nil, err
	}
	best := c.routeToFormat(problem.Format, body)
	if err := c.failure(); err != nil {
		return nil, err
	}
	program := c.assemble(best)
	return program, c.failure()
}

// choose returns the route for body, or for a rewrite of it.
func (c *catalog) choose(target request, body *tree.Node) route {
	best, chosen := c.routeToFinal(target, body), target
	for _, rewrite := range rewrites {
		if target.recurs || c.isCheap(best.cost(), body, wideMargin) {
			break
		}
		incumbent := best.cost()
		for _, other := range rewrite.apply(c, body) {
			other, target := flattened(other), target
			target.drops = c.drops(other)
			r := c.routeToFinal(target, other)
			if spent := r.cost(); spent.violations <= incumbent.violations &&
				c.beats(spent.actual, incumbent.actual, rewrite.margin) && c.beats(spent.actual, best.cost().actual, noMargin) {
				best, body, chosen = r, other, target
			}
		}
	}
	best, body = c.orFactorsAhead(best, chosen, body)
	return c.orLaidOut(best, chosen, body)
}

// A statement with more variables than mostTypicalVars is a long product. If statistics
// chose its order, no typical route is worth looking for.
const mostTypicalVars = 5

// routeFor returns the route for a body that is not rewritten.
func (c *catalog) routeFor(target request, body *tree.Node) route {
	return c.orSelected(c.typicalOrFitted(target, body), target, body)
}

// typicalOrFitted keeps the route that needs no statistics, unless the operands at hand have a much cheaper one.
func (c *catalog) typicalOrFitted(target request, body *tree.Node) route {
	body = c.narrowed(c.contracted(body))
	m := wideMargin
	if c.ordersByActual {
		m = narrowMargin
	}
	isLong := c.Schedule == nil && len(appearance(body)) > mostTypicalVars
	search := func(byActual bool) route {
		return (&planner{catalog: c, byActual: byActual, isLong: isLong}).route(target, body)
	}
	if isLong && c.ordersByActual {
		return search(true)
	}
	usual := search(false)
	if c.mayShrink(usual.cost()) {
		// A pass for the degrees pays only over an operand that stays.
		if c.Steady|c.Invariant != 0 && c.measure() {
			usual = search(false)
		}
		if fitted := search(true); c.isCheap(fitted.cost(), body, m) && c.beats(fitted.cost().actual, usual.cost().actual, stepMargin) {
			return fitted
		}
	}
	if !c.isCheap(usual.cost(), body, m) && c.measure() {
		usual = search(false) // the same route, with sharper estimates
	}
	if c.isCheap(usual.cost(), body, m) {
		return usual
	}
	if usual.storesVastly() {
		m = noMargin
	}
	if fitted := search(true); c.beats(fitted.cost().actual, usual.cost().actual, m) {
		return fitted
	}
	return usual
}

// isCheap reports whether no other route could gain much on one of this cost: it is
// short anyway, or takes only some passes over the largest sparse operand.
func (c *catalog) isCheap(cost cost, body *tree.Node, m margin) bool {
	return !c.Debug.Eager && cost.actual < max(m.saving, 8*m.factor*c.largestSparse(body).actual)
}

func (c *catalog) largestSparse(body *tree.Node) (entries amount) {
	body.Walk(func(n *tree.Node) {
		if n.Reads() && !c.tensors[n.Tensor].Format.IsDense() {
			entries = entries.most(c.tensors[n.Tensor].entries())
		}
	})
	return entries
}

// prefers reports whether a is cheaper than b.
func (p *planner) prefers(a, b cost) bool {
	if a.violations != b.violations {
		return a.violations < b.violations
	}
	return p.judged(a.amount) < p.judged(b.amount)
}

// judged returns the reckoning that the search goes by.
func (p *planner) judged(a amount) float64 {
	if p.byActual {
		return a.actual
	}
	return a.typical
}

package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// This file holds what the planner does for a statement in a loop, and for a recurrence.

// Forecast returns a plan of no steps, whose one tensor is like the statement's result.
func Forecast(problem *plan.Problem) (*plan.Plan, error) {
	c := newCatalog(new(*problem))
	c.Format = c.plainFormat(problem.Format)
	body, err := c.typedBody()
	if err != nil {
		return nil, err
	}
	r, p := c.final(body), planner{catalog: c}
	if r.settle(c, body); c.Sparsity(body).Known() && r.fill.Type == 0 {
		r.fill = c.Sparsity(body).Value
	}
	entries := p.projection(c.Sparsity(body).Support, tree.Set(r.vars...), 0)
	result := c.declare(r.name, plan.Layout{Format: *r.format, Type: body.Type, Fill: r.fill}, c.modesOf(r.vars), entries)
	if asked := problem.Format; asked != nil && !asked.IsPlain() && !asked.IsAuto() {
		result = c.resultCopy(result, *asked)
	}
	return &plan.Plan{Statement: c.Statement, Tensors: []*plan.Tensor{result.Tensor}}, c.failure()
}

// isInvariant reports whether n reads only what the loop around the statement does not change. Every
// extent is, but for one that an operand's values decide, which only a left side can have.
func (c *catalog) isInvariant(n *tree.Node) bool {
	return c.Invariant != 0 && !c.Statement.Scatters && !n.Any(func(part *tree.Node) bool { return part.Reads() && !c.tensors[part.Tensor].Invariant })
}

// recurs reports whether n reads the result of the recurrence that it is a part of, and so cannot be computed ahead.
func recurs(n *tree.Node) bool {
	return n.Any(func(part *tree.Node) bool { return part.During != nil })
}

// outermostFirst narrows the choice of the result's first loop to that of a recurrence.
func (c *catalog) outermostFirst(vars []*tree.Var, target request, l loops) []*tree.Var {
	if target.recurs && len(l.vars) == 0 {
		return slices.DeleteFunc(slices.Clone(vars), func(v *tree.Var) bool { return v != c.Statement.Recurrence.Var })
	}
	return vars
}

package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/contraction"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file gives each sum of products an order of contraction.

// contracted returns a flattened expression with each term as nested reductions.
func (c *catalog) contracted(n *tree.Node) *tree.Node {
	if n = n.Map(c.contracted); n.Kind != tree.Reduce {
		return n
	}
	t := termOf(n)
	if len(t.factors) == 1 {
		return n
	}
	// The variables are numbered in their canonical order, so that ties do not depend on names.
	vars := slices.Concat(n.Args[0].Free.Filter(t.vars), n.Free.Filter(appearance(n)))
	problem, order := c.order(t, vars)
	var build func(*contraction.Step) term
	build = func(step *contraction.Step) term {
		part := term{op: t.op, product: t.product}
		for v := range step.Summed.All() {
			part.vars = append(part.vars, vars[v])
		}
		for _, factor := range step.Factors {
			part.factors = append(part.factors, t.factors[factor])
		}
		for _, inner := range step.Steps {
			part.factors = append(part.factors, build(inner).node())
		}
		return part
	}
	root := build(problem.Tree(order))
	root.vars = (^n.Args[0].Free).Filter(t.vars)
	return root.node()
}

// order returns the order for typical operands, unless those at hand have a cheaper one.
// It returns the problem that the order was chosen for, too.
func (c *catalog) order(t term, vars []*tree.Var) (*contraction.Problem, contraction.Order) {
	budget := 30 * len(t.factors) * len(t.factors)
	typical, actual := c.problems(t, vars)
	usual := typical.Search(min(budget, 500), c.cancelled)
	if len(t.factors) < 3 || !typical.HasChoice() || !c.beats(0, actual.Cost(usual), narrowMargin) {
		return typical, usual
	}
	c.ordersByActual = true
	if c.measure() {
		_, actual = c.problems(t, vars)
	}
	written := slices.SortedStableFunc(actual.Summed.All(), func(v, w int) int { return c.written[vars[v]] - c.written[vars[w]] })
	if fitted := actual.Search(budget, c.cancelled, usual, written); c.beats(actual.Cost(fitted), actual.Cost(usual), narrowMargin) {
		return actual, fitted
	}
	return actual, usual
}

// problems describes a term for typical operands, and for those at hand.
func (c *catalog) problems(t term, vars []*tree.Var) (typical, actual *contraction.Problem) {
	typical, actual = new(contraction.Problem), new(contraction.Problem)
	for n, v := range vars {
		typical.Extents, actual.Extents = append(typical.Extents, c.extent(v).typical), append(actual.Extents, c.extent(v).actual)
		if slices.Contains(t.vars, v) {
			typical.Summed |= 1 << n
		}
	}
	actual.Summed = typical.Summed
	for n := range t.factors {
		usual, measured := c.describeFactor(t, n, vars)
		typical.Factors, actual.Factors = append(typical.Factors, usual), append(actual.Factors, measured)
	}
	return typical, actual
}

func (c *catalog) describeFactor(t term, number int, vars []*tree.Var) (typical, actual contraction.Factor) {
	p, factor, s := planner{catalog: c}, t.factors[number], sparsity.Dense.Support
	if typical.Sparse = c.Neutral(t.op, factor) && !c.Sparsity(factor).Support.IsAlways(); typical.Sparse {
		s = c.Sparsity(factor).Support
	}
	var modes []contraction.Mode
	entries := p.projection(s, factor.Free, 0)
	for n, v := range vars {
		if !factor.Free.Has(v) {
			continue
		}
		label := contraction.Label(-1-number, n) // like no other
		if factor.Kind == tree.Access && isPlain(factor) {
			mode := slices.IndexFunc(factor.Indices, func(x tree.Index) bool { return x.Terms[0].Var == v })
			label = contraction.Label(slices.IndexFunc(t.factors, func(other *tree.Node) bool { return other.Tensor == factor.Tensor }), mode)
			if typical.Sparse && c.tensors[factor.Tensor].Format.Mode(0) == mode {
				typical.Leading = 1 << n
			}
		}
		distinct, degree := p.projection(s, tree.Set(v), 0).least(entries), p.projection(s, factor.Free, tree.Set(v)).least(entries)
		typical.Vars |= 1 << n
		typical.Modes = append(typical.Modes, contraction.Mode{Distinct: distinct.typical, Degree: degree.typical, Label: label})
		modes = append(modes, contraction.Mode{Distinct: distinct.actual, Degree: degree.actual, Label: label})
	}
	actual = typical
	typical.Entries, actual.Entries, actual.Modes = entries.typical, entries.actual, modes
	return typical, actual
}

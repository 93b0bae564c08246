package planner

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file fits an expression into a nest of loops: it orders the loops of its
// reductions, and adds up the cost.

// fitted is an expression that agrees with the loops around it. A nil node is no option.
type fitted struct {
	node *tree.Node
	cost cost
}

// cheaper returns the better of two options, the first on a tie.
func (p *planner) cheaper(a, b fitted) fitted {
	if a.node == nil || b.node != nil && p.prefers(b.cost, a.cost) {
		return b
	}
	return a
}

// fit fits n, whose outermost terms are factored, into loops that bind all its
// free variables. Each part is evaluated in the outermost loop where it can be.
func (f *fuser) fit(n *tree.Node, l loops) fitted {
	var spent cost
	l = l.outer(l.depth(n.Free))
	fit := func(child *tree.Node) *tree.Node {
		part := f.fit(child, l)
		spent = spent.plus(part.cost)
		return part.node
	}
	switch {
	case n.Kind == tree.Workspace:
		return fitted{node: n}
	case n.Kind == tree.Reduce:
		defer func(was bool) { f.inFill = was }(f.inFill)
		f.inFill = f.inFill || n.Free == 0 && len(f.target.vars) > 0
		return f.fitReduction(termOf(n), l)
	case n.Kind == tree.Apply && n.Op.Is(scalar.Commutative|scalar.Associative):
		// Join the outermost operands first, so that their part can leave the inner loops.
		operands := n.Operands(n.Op)
		slices.SortStableFunc(operands, func(a, b *tree.Node) int { return cmp.Compare(l.depth(a.Free), l.depth(b.Free)) })
		for position, operand := range operands {
			operands[position] = fit(operand)
		}
		return fitted{tree.Chain(n.Op, operands), spent}
	}
	if n = n.Map(fit); !n.Reads() {
		return fitted{n, spent}
	}
	access := f.fitAccess(n, l)
	return fitted{access.node, spent.plus(access.cost)}
}

// fitReduction gives a term an inner loop for each of its variables.
func (f *fuser) fitReduction(t term, l loops) (best fitted) {
	bound := tree.Set(l.vars...)
	for _, v := range f.candidates(t.vars, t.body(), l) {
		try := func(rest fitted) {
			inner, spent := f.enter(l, v, f.Reducing(rest.node, bound).Support)
			if spent = f.orMarked(spent, l, v, rest.node); l.lanes == nil && f.reducesInLanes(v, rest.node) {
				spent.actual *= inner.shareOutTerms()
			}
			if spent = spent.plus(rest.cost); !f.exceeds(spent) && (best.node == nil || f.prefers(spent, best.cost)) {
				body := f.fit(rest.node, inner)
				best = f.cheaper(best, fitted{tree.Reduction(t.op, []*tree.Var{v}, body.node), spent.plus(body.cost)})
			}
		}
		rest := factoredAll(t.without(tree.Set(v)).node())
		try(fitted{node: rest})
		// Without an outer loop, a workspace would be a temporary that no threads could share.
		if s := f.Sparsity(rest); rest.Loops && bound != 0 && !f.inFill && l.lanes == nil && !sparsity.Open(s.Support) && f.Reducing(rest, bound).Fill == s.Fill {
			f.withWorkspaces(rest, v, l, try)
		}
	}
	if best.node == nil { // every order costs more than the whole nest may
		return fitted{t.node(), cost{amount: unbounded.amount}}
	}
	return best
}

// runsInLanes reports whether the iterations of the result's last loop, over v, can
// run side by side: they must take the same path, and touch neighbouring elements.
func (f *fuser) runsInLanes(v *tree.Var, body *tree.Node) bool {
	if f.inside || f.target.along != nil || f.target.format == nil || f.forbidsLanes(v) || f.target.vars[f.target.format.Mode(len(f.target.vars)-1)] != v {
		return false
	}
	whole := !f.target.isDense() // a block of a sparse result is written whole, or not at all
	if whole && (!f.target.endsInRows() || f.Sparsity(body).Support.Mentions(func(fact sparsity.Fact) bool { return fact.IsCondition() && fact.Node.Free.Has(v) })) {
		return false
	}
	return f.meetsNeighbours(v, body, whole)
}

// reducesInLanes reports whether a reduction's loop over v is innermost, and takes its terms in vectors, as a dot product does.
func (c *catalog) reducesInLanes(v *tree.Var, term *tree.Node) bool {
	return c.meetsNeighbours(v, term, false) &&
		!term.Any(func(n *tree.Node) bool { return (n.Kind == tree.Reduce || n.Kind == tree.Workspace) && n.Free.Has(v) })
}

// meetsNeighbours reports whether neighbouring values of v read neighbouring dense elements, and
// do nothing else with v. With whole, they must all lie inside their operands.
func (c *catalog) meetsNeighbours(v *tree.Var, body *tree.Node, whole bool) bool {
	return !body.Any(func(n *tree.Node) bool {
		if !n.Reads() || !n.Free.Has(v) {
			return n.Kind == tree.Coordinate && n.Vars[0] == v || n.Free.Has(v) && c.IsRelation(sparsity.Fact{Kind: sparsity.IsTrue, Node: n})
		}
		format := c.tensors[n.Tensor].Format
		for l := range format.Order() {
			x, last := n.Indices[format.Mode(l)], l == format.Order()-1
			if x.Free().Has(v) && (!last || level.IsStepped(format, l) || !x.Inside && (whole || len(x.Terms) != 1) || x.Terms[0].Stride != nil) {
				return true
			}
		}
		return false
	})
}

// candidates returns the variables worth trying for the next loop, best guess
// first: the one that most entries have next in their storage order, and of those the
// one that relations confine most. Once the search has run long, it returns that one alone.
func (f *fuser) candidates(vars []*tree.Var, body *tree.Node, l loops) []*tree.Var {
	if len(vars) < 2 {
		return vars
	}
	var blocked [tree.MaxVars]float64
	bound := tree.Set(l.vars...)
	body.Walk(func(n *tree.Node) {
		var above tree.VarSet
		for depth := range n.Indices {
			t, weight := f.tensors[n.Tensor], 1.0
			if level.IsStepped(t.Format, depth) {
				weight = t.entries().typical
			}
			free := n.Indices[t.Format.Mode(depth)].Free() &^ bound
			for left := free &^ above; left != 0 && above != 0; left &= left - 1 {
				blocked[bits.TrailingZeros64(uint64(left))] += weight
			}
			above |= free
		}
	})
	for _, v := range vars {
		if f.isEarly(v, bound) {
			blocked[v.ID] = math.Inf(1)
		}
	}
	vars = slices.Clone(vars)
	values := f.fanOuts(vars, body, bound)
	slices.SortStableFunc(vars, func(a, b *tree.Var) int {
		return cmp.Or(cmp.Compare(blocked[a.ID], blocked[b.ID]), cmp.Compare(values[a], values[b]))
	})
	if f.effort > f.patience {
		return vars[:1]
	}
	return vars
}

// fanOuts returns the values that a loop over each variable would visit, or nil if no relation is narrow.
func (f *fuser) fanOuts(vars []*tree.Var, body *tree.Node, bound tree.VarSet) map[*tree.Var]float64 {
	s := f.Sparsity(body).Support
	if !s.Mentions(f.IsNarrow) {
		return nil
	}
	values := map[*tree.Var]float64{}
	for _, v := range vars {
		values[v] = f.judged(f.points(s, tree.Set(v), bound))
	}
	return values
}

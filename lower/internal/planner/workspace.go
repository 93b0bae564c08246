package planner

import (
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// withWorkspaces calls use with the form of body in which each reduction that depends on
// row is scattered into a workspace, before the loop over row. It does not if none can be.
func (f *fuser) withWorkspaces(body *tree.Node, row *tree.Var, l loops, use func(fitted)) {
	if !f.affordable.Has(row) {
		return
	}
	defer func(pending tree.VarSet) { f.pending = pending }(f.pending)
	scattered := fitted{node: body}
	for _, n := range body.Reductions() {
		if n.Kind != tree.Reduce || !n.Free.Has(row) || !f.Neutral(n.Op, n.Args[0]) || !scattered.node.Any(func(other *tree.Node) bool { return other == n }) {
			continue
		}
		if w := f.workspace(n, row, l, f.maskOf(body, row)); w.node != nil {
			scattered = fitted{scattered.node.Replace(n, w.node), scattered.cost.plus(w.cost)}
			f.pending &^= tree.Set(n.Vars...)
		}
	}
	if scattered.node != body {
		use(scattered)
	}
}

// maskOf returns what confines the loop over row in body, apart from its reductions.
func (f *fuser) maskOf(body *tree.Node, row *tree.Var) sparsity.Support {
	return f.Sparsity(body).Support.Keeping(func(fact sparsity.Fact) bool {
		return fact.IsEntry() && fact.Node.Free.Has(row) && fact.Node.Free.Within(body.Free)
	})
}

// workspace evaluates a term for all values of row at once, by scattering into a dense
// array. The node is nil if that cannot be done.
func (f *fuser) workspace(n *tree.Node, row *tree.Var, l loops, mask sparsity.Support) (best fitted) {
	defer func(inside bool, bound cost) { f.inside, f.bound = inside, bound }(f.inside, f.bound)
	if f.inside = true; !mask.IsAlways() && f.byActual { // which may take most of the cost away
		f.bound = unbounded
	}
	f.scatter(termOf(n), []*tree.Var{row}, l, func(inner loops, body fitted) {
		vars := inner.vars[len(l.vars):]
		if f.exceeds(body.cost) {
			return
		}
		w := fitted{tree.New(tree.Node{Kind: tree.Workspace, Type: n.Type, Op: n.Op, Vars: vars, Args: []*tree.Node{body.node}}), body.cost.plus(inner.each(costWorkspace))}
		f.workspaces[w.node] = inner.innermost()
		if !mask.IsAlways() {
			w.cost = f.masked(w.cost, inner, formula.AllOf(mask, f.Sparsity(body.node).Support))
		}
		w.cost = w.cost.plus(f.extent(row).each(costIteration))
		best = f.cheaper(best, w)
	})
	return best
}

// masked returns the cost of scattering under a mask. Where a fiber is far longer than the
// mask's, the kernel intersects the two instead, so its work follows their join.
func (f *fuser) masked(unmasked cost, l loops, join sparsity.Support) cost {
	tries := f.points(join, tree.Set(l.vars...), 0).actual + l.iterations[len(l.vars)-1].actual
	if costSearch*tries < unmasked.actual {
		unmasked.actual, unmasked.iterations = costSearch*tries, min(tries, unmasked.iterations)
	}
	return unmasked
}

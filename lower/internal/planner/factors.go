package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file applies dense factors where they are cheapest. In A(i,j) * r(j) * exp(s(j)), the loops
// over A would gather two values and call a function for each entry, where once for each j will do.

// orFactorsAhead returns a route that computes such parts ahead, if best repeats them often enough. Otherwise it returns best.
// It returns the route's body too.
func (c *catalog) orFactorsAhead(best route, target request, body *tree.Node) (route, *tree.Node) {
	if c.Schedule != nil || best.cost().actual < leastFactorSaving && !c.Debug.Eager {
		return best, body
	}
	h := factorHoist{planner: planner{catalog: c}, around: map[*tree.Var]tree.VarSet{}}
	for _, s := range append(slices.Clip(best.earlier), best.step) {
		if !s.Panels { // which hold such parts already
			h.noteLoops(s.Body, h.enter(s.Order, 0))
		}
	}
	other := h.rewritten(body, body)
	if other == body {
		return best, body
	}
	if r := c.routeToFinal(target, other); r.cost().actual <= best.cost().actual+h.saving || c.Debug.Eager {
		return r, other
	}
	return best, body
}

// leastFactorSaving is worth a further step, and a kernel that small operands do not share.
const leastFactorSaving = 5e5

// factorHoist finds the parts that a route repeats.
type factorHoist struct {
	planner
	around map[*tree.Var]tree.VarSet // the loops that are open once that of a variable is
	saving float64
}

// enter notes loops inside those over bound, and returns all of them.
func (h *factorHoist) enter(vars []*tree.Var, bound tree.VarSet) tree.VarSet {
	for _, v := range vars {
		bound |= tree.Set(v)
		h.around[v] |= bound
	}
	return bound
}

func (h *factorHoist) noteLoops(n *tree.Node, bound tree.VarSet) {
	for _, inner := range n.Reductions() {
		var outer tree.VarSet // a reduction runs as soon as its free variables are bound
		for _, v := range (inner.Free &^ tree.Set(inner.Vars...) & bound).Filter(h.Statement.Vars) {
			outer |= h.around[v]
		}
		h.noteLoops(inner.Args[0], h.enter(inner.Vars, outer))
	}
}

// rewritten returns n with those parts asked for ahead. scope is the innermost term, or the body, that n lies in.
func (h *factorHoist) rewritten(n, scope *tree.Node) *tree.Node {
	switch {
	case n.Kind == tree.Ahead, n.Reads():
		return n
	case h.pays(n, scope):
		return ahead(new(tree.Tensor), n)
	case n.Kind == tree.Reduce:
		scope = n.Args[0]
	case n.Kind == tree.Apply && n.Op.Is(scalar.Commutative|scalar.Associative):
		if grouped := h.grouped(n, scope); grouped != nil {
			return h.rewritten(grouped, scope)
		}
	}
	return n.Map(func(child *tree.Node) *tree.Node { return h.rewritten(child, scope) })
}

// grouped returns a chain with some of its operands joined and asked for ahead, or nil.
func (h *factorHoist) grouped(chain, scope *tree.Node) *tree.Node {
	operands := chain.Operands(chain.Op)
	for _, first := range operands {
		apart := func(n *tree.Node) bool { return n.Free != first.Free || !h.isDenseFormula(n) }
		group := slices.DeleteFunc(slices.Clone(operands), apart)
		if len(group) > 1 && h.pays(tree.Chain(chain.Op, group), scope) {
			rest := slices.DeleteFunc(operands, func(n *tree.Node) bool { return !apart(n) })
			return tree.Chain(chain.Op, append(rest, ahead(new(tree.Tensor), tree.Chain(chain.Op, group))))
		}
	}
	return nil
}

// isDenseFormula reports whether n only applies built-in functions to dense operands. A user's might not end on what no loop visits.
func (h *factorHoist) isDenseFormula(n *tree.Node) bool {
	return !n.Any(func(part *tree.Node) bool {
		switch part.Kind {
		case tree.Access:
			return !h.tensors[part.Tensor].Format.IsDense() || part.During != nil || slices.ContainsFunc(part.Indices, func(x tree.Index) bool { return !x.Inside })
		case tree.Apply:
			return part.Op.Definition != nil
		}
		return part.Kind != tree.Literal
	})
}

// pays reports whether a part is better computed once for each of its coordinates, and adds up what that saves.
func (h *factorHoist) pays(n, scope *tree.Node) bool {
	var loops tree.VarSet
	for _, v := range n.Free.Filter(h.Statement.Vars) {
		loops |= h.around[v]
	}
	if loops.Within(n.Free) || !n.Free.Within(h.affordable) || !h.isDenseFormula(n) || !h.Sparsity(n).Support.IsAlways() {
		return false
	}
	volume := h.volume(n.Free).actual
	read, reads, calls := costLoad, 0.0, 0.0
	if volume*float64(n.Type.Size()) > float64(8*h.Target.L1) {
		read = costGather
	}
	n.Walk(func(part *tree.Node) {
		if part.Reads() && part.Free != 0 {
			reads++
		} else if part.Kind == tree.Apply && part.Free != 0 && !part.IsCheap() {
			calls++
		}
	})
	each := (reads-1)*read + calls*costFunction
	saving := h.projection(h.Sparsity(scope).Support, loops, 0).actual*each - 2*volume*((reads+1)*2*costLoad+calls*costFunction/2)
	if each <= 0 || !h.canSpare(volume*float64(n.Type.Size())) || !h.Debug.Eager && (saving < leastFactorSaving || volume > float64(h.mostAffordable)) {
		return false
	}
	h.saving += saving
	return true
}

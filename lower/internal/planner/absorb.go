package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
)

// This file pushes a selection down into an operand. In m(j) * A(i,k) * B(k,j) with a sparse m,
// m would be a mask that is set up again for every row, where m * B is one pass over B.

// orAbsorbed returns a route for body that does so, if that is cheaper than best. Otherwise it returns best.
func (p *planner) orAbsorbed(best route, target request, body *tree.Node, parts []part) route {
	if !p.byActual || p.Schedule != nil || len(target.vars) < 2 || p.isCheap(best.cost(), body, narrowMargin) {
		return best
	}
	body, earlier := withMatricesTakenIn(body, parts)
	if body.Kind != tree.Reduce {
		return best
	}
	t := termOf(body)
	selection, operand := p.absorbable(t)
	if selection < 0 {
		return best
	}
	selected := p.ahead("", tree.Call(t.product, t.factors[selection], t.factors[operand]), target)
	t.factors[operand] = selected.read
	t.factors = slices.Delete(t.factors, selection, selection+1)
	r := route{earlier: joined(earlier, append(slices.Clip(selected.earlier), selected.step)), fused: t.node()}
	r.step = p.fuse(target, r.fused, unbounded)
	// The nest has taken other parts in, and lanes can make that look cheap. A selection must save work too.
	if p.beats(r.cost().actual, best.cost().actual, noMargin) && p.beats(r.cost().iterations, best.cost().iterations, noMargin) {
		return r
	}
	return best
}

// absorbable returns the places of a sparse factor that is outside t's sums, and of a sparse
// operand inside them that spans it but not the whole result; or -1.
func (c *catalog) absorbable(t term) (selection, operand int) {
	summed := tree.Set(t.vars...)
	free := t.body().Free &^ summed
	isSparse := func(n *tree.Node) bool {
		return n.Kind == tree.Access && !c.tensors[n.Tensor].Format.IsDense() && c.Neutral(t.op, n)
	}
	for selection, m := range t.factors {
		if m.Free == 0 || m.Free&summed != 0 || !isSparse(m) {
			continue
		}
		if operand = slices.IndexFunc(t.factors, func(n *tree.Node) bool {
			return m.Free.Within(n.Free) && n.Free&summed != 0 && !free.Within(n.Free) && isSparse(n)
		}); operand >= 0 {
			return selection, operand
		}
	}
	return -1, -1
}

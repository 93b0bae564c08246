package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// withDenseIntermediates reads dense copies of earlier results whose format nobody named.
// Whether such a result is best sparse depends on who reads it. In exp(S(h,i,j) - m(h,i)),
// with fills of -inf, a sparse m has the loops visit every j wherever m has an entry. With
// a dense m they follow S. It gives the body with each of them dense, and with all.
func (c *catalog) withDenseIntermediates(body *tree.Node) (others []*tree.Node) {
	all := body
	for _, ref := range c.Statement.Reads {
		t := c.tensors[ref]
		if !slices.Contains(c.Intermediates, ref.Name) || t.Format.IsDense() {
			continue
		}
		dense := c.copyOf(t, storage.Uniform(storage.Dense, len(t.levels), t.Format.Modes()...), 0)
		if dense.entries().actual <= float64(c.mostAffordable) {
			others, all = append(others, reading(body, ref, dense)), reading(all, ref, dense)
		}
	}
	if len(others) > 1 {
		others = append(others, all)
	}
	return others
}

// reading returns n with its values of one tensor read from a copy.
func reading(n *tree.Node, ref *tree.Tensor, copied *tensor) *tree.Node {
	if n = n.Map(func(child *tree.Node) *tree.Node { return reading(child, ref, copied) }); n.Kind == tree.Access && n.Tensor == ref {
		return redirected(n, copied)
	}
	return n
}

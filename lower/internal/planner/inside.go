package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// withReadsInside drops the tests of affine indices into dense operands, if the extents at hand keep all
// of them inside. The loops of X(i+a,j+b) then have the same range in every lane.
func (c *catalog) withReadsInside(body *tree.Node) []*tree.Node {
	if other := c.inside(body); c.Inside && other != body && c.Sparsity(body).Is(scalar.Zero(body.Type)) {
		return []*tree.Node{other}
	}
	return nil
}

func (c *catalog) inside(n *tree.Node) *tree.Node {
	n = n.Map(c.inside)
	if n.Kind != tree.Access || !c.tensors[n.Tensor].Format.IsDense() || !slices.ContainsFunc(n.Indices, func(x tree.Index) bool { return !x.Inside && x.Pick == nil }) {
		return n
	}
	access := *n
	access.Indices = slices.Clone(n.Indices)
	for mode, x := range n.Indices {
		access.Indices[mode].Inside = x.Inside || x.Pick == nil
	}
	return &access
}

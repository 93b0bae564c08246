package planner

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/level"
)

// fitAccess reads a copy of the tensor if a level that must be stepped through
// lies below one that an inner loop completes, or is walked backwards.
func (c *catalog) fitAccess(n *tree.Node, l loops) fitted {
	t := c.tensors[n.Tensor]
	depthOf := func(mode int) int { return l.depth(n.Indices[mode].Free()) }
	var backwards uint64
	agrees, deepest := t.stored == nil, 0
	for at := range n.Indices {
		mode := t.Format.Mode(at)
		depth := depthOf(mode)
		if depth > 0 {
			if term, _ := n.Indices[mode].Term(l.vars[depth-1]); term.Negative {
				backwards |= 1 << mode
			}
		}
		agrees = agrees && (!level.IsStepped(t.Format, at) || depth >= deepest && backwards>>mode&1 == 0)
		deepest = max(deepest, depth)
	}
	spent := l.each(costLoad)
	if !agrees {
		modes := t.Format.Modes()
		slices.SortStableFunc(modes, func(a, b int) int { return cmp.Compare(depthOf(a), depthOf(b)) })
		t = c.copyOf(t, t.reordered(modes), backwards)
		conversion := conversionCost(t.source.entries(), t.Format, t.levels)
		if t.source.stored != nil {
			conversion = c.expansionCost(t)
		}
		if t.Kept {
			conversion.actual = l.each(costStride).actual
		} else if t.Invariant {
			conversion.actual /= plan.LikelyIterations
		}
		n, spent = redirected(n, t), spent.plus(conversion)
	}
	for at := range n.Indices {
		mode := t.Format.Mode(at)
		depth, stepped := depthOf(mode), level.IsStepped(t.Format, at)
		if stepped && (n.Indices[mode].Pick != nil || at > 0 && depth == depthOf(t.Format.Mode(at-1))) {
			spent = spent.plus(l.outer(depth).each(costSearch))
		}
		if !stepped && at == len(n.Indices)-1 && depth < deepest && l.lanes != l.vars[max(depth-1, 0)] {
			spent = spent.plus(l.each(costStride))
		}
	}
	return fitted{n, spent}
}

// reordered returns the sparse format that suits t with its modes in another order.
func (t *tensor) reordered(modes []int) storage.Format {
	first := storage.Compressed
	if rows := t.Extent(modes[0]).Bound(); len(modes) > 1 && rows/4 <= max(smallExtent/4, t.Entries().Bound(), t.Levels[0].Positions.Bound()/4) {
		first = storage.Dense
	}
	return storage.RowsOf(first, len(modes), modes...)
}

// conversionCost returns that of storing so many entries anew, in levels of the given sizes.
func conversionCost(entries amount, format storage.Format, levels []levelSize) cost {
	each := costSort
	if format.Order() == 2 && !level.IsStepped(format, 0) && level.IsStepped(format, 1) { // a counting sort
		each = costTranspose
	}
	return entries.each(each).plus(levels[len(levels)-1].positions.plus(levels[0].positions).plus(same(costStep)).each(1))
}

// redirected returns the access n made to read a copy of its tensor.
func redirected(n *tree.Node, copied *tensor) *tree.Node {
	access := *n
	access.Tensor, access.Indices = copied.Ref, slices.Clone(n.Indices)
	for mode, x := range n.Indices {
		if copied.flip>>mode&1 == 0 {
			continue
		}
		// Coordinate c of the tensor is coordinate extent-1-c of the copy.
		x.Terms = slices.Clone(x.Terms)
		for position := range x.Terms {
			x.Terms[position].Negative = !x.Terms[position].Negative
		}
		last := tree.Call(scalar.Subtract, &tree.Node{Kind: tree.Extent, Tensor: n.Tensor, Mode: mode}, tree.Int(1))
		if x.Offset != nil {
			last = tree.Call(scalar.Subtract, last, x.Offset)
		}
		x.Offset = last
		access.Indices[mode] = x
	}
	return &access
}

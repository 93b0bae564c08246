package planner

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/contraction"
)

// This file finds the nests that reuse each operand along one of the result's indices, as a product
// of dense matrices does in any semiring. Those are tiled for the registers and the caches.

// The least sizes that are worth tiles.
const (
	leastPanelRows    = 16
	leastPanelColumns = 7
	leastPanelDepth   = 7
	mostPanels        = 2
	mostPanelBody     = 48 // nodes, since each is copied for every register
)

// panels returns the nest that does so, or nil if body allows none that is within the bound.
func (f *fuser) panels(body *tree.Node) *step {
	sums, order := body.Reductions(), f.target.inStorageOrder()
	if len(sums) != 1 || len(order) < 2 || !f.target.isDense() || f.target.along != nil || f.target.recurs || f.Schedule != nil || !f.isPlainlyDense(body) ||
		!f.canSpare(float64(f.Target.L2)) {
		return nil
	}
	if f.target.temporary && f.isBetterUnstored(body) {
		return nil
	}
	sum, column := flattened(sums[0]), order[len(order)-1]
	terms := f.volume(tree.Set(order...) | tree.Set(sum.Vars...))
	if _, hasIdentity := sum.Op.Identity(sum.Type); !hasIdentity || !sum.Op.Is(scalar.Cheap) || sum.Type.Kind() == scalar.Complex || sum.Args[0].Loops ||
		!sum.Free.Has(column) || !f.isAtLeast(terms, contraction.LeastTiled) || !f.isAtLeast(f.extent(column), leastPanelColumns) {
		return nil
	}
	rows, vars := f.longestFirst(sum.Free.Filter(order[:len(order)-1])), f.longestFirst(sum.Vars)
	for _, row := range rows {
		term := separated(sum.Args[0], row, column)
		if term == nil || !f.isAtLeast(f.extent(row), leastPanelRows) || !f.isAtLeast(f.extent(vars[0]), leastPanelDepth) {
			continue
		}
		for _, v := range vars {
			term = tree.Reduction(sum.Op, []*tree.Var{v}, term)
		}
		l := noLoops
		for _, v := range append((^tree.Set(row, column)).Filter(order), row, column) {
			l.vars, l.iterations = append(l.vars, v), append(slices.Clip(l.iterations), l.innermost().times(f.extent(v)))
		}
		spent := terms.each(costPanelTerm)
		spent.iterations, spent.sure = terms.actual, terms.actual
		tiled := f.write(l, nil, fitted{body.Replace(sums[0], term), spent})
		if f.exceeds(tiled.cost) && !f.Debug.Eager {
			return nil
		}
		tiled.Panels, tiled.Mirrors = true, f.isSymmetric(sum, row, column) && f.mayExistWhole(body)
		return tiled
	}
	return nil
}

// mayExistWhole reports whether it is no loss that the result cannot be handed to its readers a few rows at a time.
func (f *fuser) mayExistWhole(body *tree.Node) bool {
	entries, fits := f.wholeResult(body)
	return entries <= float64(f.mostAffordable) || !f.Staged && fits
}

// wholeResult returns the entries of the dense result, and whether the memory limit leaves room for them.
func (f *fuser) wholeResult(body *tree.Node) (entries float64, fits bool) {
	entries = f.volume(tree.Set(f.target.vars...)).actual
	return entries, f.canSpare(entries * float64(body.Type.Size()) / 2)
}

// isBetterUnstored reports whether tiles must not tempt the planner to store a temporary: it may not fit, or it
// outgrows the operands where an operator along an index could hold one row of it at a time.
func (f *fuser) isBetterUnstored(body *tree.Node) bool {
	entries, fits := f.wholeResult(body)
	return !fits || entries > max(float64(f.mostAffordable), reusedEntries) && f.Statement.Body.Any((*tree.Node).IsAlong)
}

func (c *catalog) isAtLeast(size amount, least float64) bool {
	return size.actual >= least || c.Debug.Eager
}

func (c *catalog) longestFirst(vars []*tree.Var) []*tree.Var {
	return slices.SortedStableFunc(slices.Values(vars), func(v, w *tree.Var) int { return int(c.Extents[w.ID]) - int(c.Extents[v.ID]) })
}

// isPlainlyDense reports whether n has a value everywhere, and reads only dense tensors.
func (c *catalog) isPlainlyDense(n *tree.Node) bool {
	return !n.Any(func(part *tree.Node) bool {
		return part.Reads() && !c.tensors[part.Tensor].Format.IsDense() || part.Kind == tree.Reduce && !c.Sparsity(part.Args[0]).Support.IsAlways()
	}) && c.Sparsity(n).Support.IsAlways()
}

// separated returns a term as cheap operators on parts that each lack the row or the column, or nil if it is not that.
func separated(term *tree.Node, row, column *tree.Var) *tree.Node {
	both, panels, size, separable := tree.Set(row, column), 0, 0, true
	var separate func(n *tree.Node) *tree.Node
	separate = func(n *tree.Node) *tree.Node {
		switch size++; {
		case n.Free&both == tree.Set(column):
			panels++
			return n
		case n.Free&both != both:
			size += n.Size()
			return n
		case n.Kind != tree.Apply || !n.IsCheap():
			separable = false
			return n
		case !n.Op.Is(scalar.Commutative | scalar.Associative):
			return n.Map(separate)
		}
		// What depends on neither variable is packed with the columns, and so costs nothing in a tile.
		side := func(operand *tree.Node) tree.VarSet { return cmp.Or(operand.Free&both, tree.Set(column)) }
		var groups []*tree.Node
		for _, vars := range []tree.VarSet{tree.Set(row), tree.Set(column), both} {
			group := slices.DeleteFunc(n.Operands(n.Op), func(operand *tree.Node) bool { return side(operand) != vars })
			if vars != both && len(group) > 0 {
				group = []*tree.Node{tree.Chain(n.Op, group)}
			}
			for _, operand := range group {
				groups = append(groups, separate(operand))
			}
		}
		return tree.Chain(n.Op, groups)
	}
	if term = separate(term); !separable || panels > mostPanels || size > mostPanelBody {
		return nil
	}
	return term
}

package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/level"
)

// This file orders the modes of dense tensors, so that the innermost loop meets neighbouring elements.

// inDenseOrder returns the variables of a dense temporary with those last that could run in lanes
// while it is computed, and of those the one that its reader has last.
func (c *catalog) inDenseOrder(vars []*tree.Var, part *tree.Node, reader request) []*tree.Var {
	ranks := map[*tree.Var]int{}
	for _, v := range vars {
		if c.isOnlyInDense(v, part) && !part.Any(func(n *tree.Node) bool { return c.isStrided(n, v) }) {
			ranks[v] = 1
		}
		if order := reader.inStorageOrder(); ranks[v] > 0 && len(order) > 0 && order[len(order)-1] == v {
			ranks[v]++
		}
	}
	return slices.SortedStableFunc(slices.Values(vars), func(v, w *tree.Var) int { return ranks[v] - ranks[w] })
}

// isOnlyInDense reports whether no loop over v in n steps through a level.
func (c *catalog) isOnlyInDense(v *tree.Var, n *tree.Node) bool {
	return !n.Any(func(part *tree.Node) bool {
		for mode, x := range part.Indices {
			if t := c.tensors[part.Tensor]; x.Free().Has(v) && (x.Pick != nil || level.IsStepped(t.Format, t.levelOf(mode))) {
				return true
			}
		}
		return false
	})
}

// isStrided reports whether n is an access whose elements for neighbouring values of v lie apart.
func (c *catalog) isStrided(n *tree.Node, v *tree.Var) bool {
	return n.Reads() && n.Free.Has(v) && !n.Indices[c.tensors[n.Tensor].Format.Mode(len(n.Indices)-1)].Free().Has(v)
}

// orLaidOut returns a route over copies of dense tensors that have one variable last, if that is much cheaper than best.
func (c *catalog) orLaidOut(best route, target request, body *tree.Node) route {
	if c.Schedule != nil || target.recurs || !c.beats(0, best.cost().actual, wideMargin) {
		return best
	}
	incumbent := best.cost().actual
	for _, v := range appearance(body) {
		if !c.isOnlyInDense(v, body) {
			continue
		}
		var copies []*tensor
		other, turned := c.withLast(v, body, &copies), target
		if at := slices.Index(target.vars, v); at >= 0 && target.isDense() && target.format.Mode(len(target.vars)-1) != at {
			turned.format, turned.overwritten = new(withModeLast(*target.format, at)), nil
		}
		copying, bytes := costOfCopies(copies)
		if entries := c.volume(tree.Set(target.vars...)).actual; turned.format != target.format {
			copying, bytes = copying+costPermute*entries, bytes+entries*float64(body.Type.Size())
		}
		if copying == 0 || !c.canSpare(bytes) || !c.beats(copying, incumbent, narrowMargin) {
			continue
		}
		r := c.routeFor(turned, other)
		if r.step.cost.actual += copying; c.beats(r.cost().actual, incumbent, narrowMargin) && c.beats(r.cost().actual, best.cost().actual, noMargin) {
			if best = r; turned.format != target.format {
				best.result = c.copyOf(r.written, *target.format, 0)
				best.result.Name = target.name
			}
		}
	}
	return best
}

// withLast returns n reading copies of the dense operands in which v is strided, and lists those.
func (c *catalog) withLast(v *tree.Var, n *tree.Node, copies *[]*tensor) *tree.Node {
	n = n.Map(func(child *tree.Node) *tree.Node { return c.withLast(v, child, copies) })
	if t := c.tensors[n.Tensor]; n.Kind != tree.Access || !c.isStrided(n, v) || !t.Format.IsDense() || !slices.Contains(c.Statement.Reads, n.Tensor) {
		return n
	}
	t, mode := c.tensors[n.Tensor], slices.IndexFunc(n.Indices, func(x tree.Index) bool { return x.Free().Has(v) })
	copied := c.copyOf(t, withModeLast(t.Format, mode), 0)
	if !slices.Contains(*copies, copied) {
		*copies = append(*copies, copied)
	}
	return redirected(n, copied)
}

func withModeLast(format storage.Format, mode int) storage.Format {
	modes := slices.DeleteFunc(format.Modes(), func(other int) bool { return other == mode })
	return storage.Uniform(storage.Dense, format.Order(), append(modes, mode)...)
}

func costOfCopies(copies []*tensor) (nanoseconds, bytes float64) {
	for _, t := range copies {
		bytes += t.entries().actual * float64(t.Type.Size())
		if each := costPermute * t.entries().actual; t.Invariant {
			nanoseconds += each / plan.LikelyIterations
		} else {
			nanoseconds += each
		}
	}
	return nanoseconds, bytes
}

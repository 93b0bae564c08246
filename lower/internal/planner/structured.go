package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file plans for operands in mapped formats, such as blocks, diagonals and triangles. The planner
// sees each as the plain tensor that it stands for. A reduction that such an operand confines, and that
// reads nothing else sparse, walks it as it lies. Any other nest reads a plain copy.

// What an entry of such an operand costs.
const (
	costWalk        = 1.0
	costInnerLoop   = 0.5 // more, if it starts a loop over other variables
	costExpand      = 30.0
	costGatherAgain = 2.0 // in place of that, once the operand keeps its plain index
)

// The limits of a walk.
const (
	largestWalked = 1 << 10 // values of a block, since its sums lie on the stack
	vastestWalked = 60      // the class of an extent, so that a block's origin and a distance add without overflow
)

// seeAsPlain gives a mapped operand the layout of its plain copy.
func (t *tensor) seeAsPlain() {
	stored := t.Layout
	modes, entries := stored.Format.Modes(), stored.Entries()
	if stored.Format.Structure().Relative.IsSet() {
		slices.Sort(modes)
	}
	t.stored, t.Format, t.Levels = &stored, t.reordered(modes), nil
	var positions plan.Class
	for l, mode := range modes {
		level := plan.Level{Extent: stored.Extent(mode), Longest: stored.Extent(mode)}
		if positions += level.Extent; !t.Format.Kind(l).Full() {
			positions, level.Longest, level.Crd = min(positions, entries), min(level.Longest, entries), storage.CoordinateType(level.Extent.Bound())
		}
		level.Positions = positions
		t.Levels = append(t.Levels, level)
	}
	t.Levels[len(modes)-1].Positions = entries
	t.levels = operandSizes(t.Layout)
}

// measureAsPlain takes the statistics of a mapped operand, which are by its own levels.
func (t *tensor) measureAsPlain(levels []plan.LevelStatistics) {
	modes := make([]modeSize, len(levels))
	for l, measured := range levels {
		modes[t.stored.Format.Mode(l)] = modeSize{extent: same(measured.Extent.Value()), distinct: orOne(measured.Distinct.Value()), degree: orOne(measured.Degree.Value())}
	}
	for l, size := range sizesOf(t.Format, modes, same(orOne(levels[len(levels)-1].Positions.Value()))) {
		own := &t.levels[l]
		own.extent.actual, own.positions.actual, own.fiber.actual = size.extent.actual, orOne(size.positions.actual), orOne(size.fiber.actual)
		own.distinct, own.degree = size.distinct, size.degree
	}
}

// expansionCost returns that of a mapped operand's plain copy.
func (c *catalog) expansionCost(copied *tensor) cost {
	if c.Step && !copied.Invariant {
		return copied.entries().each(costGatherAgain)
	}
	return copied.entries().each(costExpand)
}

// walk returns the nest that walks a mapped operand as it lies, or nil if body allows none.
func (f *fuser) walk(body *tree.Node) *step {
	if body.Kind != tree.Reduce || body.Args[0].Loops || !f.target.isDense() || f.target.along != nil || f.target.recurs || f.Schedule != nil {
		return nil
	}
	term := body.Args[0]
	access := f.onlySparse(term)
	if _, hasIdentity := body.Op.Identity(body.Type); access == nil || !hasIdentity || !f.Neutral(body.Op, term) || !f.isWalkable(access) ||
		!f.Sparsity(term).Support.Needs(sparsity.Fact{Kind: sparsity.Present, Node: access}) {
		return nil
	}
	t, l := f.tensors[access.Tensor], noLoops
	visit := func(v *tree.Var, iterations amount) {
		l.vars, l.iterations = append(l.vars, v), append(slices.Clip(l.iterations), iterations)
	}
	for _, mode := range t.stored.Format.WalkedModes() {
		visit(access.Indices[mode].Terms[0].Var, t.entries())
	}
	for _, v := range (^access.Free).Filter(slices.Concat(body.Vars, f.target.inStorageOrder())) {
		visit(v, l.innermost().times(f.extent(v)))
	}
	spent := t.entries().each(costWalk)
	if last := l.vars[len(l.vars)-1]; !access.Free.Has(last) {
		if spent = spent.plus(t.entries().each(costInnerLoop)).plus(l.each(laneShare * (costIteration + costScatter))); term.Any(func(n *tree.Node) bool { return f.isStrided(n, last) }) {
			spent = spent.plus(l.each(costStride))
		}
	}
	spent.iterations, spent.sure = l.innermost().actual, l.innermost().actual
	s := f.write(l, body.Op, fitted{term, cost{}})
	s.Walks, s.cost = access, spent.plus(same(costStep).plus(s.entries.scaled(costLoad)).each(1))
	if f.target.temporary && f.isInvariant(term) {
		s.cost.actual /= plan.LikelyIterations
	}
	return s
}

// onlySparse returns an access to the one sparse tensor that n reads, if all have the same indices; or nil.
func (c *catalog) onlySparse(n *tree.Node) (access *tree.Node) {
	several := n.Any(func(part *tree.Node) bool {
		if !part.Reads() || c.tensors[part.Tensor].Format.IsDense() {
			return false
		}
		if access == nil {
			access = part
		}
		return part.Tensor != access.Tensor || !slices.EqualFunc(part.Indices, access.Indices, tree.Index.Same)
	})
	if several {
		return nil
	}
	return access
}

// isWalkable reports whether an access reads all of a mapped operand, with a variable for each mode, and threads could share that.
func (c *catalog) isWalkable(access *tree.Node) bool {
	stored := c.tensors[access.Tensor].stored
	if stored == nil || !isPlain(access) || len(access.Free.Filter(c.Statement.Vars)) != len(access.Indices) {
		return false
	}
	s := stored.Format.Structure()
	return !s.Auto && s.BlockValues() <= largestWalked && (!s.Relative.IsSet() || s.Relative[0] != stored.Format.WalkedModes()[0]) &&
		!slices.ContainsFunc(stored.Levels, func(l plan.Level) bool { return l.Extent > vastestWalked })
}

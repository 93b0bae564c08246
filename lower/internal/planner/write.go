package planner

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/nest"
)

// This file chooses the way in which a nest writes its result.

// step is one loop nest, with all its choices made.
type step struct {
	nest.Outline
	cost    cost           // with that of converting its result
	format  storage.Format // in which it writes
	entries amount

	// These are set once it is chosen.
	written *tensor
	result  *tensor // that, or a copy of it in the format that was asked for
}

// reusedEntries is the size past which a temporary leaves the caches, and its pages are fresh from the system.
const reusedEntries = 1 << 22

// write completes a nest with the way to write its result, and costs that.
func (f *fuser) write(l loops, op *scalar.Op, body fitted) *step {
	target, free := f.target, tree.Set(f.target.vars...)
	s := &step{Outline: nest.Outline{Sink: plan.Sink{Vars: target.vars, Op: op, Drops: target.drops && !target.isDense()},
		Order: l.vars, Lanes: l.lanes, Body: body.node, Everywhere: target.everywhere,
		Recurs:  target.recurs,
		Perfect: f.wantsPerfectNest() && target.along == nil && len(l.vars) > 1 && !body.node.Any(func(n *tree.Node) bool { return n.Kind == tree.Workspace })}}
	s.entries = l.innermost().least(f.volume(free))
	if !target.everywhere && !target.isDense() {
		s.entries = s.entries.least(f.projection(f.Sparsity(body.node).Support, free, 0))
	}
	s.cost = body.cost.plus(f.method(s, l)).plus(same(costStep).each(1))
	if _, updates := target.changes(f.catalog, body.node); updates || len(target.vars) == 0 {
		return s
	}
	modes := f.modesOf(target.vars)
	levels := sizesOf(s.format, modes, s.entries)
	stored := levels[len(levels)-1].positions
	s.cost = s.cost.plus(stored.plus(levels[0].positions).each(costLoad))
	if target.temporary && f.isInvariant(body.node) {
		s.cost.actual /= plan.LikelyIterations
	}
	if target.temporary {
		s.cost.actual += f.costOfKeeping(stored.actual, body.node.Type)
	}
	if s.Method == plan.InPlace && op != nil && !free.Has(l.vars[0]) {
		s.cost.amount = s.cost.times(privacyPenalty(stored, f.largestSparse(body.node)))
	}
	if target.format != nil && *target.format != s.format {
		s.cost = s.cost.plus(conversionCost(stored, *target.format, sizesOf(*target.format, modes, s.entries)))
	}
	return s
}

// costOfKeeping returns what a temporary costs for its size. One that may not fit is a last resort.
func (c *catalog) costOfKeeping(entries float64, t scalar.Type) float64 {
	const coordinateBytes = 4
	if c.Memory > 0 && entries*float64(t.Size()+coordinateBytes) > float64(c.Memory)/2 {
		return entries * costOverflow
	}
	return costFresh * max(entries-reusedEntries, 0)
}

// canSpare reports whether the memory limit leaves so many bytes for what only saves time.
func (c *catalog) canSpare(bytes float64) bool {
	const share = 4
	return c.Memory <= 0 || bytes <= float64(c.Memory)/share
}

// spareRows returns the affordable variables over which it leaves room for an array of a type.
func (c *catalog) spareRows(t scalar.Type) (rows tree.VarSet) {
	for _, v := range c.affordable.Filter(c.Statement.Vars) {
		if c.canSpare(c.extent(v).actual * float64(t.Size())) {
			rows |= tree.Set(v)
		}
	}
	return rows
}

// method sets the way to write and the format written, and returns the cost.
func (f *fuser) method(s *step, l loops) cost {
	if f.target.isDense() {
		each := costLoad
		if s.Op != nil {
			each += costScatter
		}
		s.format = *f.target.format
		switch order := f.target.inStorageOrder(); {
		case len(order) > 0 && order[len(order)-1] != l.vars[len(l.vars)-1] && l.lanes == nil:
			each += costStride
		case s.Op == nil && l.lanes != nil && len(order) > 2 && !slices.Equal(order, l.vars): // each row lies far from the last one written
			return l.each(each).plus(l.outer(len(l.vars) - 1).each(costStride))
		}
		return l.each(each)
	}
	var modes []int
	for _, v := range tree.Set(s.Vars...).Filter(l.vars) {
		modes = append(modes, slices.Index(s.Vars, v))
	}
	if s.Method, s.format = plan.Append, f.sparseFormat(s.Vars, modes...); s.Op != nil || s.Perfect {
		s.Method = plan.Collect
	}
	if wanted := f.target.format; wanted != nil && (s.Method == plan.Collect || slices.Equal(wanted.Modes(), modes)) {
		s.format = *wanted
	}
	switch refilled := f.Parts && f.Step && !f.target.temporary && !s.Drops; {
	case s.Method == plan.Collect && refilled: // it is sorted only once
		return l.each(costScatter)
	case s.Method == plan.Collect:
		return l.each(costSort)
	}
	return l.each(costAppend)
}

// privacyPenalty doubles the cost of a scatter whose result outweighs its
// operands, since threads could not each have a copy of it.
func privacyPenalty(result, operands amount) amount {
	penalty := same(1)
	if result.typical > operands.typical && operands.typical > 0 {
		penalty.typical = 2
	}
	if result.actual > operands.actual && operands.actual > 0 {
		penalty.actual = 2
	}
	return penalty
}

// modesOf returns what the variables' extents tell of a tensor over them.
func (c *catalog) modesOf(vars []*tree.Var) []modeSize {
	modes := make([]modeSize, len(vars))
	for mode, v := range vars {
		modes[mode] = modeSize{c.Extents[v.ID], c.extent(v), math.Inf(1), math.Inf(1)}
	}
	return modes
}

// declareResult adds the tensors that a step gives, with the degrees that later steps are planned by.
func (f *fuser) declareResult(s *step) {
	modes := f.modesOf(s.Vars)
	for mode := 0; mode < len(modes) && len(modes) <= deepestNest && !s.Everywhere && f.target.along == nil && !s.format.IsDense(); mode++ {
		support, v := f.Sparsity(s.Body).Support, tree.Set(s.Vars[mode])
		modes[mode].distinct, modes[mode].degree = f.projection(support, v, 0).actual, f.projection(support, tree.Set(s.Vars...), v).actual
	}
	layout := plan.Layout{Format: s.format, Type: s.Body.Type, Fill: f.target.fill}
	if f.target.along != nil {
		layout = f.completeAlong(s)
	}
	s.written = f.declare(f.target.name, layout, modes, s.entries)
	s.written.Invariant = f.target.temporary && f.isInvariant(s.Body)
	if s.result = s.written; f.target.format != nil && *f.target.format != s.format {
		layout.Format = *f.target.format
		s.result = f.declare(f.target.name, layout, modes, s.entries)
		s.result.source, s.result.Invariant = s.written, s.written.Invariant
	}
}

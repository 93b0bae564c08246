package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower"
)

// This file settles how a loop's variables are stored, before its first iteration. It goes through
// the loop's statements on layouts alone, and widens a variable whenever an assignment gives it what it
// cannot hold: a wider type, another fill, or values everywhere. It stops once nothing changes.

// settled returns the layouts of all tensors, as they are throughout the outermost loop whose moves start at a statement.
func (p *Program) settled(ctx context.Context, first int, layouts []plan.Layout, extents [][]int64, absent []*tree.Tensor) ([]plan.Layout, error) {
	layouts = slices.Clone(layouts)
	for changed := true; changed; {
		changed = false
		for n := first; n < p.statements[first].settles; n++ {
			s := p.statements[n]
			if slices.ContainsFunc(s.Reads, func(ref *tree.Tensor) bool { return layouts[ref.Slot].Type == 0 }) {
				continue // nothing needs it, or what it reads has no value
			}
			given, err := p.forecast(ctx, s, layouts, extents[n], absent)
			if err != nil {
				return nil, err
			}
			layout := &layouts[s.Result.Slot]
			if s.Result.Variable {
				given = widened(s, *layout, given)
				changed = changed || layout.Type != 0 && (given.Type != layout.Type || given.Format != layout.Format || given.Fill != layout.Fill)
			}
			*layout = given
		}
	}
	return layouts, nil
}

// forecast returns the layout that a statement would give its result.
func (p *Program) forecast(ctx context.Context, s *statement, layouts []plan.Layout, extents []int64, absent []*tree.Tensor) (plan.Layout, error) {
	reads, spec := make([]plan.Layout, len(s.Reads)), s.spec
	for k, ref := range s.Reads {
		reads[k] = layouts[ref.Slot]
	}
	if spec.Absent = s.ReadsOneOf(absent); s.Moves && spec.Absent == nil && spec.Format == nil && reads[0].Format.IsPlain() {
		spec.Format = &reads[0].Format
	}
	problem := p.problem(s, reads, extents, spec)
	problem.Context, problem.Forecast, problem.Debug = ctx, true, plan.Debug{}
	planned, err := lower.Statement(problem)
	if err != nil {
		return plan.Layout{}, err
	}
	return planned.Result().Layout, nil
}

// widened returns a layout for a variable that holds what it has so far, and what an assignment gives it.
func widened(s *statement, old, given plan.Layout) plan.Layout {
	if old.Type == 0 {
		return given
	}
	layout := old
	layout.Type = scalar.Promote(old.Type, given.Type)
	keepsFill := old.Fill.Type != 0 && given.Fill.Type != 0 && old.Fill.Convert(layout.Type).Same(given.Fill.Convert(layout.Type))
	if layout.Fill = (scalar.Value{}); keepsFill {
		layout.Fill = old.Fill.Convert(layout.Type)
	}
	// A vector that is added to would be copied in every iteration if it were sparse.
	prefersDense := given.Format.IsDense() || (!keepsFill || s.accumulates()) && isAffordable(old)
	if !old.Format.IsDense() && (s.Recurrence != nil || s.spec.Format == nil && prefersDense) {
		return denseLike(layout)
	}
	return layout
}

// accumulates reports whether a statement reads the very element of a vector that it computes.
func (s *statement) accumulates() bool {
	return len(s.Free) == 1 && s.Body.Any(func(n *tree.Node) bool {
		return n.Kind == tree.Access && n.Tensor == s.Result && n.Indices[0].Same(tree.Plain(s.Free[0]))
	})
}

func isAffordable(layout plan.Layout) bool {
	const mostBits = 28
	var bits plan.Class
	for _, level := range layout.Levels {
		bits = min(bits+level.Extent, 2*mostBits)
	}
	return bits <= mostBits
}

func denseLike(layout plan.Layout) plan.Layout {
	dense, positions := layout, plan.Class(0)
	dense.Format, dense.Levels = storage.Uniform(storage.Dense, len(layout.Levels)), nil
	for mode := range layout.Levels {
		extent := layout.Extent(mode)
		positions = min(positions+extent, 62)
		dense.Levels = append(dense.Levels, plan.Level{Extent: extent, Positions: positions, Longest: extent})
	}
	return dense
}

// LoopAfter returns the end of the outermost loop that the nth statement is the first to lead into, or 0.
func (p *Program) LoopAfter(n int) int { return p.statements[n].settles }

// Settle returns the layouts of all tensors throughout that loop, from the layouts and the shapes that are known before it.
func (p *Program) Settle(ctx context.Context, n int, layouts []plan.Layout, shapes tree.Shapes, absent []*tree.Tensor) ([]plan.Layout, error) {
	extents, err := p.tree.Infer(shapes, p.tree.UnknownShapes(), defaultExtent)
	if err != nil {
		return nil, err
	}
	return p.settled(ctx, n, layouts, extents, absent)
}

// settle does so for the loop that the nth statement leads into, unless it has for such operands before.
func (f *frame) settle(ctx context.Context, n int) error {
	s := f.statements[n]
	f.guard = f.guard[:0]
	for _, ref := range s.liveIn {
		if t := f.tensors[ref.Slot]; t != nil {
			f.guard = plan.AppendGuard(f.guard, t, true)
		}
		f.guard = append(f.guard, byte(scalar.OfBool(slices.Contains(f.absent, ref)).Uint()), 0xff)
	}
	var known bool
	if f.layouts, known = s.settlements.Get(f.guard); known {
		return nil
	}
	layouts, shapes := make([]plan.Layout, len(f.tensors)), f.tree.UnknownShapes()
	for _, ref := range f.tree.Tensors {
		if t := f.tensors[ref.Slot]; t != nil && (ref.Input || slices.Contains(s.liveIn, ref)) {
			layouts[ref.Slot] = plan.LayoutOf(t)
			copy(shapes[ref.Slot], f.shapes[ref.Slot])
		}
	}
	var err error
	if f.layouts, err = f.Settle(ctx, n, layouts, shapes, f.absent); err == nil {
		s.settlements.Put(f.guard, f.layouts, maxVariants)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// analyseLoops notes what the statements need to know of the loops that they lie in, or lead into.
func (p *Program) analyseLoops() {
	p.tree.Each(nil, func(int) bool { return true }, func(l *tree.Loop) bool {
		p.hasLoops = true
		first := l.First
		for first > 0 && p.statements[first-1].Moves && p.statements[first-1].Result.Variable {
			first--
		}
		lead := p.statements[first]
		lead.settles = l.End
		changes := map[*tree.Tensor]bool{}
		for _, s := range p.statements[first:l.End] {
			for _, ref := range s.needs {
				if !slices.ContainsFunc(p.statements[first:l.End], func(other *statement) bool { return other.Result == ref }) && !slices.Contains(lead.liveIn, ref) {
					lead.liveIn = append(lead.liveIn, ref)
				}
			}
			s.startsFrontier, p.hasReach = s.Loop == nil && p.isFrontier(s, p.statements[l.First:l.End]), p.hasReach || s.Result.Reach
			changes[s.Result] = s.Result.Variable || slices.ContainsFunc(s.needs, func(ref *tree.Tensor) bool { return changes[ref] || ref.Variable })
		}
		for _, s := range p.statements[l.First:l.End] {
			s.noteChanges(changes, p.statements[l.First:l.End])
		}
		return true
	})
}

func (s *statement) noteChanges(changes map[*tree.Tensor]bool, loop []*statement) {
	s.invariant = !changes[s.Result] && s.Loop.Condition != s.Statement
	for n, ref := range s.Reads[:min(len(s.Reads), 64)] {
		if !changes[ref] {
			s.spec.Invariant, s.readsInvariant = s.spec.Invariant|1<<n, true
		}
	}
	for _, other := range loop {
		if other.Result == s.Result {
			s.writers++
		}
	}
}

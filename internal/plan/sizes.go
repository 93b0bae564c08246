package plan

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file lets a plan that was made for some sizes stand in for others. Its kernels are right for
// any, since extents are arguments; it is only likely to be slower than their own plan.

// Sizes is the part of a Problem that decides which plan is best, and not what the result is.
type Sizes struct {
	Shape      string // as from Problem.Shape
	Extents    []Class
	Levels     [][]Level   // by operand
	Statistics *Statistics // if the planner asked for them
	Memory     int64

	// These are what the planner could count on, as in Spec.
	Overwrites          []int
	Ones, Steady, Grown uint64
	Inside              bool
	Step, Hidden        bool
	Blind               []bool // by operand: its fill was not known
}

// Shape is equal for two problems if the Sizes of one fit the other. They then agree in their formats and
// types, in which extents are 0, and in which are too great for 32 bits.
func (p *Problem) Shape() string {
	var shape []byte
	for _, extent := range p.Extents {
		shape = fmt.Append(shape, extent.kind(), " ")
	}
	for _, operand := range p.Operands {
		shape = fmt.Appendf(shape, "; %v %v", operand.Format, operand.Type)
		for _, level := range operand.Levels {
			shape = fmt.Appendf(shape, " %d/%d", level.Extent.kind(), level.Crd)
		}
	}
	return fmt.Sprint(len(p.Extents), ": ", string(shape))
}

// kind is equal for two classes that the same code is right for.
func (c Class) kind() Class {
	if c == 0 {
		return 0
	}
	return ClassOf(c.Limit())
}

// Sizes returns those of the problem, given the statistics that its planning took, if any.
func (p *Problem) Sizes(measured *Statistics) Sizes {
	s := Sizes{Shape: p.Shape(), Extents: p.Extents, Statistics: measured, Memory: p.Memory,
		Overwrites: slices.Clone(p.Overwrites), Ones: p.Ones, Steady: p.Steady, Grown: p.Grown, Inside: p.Inside, Step: p.Step, Hidden: p.Hidden}
	for _, operand := range p.Operands {
		s.Levels, s.Blind = append(s.Levels, operand.Levels), append(s.Blind, operand.Fill.Type == 0)
	}
	return s
}

// Resized returns the problem with other sizes of its shape. It counts only on what both could.
func (p *Problem) Resized(s Sizes) *Problem {
	q := *p
	q.Extents, q.Operands, q.Memory, q.Measure, q.StandsIn = s.Extents, slices.Clone(p.Operands), s.Memory, nil, true
	for n := range q.Operands {
		if q.Operands[n].Levels = s.Levels[n]; s.Blind[n] {
			q.Operands[n].Fill = scalar.Value{}
		}
	}
	if s.Statistics != nil {
		q.Measure = func() Statistics { return *s.Statistics }
	}
	if !slices.Equal(s.Overwrites, p.Overwrites) {
		q.Overwrites = nil
	}
	q.Ones, q.Inside = p.Ones&s.Ones, p.Inside && s.Inside
	q.Iteration = Iteration{Step: s.Step, Hidden: p.Hidden && s.Hidden, Steady: p.Steady & s.Steady, Grown: p.Grown & s.Grown}
	return &q
}

// AsQuery returns the problem with the sizes of a typical query: short sparse vectors, and large matrices
// that grow. It returns nil if the problem lacks either.
func (p *Problem) AsQuery() *Problem {
	const extent, fiber Class = 18, 2
	isSelector := func(l Layout) bool { return l.Format == storage.Uniform(storage.Compressed, 1) }
	q := *p
	for n, operand := range p.Operands[:min(len(p.Operands), 64)] {
		if p.Statement.Reads[n].Input && operand.Format.IndexesColumns() {
			q.Grown |= 1 << n
		}
	}
	if q.Grown == 0 || !slices.ContainsFunc(p.Operands, isSelector) {
		return nil
	}
	sizes := q.Sizes(nil)
	sizes.Extents = slices.Clone(sizes.Extents)
	for n, class := range sizes.Extents {
		sizes.Extents[n] = class.atLeast(extent)
	}
	for n, operand := range p.Operands {
		levels, positions := slices.Clone(operand.Levels), Class(0)
		for l := range levels {
			level := &levels[l]
			if level.Extent, level.Longest = level.Extent.atLeast(extent), fiber; operand.Format.Kind(l).Full() || l == 0 && len(levels) > 1 {
				level.Longest = level.Extent
			}
			positions = min(positions+level.Longest, 62)
			level.Positions = positions
		}
		sizes.Levels[n] = levels
	}
	return q.Resized(sizes)
}

// atLeast raises a class to a greater one of its kind.
func (c Class) atLeast(least Class) Class {
	if c.kind() != least.kind() {
		return c
	}
	return max(c, least)
}

// SelectsColumns reports whether the plan reads a matrix through the index that it keeps as it grows.
func (p *Plan) SelectsColumns() bool {
	return slices.ContainsFunc(p.Steps, func(step Step) bool {
		restore, ok := step.(*Restore)
		return ok && restore.Only != nil
	})
}

// Distance is how far the sizes of one shape are from each other, in doublings. To read
// a whole matrix in place of a few columns, or the reverse, outweighs any of those.
func (s Sizes) Distance(other Sizes) (distance int) {
	if s.Grown != other.Grown {
		distance = 1 << 16
	}
	apart := func(a, b Class) int { return int(max(a, b) - min(a, b)) }
	for n, extent := range s.Extents {
		distance += apart(extent, other.Extents[n])
	}
	for n, levels := range s.Levels {
		for l, level := range levels {
			distance += apart(level.Positions, other.Levels[n][l].Positions)
		}
	}
	if !slices.Equal(s.Overwrites, other.Overwrites) || s.Ones != other.Ones || s.Steady != other.Steady {
		distance++
	}
	return distance
}

// StandIn gives the plan the estimates of the one that was made for the real sizes, by which its work is shared out.
func (p *Plan) StandIn(ideal *Plan) {
	scale := ideal.Work() / max(p.Work(), 1)
	for _, step := range p.Steps {
		if c, ok := step.(*Compute); ok {
			c.Estimate = Estimate{Work: c.Work * scale, Iterations: c.Iterations * scale, Entries: c.Entries * scale}
		}
	}
	if last := p.last(); last != nil {
		last.Entries = ideal.Entries()
	}
	if result := p.Result(); result.Format == ideal.Result().Format {
		result.Levels = ideal.Result().Levels
	}
}

// DenseElements counts what the plan's tensors and workspaces take whatever the entries are, for
// the shapes of its operands and the extents of its variables.
func (p *Plan) DenseElements(operands [][]int64, extents []int64) (elements float64) {
	dims := slices.Clip(operands)
	for _, step := range p.Steps {
		var shape []int64
		switch step := step.(type) {
		case *Restore:
			shape = slices.Clone(dims[step.From.Index])
			for mode, from := range step.Modes {
				shape[mode] = dims[step.From.Index][from]
			}
		case *Compute:
			for _, v := range step.Vars {
				shape = append(shape, extents[v.ID])
			}
			for _, w := range step.Workspaces {
				if w.Var != nil && !w.IsHashed() {
					elements += float64(extents[w.Var.ID] >> w.Shift)
				}
			}
		}
		dims, elements = append(dims, shape), elements+float64(denseNodes(step.Writes().Format, shape))
	}
	return elements
}

// denseNodes returns the most nodes that a run of dense levels has under one parent.
func denseNodes(format storage.Format, dims []int64) (most int64) {
	nodes := int64(1)
	for level := range format.Order() {
		if nodes = memory.Product(nodes, format.Extent(level, dims)); !format.Kind(level).Full() {
			nodes = 1
		}
		most = max(most, nodes)
	}
	return most
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower"
)

// This file plans a program without running it, to be explained or printed.

// defaultExtent is taken for an extent that nothing settles, where there is no data.
const defaultExtent = 42

// Explain says in words how the program would be evaluated, without running it.
// Any operand may be missing: it is then as the options describe it, or else a dense
// tensor of float64.
func (p *Program) Explain(operands Tensors) (string, error) {
	planned, err := p.planAhead(operands, false)
	if err != nil {
		return "", err
	}
	return planned.Explain(), nil
}

// Source returns the plans from which codegen prints the program as C that stands
// alone. Operands may be missing, as for Explain.
func (p *Program) Source(operands Tensors) (*plan.Program, error) {
	return p.planAhead(operands, true)
}

// lowerer plans a statement, given its problem, its extents and the shapes of all tensors.
type lowerer func(s *statement, problem *plan.Problem, shapes tree.Shapes, extents []int64) (*plan.Plan, error)

// planAhead plans every statement ahead of any run. A later statement is planned from
// bounds on the earlier results, where a run would have the results themselves.
// Standalone kernels come in parts too, and assume that no extent is 0.
func (p *Program) planAhead(operands Tensors, standalone bool) (*plan.Program, error) {
	p, err := p.For(operands)
	if err != nil {
		return nil, err
	}
	planned, shapes, err := p.assume(operands, standalone)
	if err != nil {
		return nil, err
	}
	return p.planWith(planned, shapes, operands, standalone, func(_ *statement, problem *plan.Problem, _ tree.Shapes, _ []int64) (*plan.Plan, error) {
		return lower.Statement(problem)
	})
}

// assume describes the operands, given or not, in a program that has no plans yet.
func (p *Program) assume(operands Tensors, standalone bool) (*plan.Program, tree.Shapes, error) {
	shapes := p.tree.UnknownShapes()
	planned, err := p.inferLayouts(operands, shapes)
	if err != nil {
		return nil, nil, err
	}
	for _, ref := range p.tree.Inputs() {
		// C takes an earlier value as an argument, unless the last statement would only replace it.
		isNeedless := ref.Replaced && slices.Contains(p.statements[len(p.statements)-1].Reads, ref)
		if ref.Optional && opaque.Open(operands[ref.Name]) == nil && p.specFor(ref).IsAbsent(ref) && (!standalone || isNeedless) {
			planned.Absent = append(planned.Absent, ref)
		}
	}
	return planned, shapes, nil
}

// planWith adds the plans to what assume has returned.
func (p *Program) planWith(planned *plan.Program, shapes tree.Shapes, operands Tensors, standalone bool, lower lowerer) (_ *plan.Program, err error) {
	for n, s := range p.statements {
		if s.settles > 0 {
			if planned.Layouts, err = p.settled(context.Background(), n, planned.Layouts, planned.Extents, planned.Absent); err != nil {
				return nil, err
			}
		}
		reads, data := make([]plan.Layout, len(s.Reads)), make([]*storage.Tensor, len(s.Reads))
		for k, ref := range s.Reads {
			if reads[k] = planned.Layouts[ref.Slot]; ref.Input {
				data[k] = opaque.Open(operands[ref.Name])
			}
		}
		spec, extents := s.spec, planned.Extents[n]
		if s.Result.Variable {
			spec = spec.StoredAs(&planned.Layouts[s.Result.Slot])
		}
		if spec.Standalone = standalone; standalone { // whose driver hoists nothing
			spec.Invariant = 0
		}
		if standalone && spec.Format != nil && spec.Format.IsAuto() { // and chooses nothing
			spec.Format = nil
		}
		for id := 0; standalone && id < len(extents); id++ {
			extents[id] = max(extents[id], 1)
		}
		spec.Parts, spec.Absent = standalone && n == len(p.statements)-1, s.ReadsOneOf(planned.Absent)
		problem := p.problem(s, reads, extents, spec)
		problem.Measure = func() plan.Statistics { return plan.Measure(data, extents) }
		statement, err := lower(s, problem, shapes, extents)
		if err != nil {
			return nil, err
		}
		planned.Extents[n] = s.appendAddedExtents(extents, statement, shapes)
		if planned.Plans = append(planned.Plans, statement); !s.Result.Variable {
			planned.Layouts[s.Result.Slot] = statement.Result().Layout
		}
	}
	return planned, nil
}

// inferLayouts settles the extents and the unknown shapes, and the layout of each operand.
func (p *Program) inferLayouts(operands Tensors, shapes tree.Shapes) (_ *plan.Program, err error) {
	planned := &plan.Program{Tree: p.tree, Layouts: make([]plan.Layout, len(p.tree.Tensors))}
	for _, ref := range p.tree.Inputs() {
		if t := opaque.Open(operands[ref.Name]); t != nil && !ref.Accepts(t.Order()) {
			return nil, orderError(ref, t)
		} else if t != nil {
			copy(shapes[ref.Slot], t.Dims)
			planned.Layouts[ref.Slot] = plan.LayoutOf(t)
		}
	}
	if planned.Extents, err = p.tree.Infer(shapes, p.tree.UnknownShapes(), defaultExtent); err != nil {
		return nil, err
	}
	for _, ref := range p.tree.Inputs() {
		if layout := &planned.Layouts[ref.Slot]; layout.Type == 0 {
			if *layout, err = p.assumedLayout(ref, shapes[ref.Slot], len(operands) > 0); err != nil {
				return nil, err
			}
		}
	}
	return planned, nil
}

// assumedLayout describes an operand that has no data, as a sparse one with short fibers.
// If others have data, an earlier value that has none starts as it would in a run.
func (p *Program) assumedLayout(ref *tree.Tensor, dims []int64, amongData bool) (plan.Layout, error) {
	const fiber = 8
	spec := p.specFor(ref)
	layout := plan.Layout{Format: storage.Uniform(storage.Dense, ref.Order), Type: cmp.Or(spec.Type, scalar.Float64)}
	if ref.Picks && spec.Type == 0 {
		layout.Type = scalar.Int64
	}
	if spec.Format != nil {
		if layout.Format = *spec.Format; layout.Format.IsAuto() {
			layout.Format = layout.Format.Plain()
		}
	}
	positions := int64(1)
	for level, mode := range layout.Format.Modes() {
		described, longest := plan.Level{Extent: plan.ClassOf(dims[mode])}, dims[mode]
		if !layout.Format.Kind(level).Full() {
			described.Crd, longest = layout.Format.CoordinateType(level, dims), min(longest, fiber)
		}
		positions = memory.Product(positions, longest)
		described.Positions, described.Longest = plan.ClassOf(positions), plan.ClassOf(longest)
		layout.Levels = append(layout.Levels, described)
	}
	if amongData && ref.Optional && spec.IsAbsent(ref) {
		spec.Fill, _ = ref.Starts.Identity(layout.Type)
	}
	var err error
	if layout.Fill, err = storage.Fit(cmp.Or(spec.Fill, scalar.Zero(layout.Type)), layout.Type); err != nil {
		return layout, fmt.Errorf("the fill of %s: %w", ref.Name, err)
	}
	return layout, nil
}

package taco

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/opaque"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/tree"
)

// defaultExtent is taken for an extent that nothing settles, where there is no data.
const defaultExtent = 42

// Explain says in words how the program would be evaluated, without running it.
// Any operand may be missing: it is then as the options describe it, or else a dense
// tensor of float64.
func (p *Program) Explain(operands Tensors) (string, error) {
	plans, err := p.plans(operands, false)
	var text strings.Builder
	for _, statement := range plans {
		text.WriteString(statement.Explain(nil))
	}
	return text.String(), err
}

// Source returns the C of the program's kernels, with the program's own names.
// Operands may be missing, as for Explain.
func (p *Program) Source(operands Tensors) (string, error) {
	plans, err := p.plans(operands, false)
	if err != nil {
		return "", err
	}
	var comment strings.Builder
	var calls []*plan.Call
	for _, statement := range plans {
		comment.WriteString(statement.Explain(nil))
		for _, step := range statement.Steps {
			if compute, ok := step.(*plan.Compute); ok {
				calls = append(calls, compute.Run)
			}
		}
	}
	for _, statement := range plans {
		for _, t := range statement.Tensors[:len(statement.Statement.Reads)] {
			fmt.Fprintf(&comment, "%s: %v in format %q\n", t.Name, t.Type, t.Format)
		}
	}
	return codegen.Listing(comment.String(), "", calls), nil
}

// plans plans every statement ahead of any run. A later statement is planned from
// bounds on the earlier results, where a run would have the results themselves.
func (p *Program) plans(operands Tensors, parts bool) ([]*plan.Plan, error) {
	shapes, layouts := p.tree.UnknownShapes(), make([]plan.Layout, len(p.tree.Tensors))
	for _, ref := range p.tree.Inputs() {
		if t := opaque.Open(operands[ref.Name]); t != nil && t.Order() != ref.Order {
			return nil, orderError(ref, t)
		} else if t != nil {
			copy(shapes[ref.Slot], t.Dims)
			layouts[ref.Slot] = plan.LayoutOf(t)
		}
	}
	extents, err := p.tree.Infer(shapes, p.tree.UnknownShapes(), defaultExtent)
	if err != nil {
		return nil, err
	}
	var plans []*plan.Plan
	for n, s := range p.statements {
		var reads []plan.Layout
		for _, ref := range s.Reads {
			if layouts[ref.Slot].Type == 0 {
				if layouts[ref.Slot], err = p.imagine(ref, shapes[ref.Slot]); err != nil {
					return nil, err
				}
			}
			reads = append(reads, layouts[ref.Slot])
		}
		wish := s.wish
		wish.Parts = parts
		planned, err := s.lower(reads, extents[n], wish)
		if err != nil {
			return nil, err
		}
		plans, layouts[s.Result.Slot] = append(plans, planned), planned.Result().Layout
	}
	return plans, nil
}

// imagine describes an operand that has no data, as a sparse one with short fibers.
func (p *Program) imagine(ref *tree.Tensor, dims []int64) (plan.Layout, error) {
	const fiber = 8
	wish := p.wishFor(ref)
	layout := plan.Layout{Format: storage.Uniform(storage.Dense, ref.Order), Type: cmp.Or(wish.Type, scalar.Float64)}
	if ref.Picks && wish.Type == 0 {
		layout.Type = scalar.Int64
	}
	if wish.Format != nil {
		layout.Format = *wish.Format
	}
	positions := int64(1)
	for level, mode := range layout.Format.Modes() {
		described, longest := plan.Level{Extent: plan.ClassOf(dims[mode])}, dims[mode]
		if !layout.Format.Kind(level).Locates() {
			described.Crd, longest = storage.CoordinateType(dims[mode]), min(longest, fiber)
		}
		positions = memory.Product(positions, longest)
		described.Positions, described.Longest = plan.ClassOf(positions), plan.ClassOf(longest)
		layout.Levels = append(layout.Levels, described)
	}
	var err error
	if layout.Fill, err = storage.Fit(cmp.Or(wish.Fill, scalar.Zero(layout.Type)), layout.Type); err != nil {
		return layout, fmt.Errorf("the fill of %s: %w", ref.Name, err)
	}
	return layout, nil
}

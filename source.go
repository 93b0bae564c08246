package taco

import (
	"cmp"
	"fmt"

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
	planned, err := p.plans(operands, false)
	if err != nil {
		return "", err
	}
	return planned.Explain(), nil
}

// Source is a program as C, with the program's own names.
type Source opaque.Box[plan.Program]

// Source returns the program as C, for operands of the given ones' formats, types and
// fills. Their sizes guide the plan, but the code serves any whose extents stay on the
// same side of 2^31. Operands may be missing, as for Explain.
func (p *Program) Source(operands Tensors) (*Source, error) {
	planned, err := p.plans(operands, true)
	if err != nil {
		return nil, err
	}
	return opaque.Seal[Source](planned), nil
}

// String returns the kernels that do the work, to be read.
func (s *Source) String() string { return codegen.Listing(opaque.Open(s), "", codegen.Evaluation) }

// File returns one C99 file that evaluates the program, and needs only libc and libm.
// Its opening lines document its entry points. Each of its external names starts with
// prefix, which is empty or an identifier.
func (s *Source) File(prefix string) (string, error) {
	if err := codegen.CheckPrefix(prefix); err != nil {
		return "", err
	}
	return codegen.File(opaque.Open(s), prefix, false), nil
}

// plans plans every statement ahead of any run. A later statement is planned from
// bounds on the earlier results, where a run would have the results themselves.
// Kernels that are to travel come in parts too, and assume that no extent is 0.
func (p *Program) plans(operands Tensors, travel bool) (*plan.Program, error) {
	planned, err := p.describe(operands)
	if err != nil {
		return nil, err
	}
	for n, s := range p.statements {
		var reads []plan.Layout
		for _, ref := range s.Reads {
			reads = append(reads, planned.Layouts[ref.Slot])
		}
		wish, extents := s.wish, planned.Extents[n]
		for id := 0; travel && id < len(extents); id++ {
			extents[id] = max(extents[id], 1)
		}
		wish.Parts = travel && n == len(p.statements)-1
		statement, err := s.lower(reads, extents, wish, nil)
		if err != nil {
			return nil, err
		}
		for _, added := range statement.Statement.Vars[len(s.Vars):] {
			planned.Extents[n] = append(planned.Extents[n], planned.Layouts[added.Walks[0].Tensor.Slot].Extent(added.Walks[0].Mode).Bound())
		}
		planned.Plans, planned.Layouts[s.Result.Slot] = append(planned.Plans, statement), statement.Result().Layout
	}
	return planned, nil
}

// describe settles the extents, and the layout of each operand.
func (p *Program) describe(operands Tensors) (_ *plan.Program, err error) {
	shapes, planned := p.tree.UnknownShapes(), &plan.Program{Tree: p.tree, Layouts: make([]plan.Layout, len(p.tree.Tensors))}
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
			if *layout, err = p.imagine(ref, shapes[ref.Slot]); err != nil {
				return nil, err
			}
		}
	}
	return planned, nil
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

package taco

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/internal/exec"
	"github.com/taco-go/taco/internal/lru"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/tree"
	"github.com/taco-go/taco/kernelcache"
	"github.com/taco-go/taco/lower"
)

// maxVariants bounds the plans that one statement remembers.
const maxVariants = 16

// statement is a statement with its recent plans.
type statement struct {
	*tree.Statement
	wish     plan.Wish
	final    bool           // no later one assigns to its name
	affine   []tree.Index   // the indices that could overflow
	picks    []*tree.Tensor // the operands whose values are coordinates
	variants lru.Table[*variant]
}

// variant is a plan, and the way to its kernels.
type variant struct {
	*plan.Plan
	// kernel is where the kernels were last time. It pins nothing between runs.
	kernel      atomic.Pointer[kernelcache.Kernel]
	interpreted func() exec.Kernels
	crowds      []plan.Class // of the operands, if the planner asked; it is then part of the guard
}

// add appends one of the statements of p's tree.
func (p *Program) add(s *tree.Statement, wish plan.Wish) {
	result := &statement{Statement: s, wish: wish, final: p.tree.Last(s.Result.Name) == s.Result}
	s.Body.Walk(func(n *tree.Node) {
		for _, x := range n.Indices {
			if !x.Inside && x.Pick == nil {
				result.affine = append(result.affine, x)
			} else if x.Pick != nil && x.Pick.Kind == tree.Access && len(x.Pick.Indices) > 0 {
				result.picks = append(result.picks, x.Pick.Tensor)
			}
		}
	})
	p.statements = append(p.statements, result)
}

// variant returns the plan for the frame's operands and extents. The guard under
// which it is remembered holds all that the planner is told.
func (s *statement) variant(f *frame, wish plan.Wish) (*variant, error) {
	f.guard = wish.AppendGuard(f.guard[:0])
	for _, extent := range f.extents {
		f.guard = append(f.guard, byte(plan.ClassOf(extent)))
	}
	for _, t := range f.operands {
		f.guard = plan.AppendGuard(f.guard, t)
	}
	if v, ok := s.variants.Get(f.guard); ok && (v.crowds == nil || slices.Equal(v.crowds, plan.CrowdsOf(f.operands, make([]plan.Class, 0, 32)))) {
		return v, nil
	}
	var crowds []plan.Class
	p, err := s.lower(layoutsOf(f.operands), f.extents, wish, func() []plan.Class {
		crowds = plan.CrowdsOf(f.operands, nil)
		return crowds
	})
	if err != nil {
		return nil, err
	}
	v := &variant{Plan: p, crowds: crowds, interpreted: sync.OnceValue(func() exec.Kernels { return exec.Interpret(p) })}
	s.variants.Put(f.guard, v, maxVariants)
	return v, nil
}

func layoutsOf(tensors []*storage.Tensor) []plan.Layout {
	layouts := make([]plan.Layout, len(tensors))
	for n, t := range tensors {
		layouts[n] = plan.LayoutOf(t)
	}
	return layouts
}

func (s *statement) lower(operands []plan.Layout, extents []int64, wish plan.Wish, crowds func() []plan.Class) (*plan.Plan, error) {
	problem := &plan.Problem{Statement: s.Statement, Operands: operands, Crowds: crowds, Wish: wish}
	for _, extent := range extents {
		problem.Extents = append(problem.Extents, plan.ClassOf(extent))
	}
	return lower.Statement(problem)
}

// load returns a variant's kernels. If they are compiled, the caller must unpin them.
func (e *Engine) load(ctx context.Context, v *variant) (exec.Kernels, *kernelcache.Kernel, kernelcache.Origin, error) {
	if kernel := v.kernel.Load(); kernel != nil && kernel.Pin() {
		return exec.Kernels{Compiled: kernel.Functions}, kernel, kernelcache.FromMemory, nil
	}
	switch {
	case e.closed.Load():
		return exec.Kernels{}, nil, "", ErrClosed
	case len(v.Calls) == 0:
		return exec.Kernels{}, nil, "none needed", nil
	case e.cache() == nil:
		return v.interpreted(), nil, "interpreted", nil
	}
	entries := make([]string, len(v.Calls))
	for n, call := range v.Calls {
		entries[n] = codegen.Entry(call)
	}
	kernel, origin, err := e.cache().Get(ctx, codegen.Unit(v.Plan), entries)
	if err != nil {
		return exec.Kernels{}, nil, "", err
	}
	v.kernel.Store(kernel)
	return exec.Kernels{Compiled: kernel.Functions}, kernel, origin, nil
}

package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/target"
)

// prefetchFibers asks once a fiber for the entries some fibers ahead, where fibers
// are walked in order. The hardware follows such a walk too, but with short fibers
// each wrong guess at a loop's end throws away the loads that it had started.
func prefetchFibers(f *ir.Func, machine target.Machine) {
	var visit func(block []ir.Stmt, outer *ir.Var) []ir.Stmt
	visit = func(block []ir.Stmt, outer *ir.Var) (result []ir.Stmt) {
		for _, s := range block {
			inner := outer
			if loop, ok := s.(*ir.For); ok {
				if first, ok := loop.Begin.(*ir.Load); ok && loop.Limit != nil && first.At == ir.Expr(outer) && isInnermost(loop) {
					result = append(result, prefetchesFor(loop, machine)...)
				}
				inner = loop.Var
			}
			for _, nested := range ir.Blocks(s) {
				*nested = visit(*nested, inner)
			}
			result = append(result, s)
		}
		return result
	}
	f.Body = visit(f.Body, nil)
}

// isInnermost disregards loops over lanes, which become a few instructions.
func isInnermost(loop *ir.For) bool {
	return !slices.ContainsFunc(loop.Body, func(s ir.Stmt) bool {
		if inner, ok := s.(*ir.For); ok {
			_, lanes := inner.End.(ir.Const)
			return !lanes
		}
		return ir.Blocks(s) != nil
	})
}

func prefetchesFor(loop *ir.For, machine target.Machine) (prefetches []ir.Stmt) {
	ahead := ir.Add(loop.Begin, ir.Int(int64(machine.EntriesAhead())))
	for _, array := range walkedBy(loop) {
		prefetches = append(prefetches, &ir.Prefetch{Array: array, At: ahead, Count: ir.Int(1), Line: machine.CacheLine})
	}
	return prefetches
}

// walkedBy returns the arrays of which a loop reads one element after another.
func walkedBy(loop *ir.For) (arrays []*ir.Var) {
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		if load, ok := e.(*ir.Load); ok && load.At == ir.Expr(loop.Var) && !slices.Contains(arrays, load.Array) {
			arrays = append(arrays, load.Array)
		}
	})
	return arrays
}

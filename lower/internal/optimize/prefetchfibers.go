package optimize

import (
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/target"
)

// prefetchFibers asks once a fiber for the entries some fibers ahead, where fibers
// are walked in order. The hardware follows such a walk too, but with short fibers
// each wrong guess at a loop's end throws away the loads that it had started.
func prefetchFibers(f *ir.Func, machine target.Machine) {
	picked := pickedIn(f.Body)
	var visit func(block []ir.Stmt, moving map[*ir.Var]bool) []ir.Stmt
	visit = func(block []ir.Stmt, moving map[*ir.Var]bool) (result []ir.Stmt) {
		for _, s := range block {
			inner := moving
			if loop, ok := s.(*ir.For); ok && loop.Limit != nil && loopDepth(loop.Body) == 0 && followsOn(loop.Begin, moving, picked) {
				result, loop.Streams = append(result, prefetchesFor(loop, loop.Begin, machine)...), true
			}
			switch s.(type) {
			case *ir.For, *ir.While:
				inner = movedBy(s, moving)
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

// followsOn reports whether a position moves with the loop around it, and not by a stored coordinate or value.
func followsOn(position ir.Expr, moving, picked map[*ir.Var]bool) bool {
	return ir.Mentions(position, func(v *ir.Var) bool { return moving[v] }) && !isPicked(position, picked)
}

// movedBy returns the scalars that differ from one of a loop's iterations to the next, or of a loop around it.
func movedBy(loop ir.Stmt, outer map[*ir.Var]bool) map[*ir.Var]bool {
	moving := assigned([]ir.Stmt{loop})
	maps.Copy(moving, outer)
	if counted, ok := loop.(*ir.For); ok {
		moving[counted.Var] = true
	}
	ir.Walk([]ir.Stmt{loop}, func(s ir.Stmt) {
		if decl, ok := s.(*ir.Decl); ok && reads(s, moving) {
			moving[decl.Var] = true
		}
	})
	return moving
}

// pickedIn returns the scalars that follow from a stored coordinate or value.
func pickedIn(block []ir.Stmt) map[*ir.Var]bool {
	picked := map[*ir.Var]bool{}
	ir.Walk(block, func(s ir.Stmt) {
		if decl, ok := s.(*ir.Decl); ok && decl.Init != nil {
			picked[decl.Var] = isPicked(decl.Init, picked)
		}
	})
	return picked
}

// isPicked reports whether e reads more than positions. A search stays within its fiber, whatever it seeks.
func isPicked(e ir.Expr, picked map[*ir.Var]bool) bool {
	switch e := e.(type) {
	case *ir.Var:
		return picked[e] || e.Array && !e.Bounds
	case *ir.Seek:
		return isPicked(e.Begin, picked)
	case *ir.Select:
		return isPicked(e.Then, picked) || isPicked(e.Else, picked)
	}
	return slices.ContainsFunc(ir.Operands(e), func(operand ir.Expr) bool { return isPicked(operand, picked) })
}

// prefetchesFor asks for what a loop walks, well ahead of a position.
func prefetchesFor(loop *ir.For, position ir.Expr, machine target.Machine) (prefetches []ir.Stmt) {
	ahead := ir.Add(position, ir.Int(machine.EntriesAhead()))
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

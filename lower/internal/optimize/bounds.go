package optimize

import (
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// loadBoundsEarly has a loop over consecutive fibers load each one's end an iteration ahead. The processor often guesses the end
// of a fiber wrong, and throws away the loads that it had started. It can then go on at once, with the next bounds in registers.
// A loop with more than innermost loops in it has no registers to spare, but a run of blocks is no level of its own: each block walks the same fibers.
func loadBoundsEarly(f *ir.Func, machine target.Machine) {
	changed, isNoLevel := false, func(s ir.Stmt) bool { return endsAtConstant(s) || startsBlocks(s) }
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || ir.DepthWithout(loop.Body, isNoLevel) != 1 || breaks(loop.Body) {
			return []ir.Stmt{s}
		}
		var before, each ir.Block
		for _, fiber := range consecutiveFibers(loop) {
			fiber.loadEarly(&before, &each, loop)
		}
		if len(each.Stmts) == 0 {
			return []ir.Stmt{s}
		}
		loop.Body, changed = append(each.Stmts, loop.Body...), true
		return []ir.Stmt{&ir.If{Cond: ir.Less(loop.Begin, loop.End), Then: append(before.Stmts, loop)}}
	})
	if changed {
		removeDeadCode(f, machine) // which only found the bounds' places
	}
}

// fiberBounds is the elements at and at+1 of an array of bounds, where at moves on by one with a loop.
type fiberBounds struct {
	array *ir.Var
	at    ir.Expr
}

// consecutiveFibers returns those whose end every iteration of a loop loads.
func consecutiveFibers(loop *ir.For) (fibers []fiberBounds) {
	const most = 2
	invariant := func(e ir.Expr) bool { return isInvariant(e, loop) }
	defs := definitionsIn(loop.Body)
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		load := ir.BoundIn(e)
		if load == nil || len(fibers) == most || !defs.isFixed(load.Array) || slices.ContainsFunc(fibers, func(known fiberBounds) bool { return known.array == load.Array }) {
			return
		}
		next, ok := defs.expanded(load.At).(*ir.Call)
		if ok && next.Op == scalar.Add && next.Args[1] == ir.Int(1) && ir.StepsWith(next.Args[0], loop.Var, invariant) && alwaysEvaluates(loop.Body, load) {
			fibers = append(fibers, fiberBounds{load.Array, next.Args[0]})
		}
	})
	return fibers
}

// alwaysEvaluates reports whether every way through a block with no break evaluates an expression. Where the loop that
// starts a run of blocks has no iteration, a branch after it runs a copy of its body, since no run is empty.
func alwaysEvaluates(block []ir.Stmt, wanted ir.Expr) bool {
	var in func(e ir.Expr) bool
	in = func(e ir.Expr) bool {
		operands := ir.Operands(e)
		_, selects := e.(*ir.Select)
		if call, ok := e.(*ir.Call); selects || ok && (call.Op == scalar.And || call.Op == scalar.Or) {
			operands = operands[:1]
		}
		return ir.Equal(e, wanted) || slices.ContainsFunc(operands, in)
	}
	return slices.ContainsFunc(block, func(s ir.Stmt) bool {
		branch, branches := s.(*ir.If)
		return slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return in(*e) }) ||
			branches && alwaysEvaluates(branch.Then, wanted) && alwaysEvaluates(branch.Else, wanted) ||
			startsBlocks(s) && alwaysEvaluates(s.(*ir.While).Body, wanted)
	})
}

func startsBlocks(s ir.Stmt) bool {
	loop, ok := s.(*ir.While)
	return ok && loop.Blocks
}

// loadEarly puts variables in place of the loop's loads of the bounds. It emits what sets them before the loop, and in each iteration.
func (f fiberBounds) loadEarly(before, each *ir.Block, loop *ir.For) {
	name, defs := strings.TrimSuffix(f.array.Name, "pos"), definitionsIn(loop.Body)
	bound := func(iteration ir.Expr) ir.Expr {
		return ir.Cast(&ir.Load{Array: f.array, At: ir.Replace(f.at, loop.Var, iteration)}, scalar.Index)
	}
	end, next := before.Declare(name+"end", bound(loop.Begin)), before.Declare(name+"next", bound(ir.Next(loop.Begin)))
	begin := each.Declare(name+"begin", end)
	each.Assign(end, next)
	each.Assign(next, bound(ir.Min(ir.Add(loop.Var, ir.Int(2)), loop.End)))
	known := func(e ir.Expr) ir.Expr {
		switch load := ir.BoundIn(e); {
		case load == nil || load.Array != f.array:
		case ir.Equal(defs.expanded(load.At), f.at):
			return begin
		case ir.Equal(defs.expanded(load.At), ir.Next(f.at)):
			return end
		}
		return nil
	}
	ir.Walk(loop.Body, func(s ir.Stmt) {
		for _, e := range ir.Exprs(s) {
			*e = ir.Transform(*e, known)
		}
	})
}

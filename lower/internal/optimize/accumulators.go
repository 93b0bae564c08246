package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// splitAccumulators gives a dense reduction one accumulator for each lane of a few
// vectors. A C compiler may not do that itself, since it reorders the terms.
func splitAccumulators(f *ir.Func, machine target.Machine) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || loop.Reduces == nil || len(loop.Body) == 0 || !onlyAccumulates(loop) {
			return []ir.Stmt{s}
		}
		acc, op, _ := accumulation(loop.Body[len(loop.Body)-1])
		lanes := machine.AccumulatorBytes() / acc.Elem.Size()
		var b ir.Block
		start := b.Declare(loop.Var.Name+"_block", loop.Begin)
		fits := ir.Apply(scalar.LessEqual, ir.Add(start, ir.Int(int64(lanes))), loop.End)
		b.If(fits, func() {
			partial := declareLanes(&b, acc, lanes)
			partial.Name += "_lanes"
			forLanes(&b, machine, lanes, func(lane *ir.Var) { b.Store(partial, lane, loop.Identity) })
			b.While(fits, func() {
				forLanes(&b, machine, lanes, func(lane *ir.Var) {
					body := ir.Clone(loop.Body, map[*ir.Var]ir.Expr{loop.Var: ir.Add(start, lane)})
					_, _, term := accumulation(body[len(body)-1])
					b.Emit(body[:len(body)-1]...)
					b.Store(partial, lane, ir.Apply(op, &ir.Load{Array: partial, At: lane}, term))
				})
				b.Assign(start, ir.Add(start, ir.Int(int64(lanes))))
			})
			for half := lanes / 2; half > 0; half /= 2 {
				forLanes(&b, machine, half, func(lane *ir.Var) {
					b.Store(partial, lane, ir.Apply(op, &ir.Load{Array: partial, At: lane}, &ir.Load{Array: partial, At: ir.Add(lane, ir.Int(int64(half)))}))
				})
			}
			b.Assign(acc, ir.Apply(op, acc, &ir.Load{Array: partial, At: ir.Int(0)}))
		})
		loop.Begin, loop.Reduces = start, nil
		b.Emit(loop)
		return b.Stmts
	})
}

// onlyAccumulates reports whether a loop's body is some declarations and then acc = op(acc, term).
func onlyAccumulates(loop *ir.For) bool {
	last := len(loop.Body) - 1
	acc, _, _ := accumulation(loop.Body[last])
	return acc == loop.Reduces && !slices.ContainsFunc(loop.Body[:last], func(s ir.Stmt) bool {
		_, declares := s.(*ir.Decl)
		return !declares
	})
}

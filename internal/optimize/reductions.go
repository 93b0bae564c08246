package optimize

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
)

// accumulatorBytes is enough vectors to hide the latency of an addition.
const accumulatorBytes = 64

// splitReductions gives a dense reduction one accumulator for each lane of a few
// vectors. A C compiler may not do that itself, since it reorders the terms.
func splitReductions(f *ir.Func) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || loop.Reduces == nil || !onlyAccumulates(loop) {
			return []ir.Stmt{s}
		}
		acc := loop.Reduces
		op, lanes := loop.Body[len(loop.Body)-1].(*ir.Assign).Value.(*ir.Call).Op, accumulatorBytes/acc.Elem.Size()
		var b ir.Block
		start := b.Declare(loop.Var.Name+"_block", loop.Begin)
		fits := ir.Apply(scalar.LessEqual, ir.Add(start, ir.Int(int64(lanes))), loop.End)
		b.If(fits, func() {
			partial := declareLanes(&b, acc, lanes)
			forLanes(&b, lanes, func(lane *ir.Var) { b.Store(partial, lane, loop.Identity) })
			b.While(fits, func() {
				forLanes(&b, lanes, func(lane *ir.Var) {
					body := ir.Clone(loop.Body, map[*ir.Var]ir.Expr{loop.Var: ir.Add(start, lane)})
					term := body[len(body)-1].(*ir.Assign).Value.(*ir.Call).Args[1]
					b.Emit(body[:len(body)-1]...)
					b.Store(partial, lane, ir.Apply(op, &ir.Load{Array: partial, At: lane}, term))
				})
				b.Assign(start, ir.Add(start, ir.Int(int64(lanes))))
			})
			for half := lanes / 2; half > 0; half /= 2 {
				forLanes(&b, half, func(lane *ir.Var) {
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
	for n, s := range loop.Body {
		switch s := s.(type) {
		case *ir.Decl:
		case *ir.Assign:
			call, ok := s.Value.(*ir.Call)
			return n == len(loop.Body)-1 && s.Var == loop.Reduces && ok && len(call.Args) == 2 && call.Args[0] == ir.Expr(s.Var)
		default:
			return false
		}
	}
	return false
}

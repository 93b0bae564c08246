package optimize

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// groupTerms has a sum over fibers of about one length take its terms four at a time. The last group reads on into the next
// fiber, and those terms are masked out. So fibers of five to eight entries all take the same two
// iterations, where the processor would have guessed the end of most of them wrong.
func groupTerms(f *ir.Func, machine target.Machine) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || loop.Limit == nil || loop.Reduces == nil || !mayReadOn(loop) {
			return []ir.Stmt{s}
		}
		acc, op, _ := accumulation(loop.Body[len(loop.Body)-1])
		if op != scalar.Add || acc.Elem.Kind() != scalar.Floating {
			return []ir.Stmt{s}
		}
		var b ir.Block
		const size = scalar.GroupSize
		fits := ir.And(loop.Even, ir.Apply(scalar.LessEqual, ir.Add(loop.End, ir.Int(size-1)), loop.Limit))
		loop.Grouped = true
		b.Emit(&ir.If{Cond: fits, Else: []ir.Stmt{loop}, Then: b.Nested(func() {
			r := reduction{loop, acc, op, b.Declare(loop.Var.Name+"_group", loop.Begin)}
			b.While(ir.Less(r.start, r.End), func() {
				b.Emit(r.prefetches(machine)...)
				args := []ir.Expr{ir.Cast(ir.Sub(r.End, r.start), acc.Elem)}
				for n := range size {
					args = append(args, r.term(&b, ir.Int(n)))
				}
				b.Assign(acc, ir.Add(acc, ir.Apply(scalar.SumOfFirst, args...)))
				b.Assign(r.start, ir.Add(r.start, ir.Int(size)))
			})
		})})
		return b.Stmts
	})
}

// mayReadOn reports whether a loop's terms are safe and cheap at any position of its level. They are
// safe if it takes a whole fiber, since that could have held any coordinate.
func mayReadOn(loop *ir.For) bool {
	const largest = 48
	cheap := ir.BoundIn(loop.Begin) != nil && ir.BoundIn(loop.End) != nil && len(loop.Body) > 0 && onlyAccumulates(loop) && ir.Size(loop.Body) <= largest
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		switch e := e.(type) {
		case *ir.Call:
			cheap = cheap && e.Op.Is(scalar.Cheap)
		case *ir.Seek:
			cheap = false
		}
	})
	return cheap
}

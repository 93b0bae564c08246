package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// unrollLoops repeats the bodies of the loops that a schedule asks it of.
func unrollLoops(f *ir.Func, _ target.Machine) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		switch loop := s.(type) {
		case *ir.For:
			if loop.Unroll > 0 {
				var b ir.Block
				unrollFor(&b, loop, loop.Unroll)
				return b.Stmts
			}
		case *ir.While:
			unrollWhile(loop, loop.Unroll)
			loop.Unroll = 0
		}
		return []ir.Stmt{s}
	})
}

func unrollFor(b *ir.Block, loop *ir.For, copies int64) {
	start := b.Declare(loop.Var.Name+"_block", loop.Begin)
	b.While(ir.Apply(scalar.LessEqual, ir.Add(start, ir.Int(copies)), loop.End), func() {
		for n := range copies {
			b.Emit(ir.Clone(loop.Body, map[*ir.Var]ir.Expr{loop.Var: ir.Add(start, ir.Int(n))})...)
		}
		b.Assign(start, ir.Add(start, ir.Int(copies)))
	})
	loop.Begin, loop.Hints = start, ir.Hints{}
	b.Emit(loop)
}

func unrollWhile(loop *ir.While, copies int64) {
	body := loop.Body
	for range copies - 1 {
		loop.Body = slices.Concat(loop.Body, []ir.Stmt{&ir.If{Cond: ir.Not(loop.Cond), Then: []ir.Stmt{&ir.Break{}}}}, ir.Clone(body, map[*ir.Var]ir.Expr{}))
	}
}

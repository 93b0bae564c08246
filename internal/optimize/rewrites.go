package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/schedule"
)

// applyRewrites makes the changes that a schedule asks of loops, which it finds by
// their Index. A loop whose shape does not allow a change is left as it is.
func applyRewrites(f *ir.Func, rewrites []schedule.Rewrite) {
	for _, r := range rewrites {
		f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
			var b ir.Block
			switch loop := s.(type) {
			case *ir.For:
				if loop.Index == r.Loop {
					rewriteFor(&b, loop, r)
				}
			case *ir.While:
				if loop.Index == r.Loop && r.Kind == schedule.Unroll {
					unrollWhile(loop, r.Size)
				}
			}
			if b.Stmts == nil {
				return []ir.Stmt{s}
			}
			return b.Stmts
		})
	}
}

func rewriteFor(b *ir.Block, loop *ir.For, r schedule.Rewrite) {
	switch r.Kind {
	case schedule.Fuse:
		fuse(b, loop, r)
	case schedule.Rename:
		loop.Index, loop.Var.Name = r.Outer, r.Outer
	case schedule.Unroll:
		unrollFor(b, loop, r.Size)
	case schedule.Split, schedule.Divide:
		begin, end := b.Let("begin", loop.Begin), b.Let("end", loop.End)
		length, size := ir.Sub(end, begin), ir.Int(r.Size)
		if r.Kind == schedule.Divide {
			size = b.Let("size", ir.Max(ir.Ceiling(length, size), ir.Int(1)))
		}
		b.For(r.Outer, ir.Int(0), ir.Ceiling(length, size), func(tile *ir.Var) {
			loop.Begin = b.Let(r.Inner+"_begin", ir.Add(begin, ir.Mul(tile, size)))
			loop.End, loop.Index, loop.Var.Name = b.Let(r.Inner+"_end", ir.Min(ir.Add(loop.Begin, size), end)), r.Inner, r.Inner
			b.Emit(loop)
		}).Index = r.Outer
	}
}

// fuse joins two loops, if the outer one only declares values before the inner one.
// The inner range must be the same each time, or start where the last one ended.
func fuse(b *ir.Block, outer *ir.For, r schedule.Rewrite) {
	last, declared := len(outer.Body)-1, map[*ir.Var]bool{}
	inner, ok := outer.Body[last].(*ir.For)
	for _, s := range outer.Body[:last] {
		decl, declares := s.(*ir.Decl)
		if ok = ok && declares; ok {
			declared[decl.Var] = true
		}
	}
	if !ok || inner.Index != r.Inner || reads(inner, declared) || assigns(inner.Body, declared) {
		return
	}
	at := func(e, value ir.Expr) ir.Expr {
		return ir.Substitute(e, func(v *ir.Var) ir.Expr {
			if v == outer.Var {
				return value
			}
			return v
		})
	}
	body := slices.Concat(outer.Body[:last], inner.Body)
	switch _, positions := inner.Begin.(*ir.Load); {
	case !reads(inner, map[*ir.Var]bool{outer.Var: true}):
		width := b.Let("width", ir.Max(ir.Sub(inner.End, inner.Begin), ir.Int(0)))
		b.For(r.Outer, ir.Int(0), ir.Mul(ir.Sub(outer.End, outer.Begin), width), func(f *ir.Var) {
			b.Emit(&ir.Decl{Var: outer.Var, Init: ir.Add(outer.Begin, ir.Apply(scalar.Quotient, f, width))},
				&ir.Decl{Var: inner.Var, Init: ir.Add(inner.Begin, ir.Apply(scalar.Remainder, f, width))})
			b.Emit(body...)
		}).Index = r.Outer
	case positions && ir.Equal(at(inner.Begin, ir.Next(outer.Var)), inner.End) && isAt(inner.Begin, outer.Var):
		b.If(ir.Less(outer.Begin, outer.End), func() {
			b.Emit(&ir.Decl{Var: outer.Var, Init: outer.Begin})
			advance := &ir.While{Cond: ir.Apply(scalar.GreaterEqual, inner.Var, inner.End), Body: []ir.Stmt{&ir.Assign{Var: outer.Var, Value: ir.Next(outer.Var)}}}
			inner.Var.Name = r.Outer
			b.Emit(&ir.For{Var: inner.Var, Begin: at(inner.Begin, outer.Begin), End: at(inner.Begin, outer.End),
				Body: slices.Insert(body, 0, ir.Stmt(advance)), Hints: ir.Hints{Index: r.Outer}})
		})
	}
}

// isAt reports whether e loads the element at v plus something else.
func isAt(e ir.Expr, v *ir.Var) bool {
	at := e.(*ir.Load).At
	_, right := split(at, scalar.Add)
	return at == ir.Expr(v) || right == ir.Expr(v)
}

func assigns(block []ir.Stmt, vars map[*ir.Var]bool) (found bool) {
	ir.Walk(block, func(s ir.Stmt) {
		if assign, ok := s.(*ir.Assign); ok && vars[assign.Var] {
			found = true
		}
	})
	return found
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

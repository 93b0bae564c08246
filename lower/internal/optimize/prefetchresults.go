package optimize

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/target"
)

// prefetchResults asks early for the lines that blocks are about to overwrite, where those follow on from
// each other. A line is read before it is written, and processors look less far ahead for stores than for loads.
func prefetchResults(f *ir.Func, machine target.Machine) {
	picked, read := pickedIn(f.Body), map[*ir.Var]bool{}
	ir.WalkExprs(f.Body, func(e ir.Expr) {
		if load, ok := e.(*ir.Load); ok {
			read[load.Array] = true
		}
	})
	ask := func(b *ir.Block, first *ir.Load, lanes int) {
		// A narrower block would ask for one line many times.
		if size := first.Array.Elem.Size(); 2*lanes*size >= machine.CacheLine && !read[first.Array] && !isPicked(first.At, picked) {
			b.Emit(&ir.Prefetch{Array: first.Array, At: ir.Add(first.At, ir.Int(machine.StreamBytesAhead()/size)), Count: ir.Int(lanes), Line: machine.CacheLine})
		}
	}
	copies := ir.NonTemporalCopies(f.Body)
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		var b ir.Block
		if lanes, store := storeOfLanes(s); store != nil {
			ask(&b, &ir.Load{Array: store.Array, At: ir.Replace(store.At, lanes.Var, ir.Int(0))}, int(lanes.End.(ir.Const).Int()))
		} else if decl, ok := s.(*ir.Decl); ok && copies[decl.Var].Loop != nil {
			c := copies[decl.Var]
			if ask(&b, c.To, decl.Var.Lanes); len(b.Stmts) > 0 {
				asks := b.Stmts
				b.Stmts = nil
				b.If(ir.Not(c.Loop.NonTemporal), func() { b.Emit(asks...) })
			}
		}
		return append(b.Stmts, s)
	})
}

// storeOfLanes returns a loop over lanes that only stores them side by side in memory, with that store; or nil.
func storeOfLanes(s ir.Stmt) (*ir.For, *ir.Store) {
	loop, ok := s.(*ir.For)
	if !ok || loop.Vectors == 0 || len(loop.Body) != 1 {
		return nil, nil
	}
	isFixed := func(e ir.Expr) bool { return !ir.Mentions(e, func(v *ir.Var) bool { return v == loop.Var }) }
	if store, ok := loop.Body[0].(*ir.Store); ok && store.Array.Lanes == 0 && ir.StepsWith(store.At, loop.Var, isFixed) {
		return loop, store
	}
	return nil, nil
}

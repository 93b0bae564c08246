package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// walkOnce has a loop over a fiber do the searches in that fiber as it goes. It stops at its
// last coordinate with no search for that, and it finds a diagonal by counting the
// coordinates before it. On short fibers, each search would cost a mispredicted branch or two.
func walkOnce(f *ir.Func, _ target.Machine) {
	defs := definitionsIn(f.Body)
	var visit func(block []ir.Stmt) []ir.Stmt
	visit = func(block []ir.Stmt) []ir.Stmt {
		for n := 0; n < len(block); n++ {
			for _, inner := range ir.Blocks(block[n]) {
				*inner = visit(*inner)
			}
			if loop, ok := block[n].(*ir.For); ok && loop.Limit != nil && !loop.Long && loop.Directives == (ir.Directives{}) && loopDepth(loop.Body) == 0 {
				walked := stopping(counting(slices.Clone(block[:n+1]), defs), loop, defs)
				block, n = slices.Concat(walked, block[n+1:]), len(walked)-1
			}
		}
		return block
	}
	f.Body = visit(f.Body)
}

// counting moves a search below the loop that ends a block, if both start at one position.
func counting(block []ir.Stmt, defs definitions) []ir.Stmt {
	loop := block[len(block)-1].(*ir.For)
	for n, s := range block {
		decl, search := searchIn(s)
		if search == nil || loop.End == ir.Expr(decl.Var) || search.Array != loop.Coordinates || !defs.equal(search.Begin, loop.Begin) || !defs.isFixed(decl.Var) {
			continue
		}
		if kept, moved, ok := sunk(block[n:]); ok {
			passed := ir.Less(ir.Cast(&ir.Load{Array: search.Array, At: loop.Var}, scalar.Index), search.Target)
			count := &ir.Var{Name: decl.Var.Name + "_from", Elem: scalar.Index}
			loop.Body = append(loop.Body, &ir.Assign{Var: count, Value: ir.Add(count, ir.Cast(passed, scalar.Index))})
			moved[0] = &ir.Decl{Var: decl.Var, Init: &ir.Seek{Array: search.Array, Begin: count, End: search.End, Target: search.Target}}
			return slices.Concat(block[:n], []ir.Stmt{&ir.Decl{Var: count, Init: search.Begin}}, kept, moved)
		}
	}
	return block
}

func searchIn(s ir.Stmt) (*ir.Decl, *ir.Seek) {
	if decl, ok := s.(*ir.Decl); ok {
		search, _ := decl.Init.(*ir.Seek)
		return decl, search
	}
	return nil, nil
}

// sunk parts a block into its first declaration with those that follow from it, and the rest. It reports whether those may come last.
func sunk(block []ir.Stmt) (kept, moved []ir.Stmt, ok bool) {
	following := map[*ir.Var]bool{}
	for n, s := range block {
		if decl, declares := s.(*ir.Decl); declares && (n == 0 || reads(s, following)) {
			following[decl.Var], moved = true, append(moved, s)
		} else {
			kept = append(kept, s)
		}
	}
	changed, ok := assigned(kept), !breaks(kept)
	ir.Walk(kept, func(s ir.Stmt) {
		ok = ok && !reads(s, following) && (ir.Target(s) == nil || !following[*ir.Target(s)])
	})
	return kept, moved, ok && !slices.ContainsFunc(moved, func(s ir.Stmt) bool { return reads(s, changed) })
}

// stopping has a loop test its coordinates, in place of the search for its end just before it.
func stopping(block []ir.Stmt, loop *ir.For, defs definitions) []ir.Stmt {
	at := slices.IndexFunc(block, func(s ir.Stmt) bool {
		decl, search := searchIn(s)
		return search != nil && loop.End == ir.Expr(decl.Var)
	})
	if at < 0 {
		return block
	}
	decl, search := searchIn(block[at])
	if defs.uses[decl.Var] != 1 || !defs.equal(search.Begin, loop.Begin) || ir.Mentions(search, func(v *ir.Var) bool { return !defs.isFixed(v) }) {
		return block
	}
	before := ir.And(ir.Less(loop.Var, search.End), ir.Less(ir.Cast(&ir.Load{Array: search.Array, At: loop.Var}, scalar.Index), search.Target))
	walk := &ir.While{Cond: before, Body: append(loop.Body, &ir.Assign{Var: loop.Var, Value: ir.Next(loop.Var)})}
	place := slices.Index(block, ir.Stmt(loop))
	return slices.Delete(slices.Replace(block, place, place+1, ir.Stmt(&ir.Decl{Var: loop.Var, Init: loop.Begin}), ir.Stmt(walk)), at, at+1)
}

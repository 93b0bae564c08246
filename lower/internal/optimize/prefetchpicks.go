package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/target"
)

// prefetchPicks asks early for the fibers that an outermost loop picks, as in A(p(i),j), or
// x(i) * A(i,j) with a sparse x. It
// repeats, for a later iteration, the part of the body that finds a fiber. Far ahead it
// asks for the fiber's bounds, and half as far, when those have come, for its entries.
func prefetchPicks(f *ir.Func, machine target.Machine) {
	for _, s := range f.Body {
		loop, ok := s.(*ir.For)
		if !ok || loop.Independent {
			continue
		}
		defined := definitionsIn(loop.Body)
		ahead := func(distance int, entries bool) []ir.Stmt {
			later := &ir.Var{Name: loop.Var.Name + "_ahead", Elem: loop.Var.Elem}
			r := runAhead{machine, defined, loop, entries, assigned(loop.Body), map[*ir.Var]bool{}}
			body := ir.Clone(r.slice(loop.Body), map[*ir.Var]ir.Expr{loop.Var: later})
			if len(body) == 0 {
				return nil
			}
			return slices.Insert(body, 0, ir.Stmt(&ir.Decl{Var: later, Init: ir.Min(ir.Add(loop.Var, ir.Int(distance)), ir.Sub(loop.End, ir.Int(1)))}))
		}
		loop.Body = slices.Concat(ahead(machine.FibersAhead(), false), ahead(machine.FibersAhead()/2, true), loop.Body)
	}
}

// runAhead cuts a loop's body down to what its prefetches need.
type runAhead struct {
	target.Machine
	definitions
	loop    *ir.For
	entries bool
	varying map[*ir.Var]bool // what another iteration may have changed
	loaded  map[*ir.Var]bool // the variables that come from memory
}

func (r runAhead) slice(block []ir.Stmt) (kept []ir.Stmt) {
	if len(block) == 0 {
		return nil
	}
	varies := func(e ir.Expr) bool { return ir.Mentions(e, func(v *ir.Var) bool { return r.varying[v] }) }
	switch s := block[0].(type) {
	case *ir.Decl:
		r.varying[s.Var] = r.varying[s.Var] || s.Init == nil || varies(s.Init)
		r.loaded[s.Var] = s.Init != nil && r.isLoaded(s.Init)
		rest, needed := r.slice(block[1:]), false
		ir.WalkExprs(rest, func(e ir.Expr) { needed = needed || e == ir.Expr(s.Var) })
		if needed {
			return append([]ir.Stmt{s}, rest...)
		}
		return rest
	case *ir.If:
		if then := r.slice(s.Then); r.isStoredValue(s.Cond) {
			kept = then
		} else if len(then) > 0 && !varies(s.Cond) {
			kept = []ir.Stmt{&ir.If{Cond: s.Cond, Then: then}}
		}
	case *ir.For:
		if begin := ir.BoundIn(s.Begin); begin != nil && s.Limit != nil && r.isLoaded(begin.At) && !varies(begin) {
			kept = r.prefetches(s, begin)
		}
	}
	return append(kept, r.slice(block[1:])...)
}

// isStoredValue reports whether a condition is just the value of the loop's entry, which is seldom false and guards no address.
func (r runAhead) isStoredValue(cond ir.Expr) bool {
	load, ok := r.expanded(cond).(*ir.Load)
	return ok && r.loop.Limit != nil && load.At == ir.Expr(r.loop.Var)
}

func (r runAhead) isLoaded(e ir.Expr) bool {
	return ir.Mentions(e, func(v *ir.Var) bool { return v.Array || r.loaded[v] })
}

func (r runAhead) prefetches(fiber *ir.For, begin *ir.Load) (prefetches []ir.Stmt) {
	// The second line holds the end of what starts in the first, and the fibers next to it, which a search tends to pick next.
	twoLines := func(array *ir.Var, at ir.Expr) ir.Stmt {
		return &ir.Prefetch{Array: array, At: at, Count: ir.Int(2 * r.CacheLine / array.Elem.Size()), Line: r.CacheLine}
	}
	if !r.entries {
		return []ir.Stmt{twoLines(begin.Array, begin.At)}
	}
	for _, array := range walkedBy(fiber) {
		prefetches = append(prefetches, twoLines(array, fiber.Begin))
	}
	return prefetches
}

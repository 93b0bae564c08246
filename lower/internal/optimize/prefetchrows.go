package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// prefetchRows asks early for the dense rows that a sparse loop gathers. The hardware cannot guess
// the rows, but their numbers lie a few coordinates ahead, even across the end of a fiber.
func prefetchRows(f *ir.Func, machine target.Machine) {
	var outset ir.Block
	local := declared(f.Body)
	ask := func(loop, lanes *ir.For) {
		prefetches, until := prefetchesIn(loop, lanes, machine)
		if len(prefetches) == 0 {
			return
		} else if !ir.Mentions(until, func(v *ir.Var) bool { return local[v] }) {
			until = outset.Declare(loop.Var.Name+"_asks_until", until)
		}
		// A loop that asks waits for memory anyway, and so can spare a jump.
		loop.Body = slices.Insert(loop.Body, 0, ir.Stmt(&ir.If{Cond: ir.Less(loop.Var, until), Then: prefetches, Aside: true}))
	}
	var visit func(block []ir.Stmt, lanes *ir.For)
	visit = func(block []ir.Stmt, lanes *ir.For) {
		for _, s := range block {
			inner := lanes
			if loop, ok := s.(*ir.For); ok && loop.Independent {
				inner = loop
			} else if ok && loop.Limit != nil {
				ask(loop, lanes)
			}
			for _, nested := range ir.Blocks(s) {
				visit(*nested, inner)
			}
		}
	}
	visit(f.Body, nil)
	f.Body = append(outset.Stmts, f.Body...)
}

// gathers is what a sparse loop's body does to find its elements.
type gathers struct {
	definitions
	loop  *ir.For
	local map[*ir.Var]bool    // declared in the body
	dense map[*ir.Var]*ir.For // the loops there that run over a fixed range
}

// prefetchesIn looks for loads whose place follows from the loop's coordinate, and from a column: the variable of lanes, or
// those of dense loops inside. They are to be asked for below a position, so that one comparison says both that it pays and that it is safe.
func prefetchesIn(loop *ir.For, lanes *ir.For, machine target.Machine) (prefetches []ir.Stmt, until ir.Expr) {
	g := gathers{definitionsIn(loop.Body), loop, declared(loop.Body), map[*ir.Var]*ir.For{}}
	ir.Walk(loop.Body, func(s ir.Stmt) {
		if inner, ok := s.(*ir.For); ok && inner.Limit == nil && !reads(inner, g.local) {
			g.dense[inner.Var] = inner
		}
	})
	ahead := ir.Int(machine.RowsAhead())
	var arrays []*ir.Var
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		load, ok := e.(*ir.Load)
		if !ok || slices.Contains(arrays, load.Array) || g.local[load.Array] {
			return
		}
		start, length := g.row(g.expanded(load.At))
		if start == nil {
			return
		}
		most, width := ir.Int(machine.RowPrefetchBytes()/load.Array.Elem.Size()), length
		if lanes != nil && ir.Mentions(start, func(v *ir.Var) bool { return v == lanes.Var }) {
			width = ir.Sub(lanes.End, lanes.Begin)
		} else if length == ir.Int(1) {
			return
		}
		count := ir.Min(length, most)
		if len(prefetches) == 0 {
			until = ir.Choose(missesRows(loop.Fiber, width, load.Array.Elem.Size(), machine), ir.Sub(loop.Limit, ahead), ir.Int(0))
		}
		prefetches = append(prefetches, &ir.Prefetch{Array: load.Array, At: ir.Replace(start, loop.Var, ir.Add(loop.Var, ahead)), Count: count, Line: machine.CacheLine})
		arrays = append(arrays, load.Array)
	})
	return prefetches, until
}

// missesRows is the condition that rows of so many elements would keep a loop waiting: they are too many for a core's
// own caches, and they lie scattered or, on some processors, fill a cache line.
func missesRows(fiber ir.Fiber, width ir.Expr, size int, machine target.Machine) ir.Expr {
	cached, unforeseen := ir.Int(machine.NearBytes()/size), fiber.Scattered
	if !machine.FollowsRows {
		unforeseen = ir.Or(unforeseen, ir.Apply(scalar.GreaterEqual, width, ir.Int(machine.CacheLine/size)))
	}
	return ir.And(unforeseen, ir.Apply(scalar.GreaterEqual, ir.Mul(ir.Min(fiber.Extent, cached), width), cached))
}

// row returns the first place that at takes in one iteration, and how many it takes; or nil if that is
// not a matter of the loop's coordinate and of what is known outside the loop.
func (g gathers) row(at ir.Expr) (start, length ir.Expr) {
	gathered, safe := false, true
	ir.Inspect(at, func(part ir.Expr) {
		switch part := part.(type) {
		case *ir.Load: // only the level's own coordinates are sure to exist further on
			gathered, safe = true, safe && part.At == ir.Expr(g.loop.Var) && part.Array == g.loop.Coordinates
		case *ir.Seek:
			safe = false
		case *ir.Var:
			safe = safe && (!g.local[part] || g.dense[part] != nil)
		case *ir.Call:
			safe = safe && (part.Op.Is(scalar.Cheap) || part.Op == scalar.Quotient)
		}
	})
	if !gathered || !safe {
		return nil, nil
	}
	length = ir.Int(1)
	start = ir.Substitute(at, func(v *ir.Var) ir.Expr {
		inner := g.dense[v]
		if inner == nil {
			return v
		}
		length = ir.Mul(length, ir.Sub(inner.End, inner.Begin))
		return inner.Begin
	})
	return start, length
}

package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// prefetchRows asks early for the dense rows that a sparse loop gathers. The
// hardware cannot guess them, but their numbers lie a few coordinates ahead, even
// across the end of a fiber.
func prefetchRows(f *ir.Func, machine target.Machine) {
	var visit func(block []ir.Stmt, lanes *ir.Var)
	visit = func(block []ir.Stmt, lanes *ir.Var) {
		for _, s := range block {
			inner := lanes
			if loop, ok := s.(*ir.For); ok && loop.Independent {
				inner = loop.Var
			} else if ok && loop.Limit != nil && len(loop.Body) > 0 {
				prefetchIn(loop, lanes, machine)
			}
			for _, nested := range ir.Blocks(s) {
				visit(*nested, inner)
			}
		}
	}
	visit(f.Body, nil)
}

// prefetchIn looks for loads of array[coordinate*width + column], where the column
// is the variable of lanes or of a loop inside.
func prefetchIn(loop *ir.For, lanes *ir.Var, machine target.Machine) {
	first, ok := loop.Body[0].(*ir.Decl)
	if !ok || !reads(first, map[*ir.Var]bool{loop.Var: true}) {
		return
	}
	dense := map[ir.Expr]bool{}
	ir.Walk(loop.Body, func(s ir.Stmt) {
		if inner, ok := s.(*ir.For); ok && inner.Limit == nil {
			dense[inner.Var] = true
		}
	})
	ahead := ir.Replace(first.Init, loop.Var, ir.Min(ir.Add(loop.Var, ir.Int(int64(machine.RowsAhead()))), ir.Sub(loop.Limit, ir.Int(1))))
	var prefetches []ir.Stmt
	var arrays []*ir.Var
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		load, ok := e.(*ir.Load)
		if !ok || slices.Contains(arrays, load.Array) {
			return
		}
		row, column := split(load.At, scalar.Add)
		coordinate, width := split(row, scalar.Multiply)
		switch {
		case coordinate != ir.Expr(first.Var):
			return
		case dense[column]:
			count := ir.Min(width, ir.Int(int64(machine.RowPrefetchBytes()/load.Array.Elem.Size())))
			prefetches = append(prefetches, &ir.Prefetch{Array: load.Array, At: ir.Mul(ahead, width), Count: count, Line: machine.CacheLine})
		case column == ir.Expr(lanes):
			prefetches = append(prefetches, &ir.Prefetch{Array: load.Array, At: ir.Add(ir.Mul(ahead, width), column), Count: ir.Int(1), Line: machine.CacheLine})
		}
		arrays = append(arrays, load.Array)
	})
	loop.Body = slices.Insert(loop.Body, 1, prefetches...)
}

// split returns the arguments of e if it applies op, and else nothing.
func split(e ir.Expr, op *scalar.Op) (left, right ir.Expr) {
	if call, ok := e.(*ir.Call); ok && call.Op == op {
		return call.Args[0], call.Args[1]
	}
	return nil, nil
}

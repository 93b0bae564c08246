package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// fuseLoops joins the loops that a schedule asks it of, from the outside in, and cuts the
// joined loop into its tiles. Loops whose shape does not allow that stay nested.
func fuseLoops(f *ir.Func, _ target.Machine) { f.Body = withFusions(f.Body) }

func withFusions(block []ir.Stmt) []ir.Stmt {
	var b ir.Block
	for _, s := range block {
		if loop, ok := s.(*ir.For); ok && fusesWithInner(loop) {
			fuse(&b, loop)
			continue
		}
		for _, inner := range ir.Blocks(s) {
			*inner = withFusions(*inner)
		}
		b.Emit(s)
	}
	return b.Stmts
}

// fusesWithInner reports whether a loop only declares values before a loop of its own
// fusion, whose range is the same each time or starts where the last one ended.
func fusesWithInner(outer *ir.For) bool {
	if outer.Fusion == nil || len(outer.Body) == 0 {
		return false
	}
	last, declared := len(outer.Body)-1, map[*ir.Var]bool{}
	for _, s := range outer.Body[:last] {
		decl, declares := s.(*ir.Decl)
		if !declares {
			return false
		}
		declared[decl.Var] = true
	}
	inner, ok := outer.Body[last].(*ir.For)
	if !ok || inner.Fusion != outer.Fusion || reads(inner, declared) || assigns(inner.Body, declared) {
		return false
	}
	bound := ir.BoundIn(inner.Begin)
	return !reads(inner, map[*ir.Var]bool{outer.Var: true}) ||
		bound != nil && ir.StepsWith(bound.At, outer.Var, func(e ir.Expr) bool { return isInvariant(e, outer) }) && ir.Equal(ir.Replace(inner.Begin, outer.Var, ir.Next(outer.Var)), inner.End)
}

// fuse emits one loop for two of which fusesWithInner holds.
func fuse(b *ir.Block, outer *ir.For) {
	last := len(outer.Body) - 1
	inner := outer.Body[last].(*ir.For)
	fused := &ir.For{Body: slices.Concat(outer.Body[:last], inner.Body)}
	fused.Fusion = outer.Fusion
	if !reads(inner, map[*ir.Var]bool{outer.Var: true}) {
		width := b.Let("width", ir.Max(ir.Sub(inner.End, inner.Begin), ir.Int(0)))
		fused.Var, fused.Begin, fused.End = &ir.Var{Elem: scalar.Index}, ir.Int(0), ir.Mul(ir.Sub(outer.End, outer.Begin), width)
		fused.Body = slices.Insert[[]ir.Stmt, ir.Stmt](fused.Body, 0,
			&ir.Decl{Var: outer.Var, Init: ir.Add(outer.Begin, ir.Apply(scalar.Quotient, fused.Var, width))},
			&ir.Decl{Var: inner.Var, Init: ir.Add(inner.Begin, ir.Apply(scalar.Remainder, fused.Var, width))})
		finishFusion(b, fused)
		return
	}
	b.If(ir.Less(outer.Begin, outer.End), func() {
		b.Emit(&ir.Decl{Var: outer.Var, Init: outer.Begin})
		advance := &ir.While{Cond: ir.Apply(scalar.GreaterEqual, inner.Var, inner.End), Body: []ir.Stmt{&ir.Assign{Var: outer.Var, Value: ir.Next(outer.Var)}}}
		fused.Var, fused.Body = inner.Var, slices.Insert(fused.Body, 0, ir.Stmt(advance))
		fused.Begin, fused.End = ir.Replace(inner.Begin, outer.Var, outer.Begin), ir.Replace(inner.Begin, outer.Var, outer.End)
		store := keepRow(b, outer, fused, advance)
		finishFusion(b, fused)
		b.Emit(store...)
	})
}

// keepRow keeps in a scalar the element that a fused loop adds to, if that changes only when the loop
// advances to another row. It returns the store that must follow the loop.
func keepRow(b *ir.Block, outer, fused *ir.For, advance *ir.While) []ir.Stmt {
	last := len(fused.Body) - 1
	store, ok := fused.Body[last].(*ir.Store)
	if !ok || uses(fused.Body, store.Array) != 2 {
		return nil
	}
	element, local := &ir.Load{Array: store.Array, At: definitionsIn(outer.Body[:len(outer.Body)-1]).expanded(store.At)}, declared(outer.Body)
	sum, ok := store.Value.(*ir.Call)
	if !ok || len(sum.Args) != 2 || !ir.Equal(sum.Args[0], &ir.Load{Array: store.Array, At: store.At}) || !readsOnlyAt(element.At, outer.Var) ||
		ir.Mentions(element.At, func(v *ir.Var) bool { return local[v] }) {
		return nil
	}
	row := b.Declare("row", element)
	fused.Body[last] = &ir.Assign{Var: row, Value: ir.Apply(sum.Op, row, sum.Args[1])}
	advance.Body = slices.Concat([]ir.Stmt{&ir.Store{Array: store.Array, At: element.At, Value: row}}, advance.Body, []ir.Stmt{&ir.Assign{Var: row, Value: element}})
	return []ir.Stmt{&ir.Store{Array: store.Array, At: element.At, Value: row}}
}

// readsOnlyAt reports whether each load in e is of a coordinate at the position v, and so safe for a row with no entries.
func readsOnlyAt(e ir.Expr, v *ir.Var) bool {
	safe := true
	ir.Inspect(e, func(part ir.Expr) {
		if load, ok := part.(*ir.Load); ok {
			safe = safe && load.At == ir.Expr(v)
		}
	})
	return safe
}

// finishFusion emits a fused loop, with any further part that can join it, inside its tiles.
func finishFusion(b *ir.Block, loop *ir.For) {
	fusion := loop.Fusion
	if loop.Var.Name = fusion.Name; fusesWithInner(loop) {
		fuse(b, loop)
		return
	}
	loop.Directives, loop.Body = ir.Directives{Unroll: fusion.Unroll}, withFusions(loop.Body)
	var tiled func(tiles []ir.Tile)
	tiled = func(tiles []ir.Tile) {
		if len(tiles) == 0 {
			b.Emit(loop)
			return
		}
		b.StripMine(tiles[0], fusion.Name, b.Let("begin", loop.Begin), b.Let("end", loop.End), 0, func(begin, end ir.Expr) {
			loop.Begin, loop.End = begin, end
			tiled(tiles[1:])
		})
	}
	tiled(fusion.Tiles)
}

func assigns(block []ir.Stmt, vars map[*ir.Var]bool) (found bool) {
	ir.Walk(block, func(s ir.Stmt) {
		if assign, ok := s.(*ir.Assign); ok && vars[assign.Var] {
			found = true
		}
	})
	return found
}

package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/nest"
)

// A chunk or a tile only narrows the range of a variable, so every form of loop works inside one.

// loopRange is the part of a variable's range that the enclosing loops leave.
type loopRange struct {
	span
	// If a tile counts an iterator's positions, these are the ones left.
	counted    *nest.Iterator
	begin, end ir.Expr
}

func (e *emitter) rangeOf(v *tree.Var) loopRange {
	if r, ok := e.ranges[v]; ok {
		return r
	}
	return loopRange{span: span{lo: ir.Int(0), hi: e.extentOf(v), full: true, cond: ir.True}}
}

// narrowToChunk makes the outermost loop cover just the range that one call does. A serial
// nest has one call for the whole range, so its fibers need no search for their ends.
func (e *emitter) narrowToChunk() {
	if v := e.nest.Outer; v != nil && e.nest.Split != plan.Serial {
		lo, hi := e.chunk(v.Name)
		e.narrowToShare(v, lo, hi)
	}
}

// narrowToShare keeps a loop within the range that one thread is given.
func (e *emitter) narrowToShare(v *tree.Var, lo, hi ir.Expr) {
	e.ranges[v], e.shared = loopRange{span: span{lo: lo, hi: hi, cond: ir.True}}, e.shared|tree.Set(v)
}

// tiled emits build inside tiles, for loops that follow the accesses in n.
func (e *emitter) tiled(tiles []nest.Tile, n *tree.Node, build func()) {
	if len(tiles) == 0 {
		build()
		return
	}
	tile, r := tiles[0], e.rangeOf(tiles[0].Var)
	lo, hi, least := r.lo, r.hi, int64(0)
	counted := leader(e.cursorsFor(tile.Var, n), tile.Positions)
	if counted != nil {
		counted.narrow(&e.Block, r)
		lo, hi, least = counted.begin, counted.end, 1 // other operands may have entries where it has none
	}
	lo, hi = e.Let(tile.Name+"_begin", lo), e.Let(tile.Name+"_end", hi)
	e.StripMine(tile.Tile, tile.Var.Name, lo, hi, least, func(begin, end ir.Expr) {
		e.scoped(func() {
			inner := loopRange{span: span{lo: begin, hi: end, cond: ir.True}}
			if counted != nil {
				inner.counted, inner.begin, inner.end = counted.iterator, begin, end
				inner.lo = e.Let(tile.Var.Name+"_lo", ir.Choose(ir.Apply(scalar.Greater, begin, lo), counted.valueAt(begin), r.lo))
				inner.hi = e.Let(tile.Var.Name+"_hi", ir.Choose(ir.Less(end, hi), counted.valueAt(end), r.hi))
			}
			e.ranges[tile.Var] = inner
			e.tiled(tiles[1:], n, build)
		})
	})
}

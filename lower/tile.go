package lower

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/schedule"
	"github.com/taco-go/taco/internal/tree"
)

// This file emits the loops that a schedule's split and divide add. A tile only
// narrows the range of a variable, so every form of loop works inside one.

// confinement is the part of a variable's range that the enclosing loops leave.
type confinement struct {
	span
	tiles int // how many of the variable's tiles are open
	// If the last of those counts a cursor's positions, these are the ones left.
	cursor     string
	begin, end ir.Expr
}

func (e *emitter) rangeOf(v *tree.Var) confinement {
	if r, ok := e.ranges[v]; ok {
		return r
	}
	return confinement{span: span{lo: ir.Int(0), hi: e.extentOf(v), full: true, cond: ir.True}}
}

// nextTile returns the variable whose next tile opens just before the loop over v:
// v itself, or in a perfect nest a later one that the schedule moves out.
func (e *emitter) nextTile(v *tree.Var, n *tree.Node) (chosen *tree.Var) {
	candidates := []*tree.Var{v}
	if at := slices.Index(e.nest.loops, v); e.nest.flat && n == e.nest.body && at >= 0 {
		candidates = e.nest.loops[at:]
	}
	var first *schedule.Loop
	for _, w := range candidates {
		tiles := e.Schedule.Tiles(w)[e.ranges[w].tiles:]
		due := slices.ContainsFunc(tiles, func(tile *schedule.Loop) bool { return w == v || e.Schedule.Encloses(tile, v) })
		if due && (first == nil || e.Schedule.Outside(tiles[0], first)) {
			chosen, first = w, tiles[0]
		}
	}
	return chosen
}

// tiled emits build inside the tiles that open before the loop over v.
func (e *emitter) tiled(v *tree.Var, n *tree.Node, build func()) {
	w := e.nextTile(v, n)
	if w == nil {
		build()
		return
	}
	r := e.rangeOf(w)
	tile, lo, hi := e.Schedule.Tiles(w)[r.tiles], r.lo, r.hi
	leader := e.leader(e.cursorsFor(w, n), tile.Positions)
	if leader != nil {
		e.narrow(leader, r)
		lo, hi = leader.begin, leader.end
	}
	lo, hi = e.Let(tile.Name+"_begin", lo), e.Let(tile.Name+"_end", hi)
	size := ir.Int(tile.Size)
	if tile.Divides {
		size = e.Let(tile.Name+"_size", ir.Max(ir.Ceiling(ir.Sub(hi, lo), size), ir.Int(1)))
	}
	count := ir.Ceiling(ir.Sub(hi, lo), size)
	if leader != nil {
		count = ir.Max(count, ir.Int(1)) // other operands may have entries where it has none
	}
	e.For(tile.Name, ir.Int(0), count, func(number *ir.Var) {
		e.scoped(func() {
			begin := e.Let(w.Name+"_from", ir.Add(lo, ir.Mul(number, size)))
			end := e.Let(w.Name+"_to", ir.Min(ir.Add(begin, size), hi))
			inner := confinement{span: span{lo: begin, hi: end, cond: ir.True}, tiles: r.tiles + 1}
			if leader != nil {
				inner.cursor, inner.begin, inner.end = leader.key, begin, end
				inner.lo = e.Let(w.Name+"_lo", ir.Choose(ir.Apply(scalar.Greater, begin, lo), leader.valueAt(begin), r.lo))
				inner.hi = e.Let(w.Name+"_hi", ir.Choose(ir.Less(end, hi), leader.valueAt(end), r.hi))
			}
			e.ranges[w] = inner
			e.tiled(v, n, build)
		})
	}).Index = tile.Name
}

// leader returns the cursor of the named tensor, if it has a position for each value.
func (e *emitter) leader(cursors []*cursor, tensor string) *cursor {
	at := slices.IndexFunc(cursors, func(c *cursor) bool { return c.tensor == tensor && !c.repeats && !c.isStrided() })
	if at < 0 || tensor == "" {
		return nil
	}
	return cursors[at]
}

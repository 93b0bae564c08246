package lower

import (
	"fmt"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/tree"
)

// This file puts the written places of a workspace in order without sorting them. A
// bitmap of three levels records them, and draining it visits each once.

// The bitmap's shape: each bit of a level stands for a word of the level below.
const (
	wordShift    = 6
	bitmapLevels = 3
)

func word(bits int64) ir.Expr { return ir.Const{Value: scalar.OfInt(scalar.Uint64, bits)} }

// above returns the number of the bit that stands for a place, so many levels up.
func above(at ir.Expr, levels int) ir.Expr {
	return ir.Apply(scalar.RightShift, at, ir.Int(int64(wordShift*levels)))
}

// eachBit emits visit for the number of each bit that is set in a word, from the lowest up.
func (e *emitter) eachBit(bits *ir.Var, visit func(bit ir.Expr)) {
	e.While(ir.Apply(scalar.NotEqual, bits, word(0)), func() {
		visit(ir.Cast(ir.Apply(scalar.LowestBit, bits), scalar.Index))
		e.Assign(bits, ir.Apply(scalar.BitwiseAnd, bits, ir.Sub(bits, word(1))))
	})
}

func (e *emitter) bitmap(n *tree.Node, level int) *ir.Var {
	return e.scratch(n, fmt.Sprint("row_bits", level+1), uint(wordShift*(level+1)), scalar.Zero(scalar.Uint64))
}

func (e *emitter) scatterWithBitmap(n *tree.Node) {
	e.scatter(n, nil, func(at ir.Expr) {
		for level := range bitmapLevels {
			bits, bit := e.bitmap(n, level), ir.Cast(ir.Apply(scalar.BitwiseAnd, above(at, level), ir.Int(1<<wordShift-1)), scalar.Uint64)
			e.Store(bits, above(at, level+1), ir.Apply(scalar.BitwiseOr, &ir.Load{Array: bits, At: above(at, level+1)}, ir.Apply(scalar.LeftShift, word(1), bit)))
		}
	})
}

// drain emits visit for each written place in order, and leaves the workspace clean.
func (e *emitter) drain(n *tree.Node, visit func(at ir.Expr)) {
	v := n.Vars[len(n.Vars)-1]
	var descend func(level int, at ir.Expr)
	descend = func(level int, at ir.Expr) {
		if level < 0 {
			if visit(at); e.needsValues() {
				e.Store(e.sums(n), at, ir.Const{Value: identityOf(n)})
			}
			return
		}
		bits := e.Declare(fmt.Sprint("bits", level+1), &ir.Load{Array: e.bitmap(n, level), At: at})
		e.Store(e.bitmap(n, level), at, word(0))
		e.eachBit(bits, func(bit ir.Expr) {
			descend(level-1, e.Declare([]string{v.Name, "word", "block"}[level], ir.Add(ir.Mul(at, ir.Int(1<<wordShift)), bit)))
		})
	}
	e.For("region", ir.Int(0), ir.Next(above(e.extentOf(v), bitmapLevels)), func(at *ir.Var) { descend(bitmapLevels-1, at) })
}

// list drains a workspace into a list, which a cursor can step through beside others.
func (e *emitter) list(n *tree.Node) {
	r, v := e.rows[n], n.Vars[len(n.Vars)-1]
	r.count = e.Declare("row_size", ir.Int(0))
	r.crd = e.scratch(n, "row_crd", 0, scalar.Zero(storage.CoordinateType(e.Extents[v.ID].Bound())))
	r.values = e.scratch(n, "row_vals", 0, scalar.Zero(n.Type))
	e.drain(n, func(at ir.Expr) {
		if e.Store(r.crd, r.count, at); e.needsValues() {
			e.Store(r.values, r.count, &ir.Load{Array: e.sums(n), At: at})
		}
		e.Assign(r.count, ir.Next(r.count))
	})
}

// followsRowAlone reports whether a loop visits all of one workspace's places, and
// steps through nothing else. It then needs no list.
func (e *emitter) followsRowAlone(l loop) bool {
	if _, confined := e.ranges[l.v]; confined || e.Schedule.Shapes(l.v) {
		return false
	}
	c := e.chart(l.v, l.node, l.support)
	return len(c.cursors) == 1 && len(c.spans) == 0 && c.space.equal(only(region{cursor: c.cursors[0]}))
}

// drainThrough runs a loop's body at each place of a workspace.
func (e *emitter) drainThrough(l loop, n *tree.Node) {
	r := e.rows[n]
	r.listed, r.values, e.skips = false, e.sums(n), true
	e.drain(n, func(at ir.Expr) { e.iterate(l, course{}, at, nil, nil) })
}

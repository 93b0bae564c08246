package emit

import (
	"fmt"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// This file puts the written coordinates of a workspace in order without sorting them.
// A bitmap of three levels records them, and draining it visits each once.

// The bitmap's shape: each bit of a level stands for a word of the level below.
const (
	wordShift    = 6
	bitmapLevels = 3
)

func word(bits int64) ir.Expr { return ir.Const{Value: scalar.OfInt(scalar.Uint64, bits)} }

// above returns the number of the bit that stands for a coordinate, so many levels up.
func above(at ir.Expr, levels int) ir.Expr {
	return ir.Apply(scalar.RightShift, at, ir.Int(wordShift*levels))
}

// bitFor returns a word with just the bit that stands for a coordinate in a level.
func bitFor(at ir.Expr, level int) ir.Expr {
	return ir.Apply(scalar.LeftShift, word(1), ir.Cast(ir.Apply(scalar.BitwiseAnd, above(at, level), ir.Int(1<<wordShift-1)), scalar.Uint64))
}

// eachBit emits visit for the number of each bit that is set in a word, from the lowest up.
func eachBit(b *ir.Block, bits *ir.Var, visit func(bit ir.Expr)) {
	b.While(ir.Apply(scalar.NotEqual, bits, word(0)), func() {
		visit(ir.Cast(ir.Apply(scalar.LowestBit, bits), scalar.Index))
		b.Assign(bits, ir.Apply(scalar.BitwiseAnd, bits, ir.Sub(bits, word(1))))
	})
}

func (w workspace) bitmap(level int) *ir.Var {
	return w.own(fmt.Sprint("row_bits", level+1),
		plan.Workspace{Shift: uint(wordShift * (level + 1)), Type: scalar.Uint64, Initial: scalar.Zero(scalar.Uint64)})
}

func (w workspace) scatterWithBitmap(lookups []*tree.Node) {
	r := w.row()
	if w.Node.Op == scalar.Or && (w.nest.Drops || w.nest.Method == plan.InPlace) { // the bit of a true term says all
		w.scatter(nil, func(at ir.Expr) { w.provided(w.value(w.Term()), func() { w.mark(at, lookups) }) })
		return
	}
	r.sums = w.cleanArray("row_sums", w.identity())
	w.scatter(nil, func(at ir.Expr) {
		w.accumulate(r.sums, at)
		w.mark(at, lookups)
	})
}

// mark sets a coordinate's bit. Only a word's first bit is passed up, since most terms
// share their upper words, and each would wait there for the store before it.
// That one also asks for the lookups, which in a crowded row are near each other anyway.
func (w workspace) mark(at ir.Expr, lookups []*tree.Node) {
	current := func(level int) ir.Expr { return &ir.Load{Array: w.bitmap(level), At: above(at, level+1)} }
	set := func(level int, bits ir.Expr) {
		w.Store(w.bitmap(level), above(at, level+1), ir.Apply(scalar.BitwiseOr, bits, bitFor(at, level)))
	}
	before := w.Declare("before", current(0))
	set(0, before)
	w.If(ir.Eq(before, word(0)), func() {
		for level := 1; level < bitmapLevels; level++ {
			set(level, current(level))
		}
		for _, n := range lookups {
			w.locate(n)
			w.Emit(&ir.Prefetch{Array: w.vals(w.Tensor(n.Tensor)), At: w.progressOf(n).At, Count: ir.Int(1), Line: w.Target.CacheLine})
		}
	})
}

// strike takes a coordinate out of the row, if it is there. The levels above may then lead to an empty word.
func (w workspace) strike(at ir.Expr) {
	bits := &ir.Load{Array: w.bitmap(0), At: above(at, 1)}
	w.Store(bits.Array, bits.At, ir.Apply(scalar.BitwiseAnd, bits, ir.Apply(scalar.Invert, bitFor(at, 0))))
	w.reset(at)
}

// drainBitmap emits visit for each written coordinate in order, and leaves the workspace clean.
func (w workspace) drainBitmap(visit func(at ir.Expr)) {
	v := w.Node.Row()
	var descend func(level int, at ir.Expr)
	descend = func(level int, at ir.Expr) {
		if level < 0 {
			visit(at)
			w.reset(at)
			return
		}
		bits := w.Declare(fmt.Sprint("bits", level+1), &ir.Load{Array: w.bitmap(level), At: at})
		w.Store(w.bitmap(level), at, word(0))
		eachBit(&w.Block, bits, func(bit ir.Expr) {
			descend(level-1, w.Declare([]string{v.Name, "word", "block"}[level], ir.Add(ir.Mul(at, ir.Int(1<<wordShift)), bit)))
		})
	}
	w.For("region", ir.Int(0), ir.Next(above(w.extentOf(v), bitmapLevels)), func(at *ir.Var) { descend(bitmapLevels-1, at) })
}

// listBitmap drains the workspace into a list.
func (w workspace) listBitmap() {
	r := w.row()
	r.count = w.Declare("row_size", ir.Int(0))
	r.crd = w.array("row_crd", w.coordinateType(w.Node.Row()))
	if r.sums != nil {
		r.values = w.array("row_vals", w.Node.Type)
	}
	w.drainBitmap(func(at ir.Expr) {
		if w.Store(r.crd, r.count, at); w.needsValues() && r.sums != nil {
			w.Store(r.values, r.count, &ir.Load{Array: r.sums, At: at})
		}
		w.Assign(r.count, ir.Next(r.count))
	})
}

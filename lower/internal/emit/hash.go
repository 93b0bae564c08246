package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/nest"
)

// This file keeps a row in a hash table, for when its extent is too long for an array.
//
// The table is open-addressed, with linear probing. Its arrays have room for any row
// (nest.KeyBound), but each row uses only as much of them as its terms call for, so that
// the table stays in the cache. A slot's key is its coordinate plus one, or 0 if it is
// vacant, so new memory is an empty table and is not touched until a row needs it.

const (
	// slotsPerTerm keeps a table so empty that a probe seldom goes past its first slot,
	// which would be a mispredicted branch.
	slotsPerTerm = 4
	// slotsPerKey is the room for each key that a row could have. It holds a power
	// of two that is at least half as much.
	slotsPerKey = 3
	// multiplier is 2^64 over the golden ratio, whose multiples spread most evenly.
	multiplier = 0x9e3779b97f4a7c15 - 1<<64
)

// table is a hashed row. Its sums are the row's, by slot.
type table struct {
	keys     *ir.Var
	occupied *ir.Var // the slots in use, in the order in which they were taken
	count    *ir.Var // of those
	size     *ir.Var // a power of two
	shift    *ir.Var // leaves as many of a hash's top bits as number a slot
}

func (w workspace) isHashed() bool { return w.nest.Hashed.Has(w.Node.Row()) }

func (w workspace) keyLevels() []plan.Arg {
	return nest.BoundKeys(w.Node, w.Sparsity(w.Term()).Support, w.Tensor).Levels
}

// keyedArray returns an array with so many elements for each key that a row could have,
// and for one more. Its content does not matter between rows.
func (w workspace) keyedArray(name string, perKey int64, elem scalar.Type) *ir.Var {
	return w.own(name, plan.Workspace{Keys: w.keyLevels(), PerKey: perKey, Type: elem})
}

// newTable returns an empty table that is large enough for the row, and never full.
func (w workspace) newTable() *table {
	key, levels, most := w.coordinateType(w.Node.Row()), w.keyLevels(), ir.Int(1)
	for _, l := range levels {
		most = ir.Add(arrays{signature: w.signature, tensor: l.Tensor, level: l.Level}.size(), most)
	}
	terms := w.countTerms("row_terms")
	wanted := w.Declare("least_slots", ir.Min(ir.Mul(ir.Int(slotsPerTerm), terms), ir.Apply(scalar.RightShift, ir.Mul(ir.Int(slotsPerKey), most), ir.Int(1))))
	t := &table{
		keys:     w.own("row_keys", plan.Workspace{Keys: levels, PerKey: slotsPerKey, Type: key, Initial: scalar.Zero(key)}),
		occupied: w.keyedArray("row_slots", 1, scalar.Index),
		count:    w.Declare("row_size", ir.Int(0)),
		size:     w.Declare("slots", ir.Int(2)),
		shift:    w.Declare("hash_shift", ir.Int(63)),
	}
	w.While(ir.Less(t.size, wanted), func() {
		w.Assign(t.size, ir.Mul(t.size, ir.Int(2)))
		w.Assign(t.shift, ir.Sub(t.shift, ir.Int(1)))
	})
	return t
}

// hash mixes a key into the top bits of a word. One multiplication would leave some
// strides, such as Fibonacci numbers, whose multiples all fall in a few slots.
func hash(b *ir.Block, key ir.Expr) ir.Expr {
	mixed := b.Declare("mixed", ir.Mul(ir.Cast(key, scalar.Uint64), word(multiplier)))
	return ir.Mul(ir.Apply(scalar.BitwiseXor, mixed, ir.Apply(scalar.RightShift, mixed, word(32))), word(multiplier))
}

// probe returns the slot that has a key or is the place for it, and whether that is vacant.
func (t *table) probe(b *ir.Block, key ir.Expr) (slot, vacant *ir.Var) {
	slot = b.Declare("slot", ir.Cast(ir.Apply(scalar.RightShift, hash(b, key), ir.Cast(t.shift, scalar.Uint64)), scalar.Index))
	held := ir.Cast(&ir.Load{Array: t.keys, At: slot}, scalar.Index)
	// No processor can predict whether a key is new, so one test covers both ways to stop.
	// Neither number is negative, so the lesser is 0 if either is.
	b.While(ir.Apply(scalar.NotEqual, ir.Min(held, ir.Apply(scalar.BitwiseXor, held, key)), ir.Int(0)), func() {
		b.Assign(slot, ir.Apply(scalar.BitwiseAnd, ir.Next(slot), ir.Sub(t.size, ir.Int(1))))
	})
	return slot, b.Declare("vacant", ir.Eq(held, ir.Int(0)))
}

func (w workspace) scatterIntoTable() {
	r, t := w.row(), w.newTable()
	r.table, r.sums = t, w.keyedArray("row_sums", slotsPerKey, w.Node.Type)
	w.scatter(nil, func(at ir.Expr) {
		key := w.Declare("key", ir.Next(at))
		slot, vacant := t.probe(&w.Block, key)
		w.Store(t.keys, slot, key)
		w.Store(t.occupied, t.count, slot)
		w.Assign(t.count, ir.Add(t.count, ir.Cast(vacant, scalar.Index)))
		if w.needsValues() {
			sum := selecting(vacant, ir.Const{Value: w.identity()}, &ir.Load{Array: r.sums, At: slot}, true)
			w.Store(r.sums, slot, ir.Apply(w.Node.Op, sum, w.value(w.Term())))
		}
	})
}

// drainTable emits visit for each coordinate in the order in which they first came, with
// its place in that order and its slot. It leaves the table empty.
func (w workspace) drainTable(visit func(p, at, slot ir.Expr)) {
	t := w.row().table
	w.For("row_p", ir.Int(0), t.count, func(p *ir.Var) {
		slot := w.Declare("slot", &ir.Load{Array: t.occupied, At: p})
		at := w.Declare(w.Node.Row().Name, ir.Sub(ir.Cast(&ir.Load{Array: t.keys, At: slot}, scalar.Index), ir.Int(1)))
		w.Store(t.keys, slot, ir.Int(0))
		visit(p, at, slot)
	})
}

// listTable drains the table into a list, and sorts that.
func (w workspace) listTable() {
	r := w.row()
	r.count, r.crd = r.table.count, w.keyedArray("row_crd", 2, w.coordinateType(w.Node.Row()))
	r.values = w.keyedArray("row_vals", 2, w.Node.Type)
	// A run starts no later than its first entry, so the starts overwrite only slots that have been read.
	s := newSorter(&w.Block, r.crd, r.count, r.table.occupied)
	if w.needsValues() {
		s.values = r.values
	}
	w.drainTable(func(p, at, slot ir.Expr) { s.add(p, at, &ir.Load{Array: r.sums, At: slot}) })
	s.sort()
}

// needsOrder reports whether a loop must take its values in ascending order. Appending does, and
// an operator along an index: reductions commute, a count is a sum, and the other sinks take entries as they come.
func (e *emitter) needsOrder(l *nest.Loop) bool {
	return e.nest.RunsAlong(l) || e.nest.Method == plan.Append && (e.mode.index || e.mode.values) && slices.Contains(e.nest.Loops, l)
}

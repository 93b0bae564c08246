package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/nest"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file fills workspaces at just the coordinates where a loop will look them up.

// mask is those coordinates, both as a list and as a flag for each coordinate of the row.
type mask struct {
	list
	wanted *ir.Var
}

// fillMasked fills the workspaces that the requested loop looks up.
func (e *emitter) fillMasked(r request, workspaces []workspace) {
	first := workspaces[0]
	m := &mask{list{new(nest.Iterator), first.array("mask_crd", e.coordinateType(r.Var)), e.Declare("mask_size", ir.Int(0))},
		first.cleanArray("row_wanted", scalar.OfBool(false))}
	marks := func(w workspace) *ir.Var { return w.array("row_marks", scalar.Bool) }
	for _, w := range workspaces {
		w.row().sums = w.array("row_sums", w.Node.Type)
	}
	// Only the operands' entries count, since a mask's value may depend on a row.
	e.iterateOver(request{Loop: r.Loop, node: r.node, support: r.support.Keeping(sparsity.Fact.IsEntry), indexOnly: true, body: func() {
		at := e.coordinates[r.Var]
		e.Store(m.wanted, at, ir.True)
		e.Store(m.crd, m.count, at)
		e.Assign(m.count, ir.Next(m.count))
		for _, w := range workspaces {
			e.Store(marks(w), at, ir.False)
			w.reset(at)
		}
	}})
	e.If(ir.Apply(scalar.Greater, m.count, ir.Int(0)), func() {
		for _, w := range workspaces {
			w.scatterMasked(m, marks(w))
		}
	})
	e.For("mask_p", ir.Int(0), m.count, func(p *ir.Var) { e.Store(m.wanted, level.Sorted{Array: m.crd}.At(p), ir.False) })
	for _, w := range workspaces {
		w.row().marks, w.row().values = marks(w), w.row().sums
	}
}

// scatterMasked reduces the terms into their sums, and marks those. The sums outside the
// mask hold anything. Reducing into them is cheaper than a test, but a user's operator
// might not end on such a value.
func (w workspace) scatterMasked(m *mask, marks *ir.Var) {
	sums := w.row().sums
	w.scatter(m, func(at ir.Expr) {
		safe := ir.True
		if w.Node.Op.Definition != nil {
			safe = &ir.Load{Array: m.wanted, At: at}
		}
		w.provided(safe, func() { w.accumulate(sums, at) })
		w.Store(marks, at, ir.True)
	})
}

// intersectOrScatter emits a loop under a mask that chooses for each fiber. It scatters
// one that is not far longer than the mask, by calling scatter. It intersects any other
// with the mask, so that a hub does not cost its whole length for each of its neighbours.
func (l *loop) intersectOrScatter(scatter func()) {
	driver, masked := l.mask.cursor("mask_"), *l
	masked.mask, masked.cursors = nil, []*cursor{driver}
	for _, c := range l.cursors {
		masked.cursors = append(masked.cursors, new(*c))
	}
	long := ir.Apply(scalar.Greater, l.most(), ir.Add(ir.Mul(ir.Int(nest.SearchedBeyond), l.mask.count), ir.Int(nest.SearchedSlack)))
	l.Emit(&ir.If{Cond: long, Then: l.Nested(func() {
		driver.narrow(&l.Block, l.loopRange)
		masked.drive(driver)
	}), Else: l.Nested(scatter)})
}

// filter emits visit for each position of a long fiber whose value is wanted, in no
// particular order, and plain for a short fiber. A branch for each entry would be
// mispredicted, so a first pass over a block of them notes the wanted ones in the
// bits of a word. It touches only a byte for each, and stores nothing.
func (m *mask) filter(b *ir.Block, c *cursor, visit func(p *ir.Var), plain func()) {
	b.Emit(&ir.If{Cond: ir.Less(ir.Sub(c.end, c.begin), ir.Int(nest.ShortestFiltered)), Then: b.Nested(plain), Else: b.Nested(func() {
		begin := b.Declare(c.name("block"), c.begin)
		b.While(ir.Less(begin, c.end), func() {
			end, hits := b.Declare(c.name("block_end"), ir.Min(ir.Add(begin, ir.Int(1<<wordShift)), c.end)), b.Declare("hits", word(0))
			b.For(c.name("p"), begin, end, func(p *ir.Var) {
				b.Assign(hits, ir.Add(ir.Mul(hits, word(2)), ir.Cast(&ir.Load{Array: m.wanted, At: c.valueAt(p)}, scalar.Uint64)))
			})
			eachBit(b, hits, func(bit ir.Expr) { visit(b.Declare(c.name("p"), ir.Sub(ir.Sub(end, ir.Int(1)), bit))) })
			b.Assign(begin, end)
		})
	})})
}

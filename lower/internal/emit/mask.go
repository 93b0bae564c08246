package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file fills workspaces at just the coordinates where a loop will look them up.

// mask is those coordinates.
type mask struct {
	wanted *ir.Var // a flag for each coordinate of the row
}

// fillMasked fills the workspaces that the requested loop looks up.
func (e *emitter) fillMasked(r request, workspaces []workspace) {
	m := &mask{wanted: workspaces[0].array("row_wanted", scalar.OfBool(false))}
	marks := func(w workspace) *ir.Var { return w.array("row_marks", scalar.OfBool(false)) }
	// Only the operands' entries count, since a mask's value may depend on a row.
	eachLookUp := func(visit func(at ir.Expr)) {
		e.loop(request{Loop: r.Loop, node: r.node, support: r.support.Keeping(sparsity.Fact.IsEntry), indexOnly: true,
			body: func() { visit(e.coordinates[r.Var]) }})
	}
	eachLookUp(func(at ir.Expr) {
		e.Store(m.wanted, at, ir.True)
		for _, w := range workspaces {
			e.Store(marks(w), at, ir.False)
			w.reset(at)
		}
	})
	for _, w := range workspaces {
		w.scatter(m, func(at ir.Expr) { e.Store(marks(w), at, ir.True) })
	}
	eachLookUp(func(at ir.Expr) { e.Store(m.wanted, at, ir.False) })
	for _, w := range workspaces {
		w.row().marks, w.row().values = marks(w), w.sums()
	}
}

// shortestFiltered is the length of fiber below which two passes cost more than they save.
const shortestFiltered = 16

// filter emits visit for each position of a long fiber whose value is wanted, in no
// particular order, and plain for a short fiber. A branch for each entry would be
// mispredicted, so a first pass over a block of them notes the wanted ones in the
// bits of a word. It touches only a byte for each, and stores nothing.
func (m *mask) filter(b *ir.Block, c *cursor, visit func(p *ir.Var), plain func()) {
	b.Emit(&ir.If{Cond: ir.Less(ir.Sub(c.end, c.begin), ir.Int(shortestFiltered)), Then: b.Nested(plain), Else: b.Nested(func() {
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

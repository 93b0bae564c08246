package lower

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
)

// This file spares a loop the values that nothing will read. A branch for each would
// be mispredicted, so a first pass over a block of entries notes the wanted ones in
// the bits of a word. It touches only a byte for each, and stores nothing.

// shortestSifted is the length of fiber below which two passes cost more than they save.
const shortestSifted = 16

// sift emits visit for each position of a long fiber whose value is wanted, in no
// particular order, and plain for a short fiber.
func (e *emitter) sift(wanted *ir.Var, c *cursor, visit func(p *ir.Var), plain func()) {
	e.Emit(&ir.If{Cond: ir.Less(ir.Sub(c.end, c.begin), ir.Int(shortestSifted)), Then: e.Nested(plain), Else: e.Nested(func() {
		begin := e.Declare(c.name("block"), c.begin)
		e.While(ir.Less(begin, c.end), func() {
			end, hits := e.Declare(c.name("block_end"), ir.Min(ir.Add(begin, ir.Int(1<<wordShift)), c.end)), e.Declare("hits", word(0))
			e.For(c.name("p"), begin, end, func(p *ir.Var) {
				e.Assign(hits, ir.Add(ir.Mul(hits, word(2)), ir.Cast(&ir.Load{Array: wanted, At: c.valueAt(p)}, scalar.Uint64)))
			})
			e.eachBit(hits, func(bit ir.Expr) { visit(e.Declare(c.name("p"), ir.Sub(ir.Sub(end, ir.Int(1)), bit))) })
			e.Assign(begin, end)
		})
	})})
}

package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// precedes is a < b in the order in which NaN is greater than every number.
func precedes(a, b ir.Expr) ir.Expr {
	if !a.Type().IsInexact() {
		return ir.Less(a, b)
	}
	return unlessNaN(a, ir.Not(ir.Apply(scalar.GreaterEqual, a, b)))
}

// unlessNaN is a condition that also needs x to be a number. It has no branch.
func unlessNaN(x, cond ir.Expr) ir.Expr {
	if constant, known := x.(ir.Const); !x.Type().IsInexact() || known && !constant.IsNaN() {
		return cond
	}
	return ir.Apply(scalar.BitwiseAnd, cond, ir.Eq(x, x))
}

// heap emits the code of a binary heap of values, with the least at its root.
type heap struct {
	*ir.Block
	values *ir.Var
	size   ir.Expr
}

func (h heap) at(p ir.Expr) ir.Expr { return &ir.Load{Array: h.values, At: p} }

// build makes a heap of values that lie in any order.
func (h heap) build() {
	parent := h.Declare("parent", ir.Apply(scalar.RightShift, h.size, ir.Int(1)))
	h.While(ir.Less(ir.Int(0), parent), func() {
		h.Assign(parent, ir.Sub(parent, ir.Int(1)))
		h.replace(parent, h.at(parent))
	})
}

// replace puts a value in place of the one at p, and sifts it down.
func (h heap) replace(p, value ir.Expr) {
	firstChild := func(parent ir.Expr) ir.Expr { return ir.Next(ir.Mul(ir.Int(2), parent)) }
	sifted, hole := h.Declare("sifted", value), h.Declare("hole", p)
	child := h.Declare("child", firstChild(hole))
	h.While(ir.Less(child, h.size), func() {
		sibling := h.Declare("sibling", ir.Min(ir.Next(child), ir.Sub(h.size, ir.Int(1))))
		h.Assign(child, ir.Add(child, ir.Cast(precedes(h.at(sibling), h.at(child)), scalar.Index)))
		h.Emit(&ir.If{Cond: precedes(h.at(child), sifted), Then: h.Nested(func() {
			h.Store(h.values, hole, h.at(child))
			h.Assign(hole, child)
			h.Assign(child, firstChild(hole))
		}), Else: h.Nested(func() { h.Assign(child, h.size) })})
	})
	h.Store(h.values, hole, sifted)
}

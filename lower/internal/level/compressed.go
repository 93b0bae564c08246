package level

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// compressed keeps each fiber's coordinates in Crd, from Pos[parent] up to Pos[parent+1].
type compressed struct{ repeats bool }

func (c compressed) Properties() Properties { return Properties{Counted: true, Repeats: c.repeats} }

func (compressed) Bounds(a Arrays, parent Position) (begin, end ir.Expr) {
	bound := func(at ir.Expr) ir.Expr { return ir.Cast(&ir.Load{Array: a.Pos(), At: at}, scalar.Index) }
	return bound(parent.At), bound(ir.Next(parent.At))
}

func (compressed) Coordinates(a Arrays) Coordinates { return Sorted{a.Crd()} }

func (c compressed) Locate(b *ir.Block, a Arrays, parent Position, coordinate ir.Expr, _ func() ir.Expr) Position {
	return search(b, c, a, parent, coordinate)
}

func (compressed) Slot(_ Arrays, _, count, _ ir.Expr) ir.Expr { return count }

func (compressed) AppendCoordinate(b *ir.Block, a Arrays, position, coordinate ir.Expr) {
	b.Store(a.Crd(), position, coordinate)
}

func (compressed) AppendBound(b *ir.Block, a Arrays, parent, begin ir.Expr) {
	b.Store(a.Pos(), parent, begin)
}

package level

import "github.com/taco-go/taco/internal/ir"

// dense stores nothing. Each parent has a node for every coordinate, side by side.
type dense struct{}

func (dense) Properties() Properties { return Properties{Full: true} }

func (d dense) Locate(b *ir.Block, a Arrays, parent Position, coordinate ir.Expr, inside func() ir.Expr) Position {
	found := Position{At: d.Slot(a, parent.At, nil, coordinate), Present: parent.Present}
	if inside := inside(); inside != ir.True {
		found.Present = b.Let(a.Name("has"), ir.And(parent.Present, inside))
		found.At = b.Let(a.Name("p"), ir.Choose(found.Present, found.At, ir.Int(0))) // which cannot overflow
	}
	return found
}

func (dense) Slot(a Arrays, parent, _, coordinate ir.Expr) ir.Expr {
	return ir.Add(ir.Mul(parent, a.Extent()), coordinate)
}

func (dense) AppendCoordinate(*ir.Block, Arrays, ir.Expr, ir.Expr) {}

func (dense) AppendBound(*ir.Block, Arrays, ir.Expr, ir.Expr) {}

package level

import "github.com/taco-go/taco/internal/ir"

// singleton keeps one coordinate in Crd for each position of its parent. The parent has
// repeats, and a fiber is what lies under one of its runs.
type singleton struct{ repeats bool }

func (s singleton) Properties() Properties { return Properties{Repeats: s.repeats} }

func (singleton) Bounds(_ Arrays, parent Position) (begin, end ir.Expr) { return parent.At, parent.End }

func (singleton) Coordinates(a Arrays) Coordinates { return Sorted{a.Crd()} }

func (s singleton) Locate(b *ir.Block, a Arrays, parent Position, coordinate ir.Expr, _ func() ir.Expr) Position {
	return search(b, s, a, parent, coordinate)
}

func (singleton) Slot(_ Arrays, parent, _, _ ir.Expr) ir.Expr { return parent }

func (singleton) AppendCoordinate(b *ir.Block, a Arrays, position, coordinate ir.Expr) {
	b.Store(a.Crd(), position, coordinate)
}

func (singleton) AppendBound(*ir.Block, Arrays, ir.Expr, ir.Expr) {}

package level

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// Sorted is coordinates that lie in an array as they are, ascending within each fiber.
type Sorted struct{ Array *ir.Var }

// At returns the coordinate at a position.
func (s Sorted) At(position ir.Expr) ir.Expr {
	return ir.Cast(&ir.Load{Array: s.Array, At: position}, scalar.Index)
}

// Seek gallops from begin.
func (s Sorted) Seek(begin, end, coordinate ir.Expr) ir.Expr {
	return &ir.Seek{Array: s.Array, Begin: begin, End: end, Target: coordinate}
}

// search locates a node of a stepped level that no loop steps to, such as a diagonal's.
func search(b *ir.Block, l Stepped, a Arrays, parent Position, coordinate ir.Expr) Position {
	coordinates := l.Coordinates(a)
	begin, end := Fiber(l, a, parent)
	end = b.Let(a.Name("end"), end)
	at := b.Declare(a.Name("p"), coordinates.Seek(begin, end, coordinate))
	found := Position{At: at, Present: b.Declare(a.Name("has"), ir.And(ir.Less(at, end), ir.Eq(coordinates.At(at), coordinate)))}
	if l.Properties().Repeats {
		found.End = b.Declare(a.Name("run"), ir.Choose(found.Present, coordinates.Seek(at, end, ir.Next(coordinate)), at))
	}
	return found
}

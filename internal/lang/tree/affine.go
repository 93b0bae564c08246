package tree

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Affine returns n as an index, if it is a sum of multiples of variables and a size. It is
// none if a variable cancels out, since n must still mention that for it to be summed.
func Affine(n *Node) (Index, bool) {
	var form affine
	ok := form.add(n, 1) && !slices.Contains(form.coefficients, 0)
	return form.index(), ok
}

// Node returns the index as an expression.
func (x Index) Node() *Node {
	if x.Pick != nil {
		return x.Pick
	}
	sum := Int(0)
	for _, term := range x.Terms {
		part := CoordinateOf(term.Var)
		if term.Stride != nil {
			part = Call(scalar.Multiply, typedSize(term.Stride), part)
		}
		if term.Negative {
			sum = Minus(sum, part)
		} else {
			sum = Plus(sum, part)
		}
	}
	if x.Offset != nil {
		sum = Plus(sum, typedSize(x.Offset))
	}
	return sum
}

// typedSize gives a size its type, which typing leaves out inside an index.
func typedSize(size *Node) *Node {
	typed := *size.Map(typedSize)
	typed.Type = scalar.Int64
	return &typed
}

// Simplified applies an operator to two integers, and folds what literals decide.
func Simplified(op *scalar.Op, a, b *Node) *Node {
	switch {
	case op == scalar.Add && a.isInt(0), op == scalar.Multiply && a.isInt(1):
		return b
	case (op == scalar.Add || op == scalar.Subtract) && b.isInt(0), (op == scalar.Multiply || op == scalar.FloorDivide) && b.isInt(1):
		return a
	case op == scalar.Subtract && a.isInt(0):
		return folded(Call(scalar.Negative, b))
	case op == scalar.Add && b.Kind == Literal && b.Value.Int() == -1:
		return Simplified(scalar.Subtract, a, Int(1))
	case op == scalar.Subtract && b.Kind == Literal && b.Value.Int() == -1:
		return Simplified(scalar.Add, a, Int(1))
	}
	return folded(Call(op, a, b))
}

// Plus returns the sum of two integers, simplified.
func Plus(a, b *Node) *Node { return Simplified(scalar.Add, a, b) }

// Minus returns their difference.
func Minus(a, b *Node) *Node { return Simplified(scalar.Subtract, a, b) }

func (n *Node) isInt(value int64) bool { return n.Kind == Literal && n.Value == scalar.Of(value) }

// FoldedSize returns a size as a literal if it needs no extent.
func (n *Node) FoldedSize() *Node {
	if n.Any(func(part *Node) bool { return part.Kind == Extent }) {
		return n
	}
	value, _ := Shapes(nil).Size(n)
	return Int(value)
}

// Unless returns a size, or nil if it is the literal usual.
func Unless(usual int64, size *Node) *Node {
	if size == nil || size.isInt(usual) {
		return nil
	}
	return size
}

// affine is a sum of multiples of variables, and a size.
type affine struct {
	vars         []*Var
	coefficients []int64
	offset       *Node
}

// add adds n times scale, and reports whether n is affine.
func (a *affine) add(n *Node, scale int64) bool {
	switch {
	case n.IsSize():
		if scale != 1 {
			n = Call(scalar.Multiply, Int(scale), n)
		}
		if a.offset != nil {
			n = Call(scalar.Add, a.offset, n)
		}
		a.offset = n.FoldedSize()
		return true
	case n.Kind == Coordinate:
		if !slices.Contains(a.vars, n.Vars[0]) {
			a.vars, a.coefficients = append(a.vars, n.Vars[0]), append(a.coefficients, 0)
		}
		a.coefficients[slices.Index(a.vars, n.Vars[0])] += scale
		return true
	case n.Kind != Apply:
		return false
	case n.Op == scalar.Negative:
		return a.add(n.Args[0], -scale)
	case n.Op == scalar.Add:
		return a.add(n.Args[0], scale) && a.add(n.Args[1], scale)
	case n.Op == scalar.Subtract:
		return a.add(n.Args[0], scale) && a.add(n.Args[1], -scale)
	}
	for position := 0; n.Op == scalar.Multiply && position < 2; position++ {
		if factor := n.Args[position]; factor.IsSize() && factor.FoldedSize().Kind == Literal {
			return a.add(n.Args[1-position], scale*factor.FoldedSize().Value.Int())
		}
	}
	return false
}

func (a *affine) index() Index {
	index := Index{Offset: Unless(0, a.offset)}
	for n, coefficient := range a.coefficients {
		stride := Unless(1, Int(max(coefficient, -coefficient, 1)))
		index.Terms = append(index.Terms, Term{Var: a.vars[n], Stride: stride, Negative: coefficient < 0})
	}
	return index
}

package userop

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// infix holds the built-in for each of C's operators. Where C leaves a result
// undefined, as for overflow or a zero divisor, the built-in defines it.
var infix = map[string]*scalar.Op{
	"+": scalar.Add, "-": scalar.Subtract, "*": scalar.Multiply, "/": scalar.Quotient, "%": scalar.Remainder,
	"&": scalar.BitwiseAnd, "|": scalar.BitwiseOr, "^": scalar.BitwiseXor, "<<": scalar.LeftShift, ">>": scalar.RightShift,
	"<": scalar.Less, "<=": scalar.LessEqual, ">": scalar.Greater, ">=": scalar.GreaterEqual, "==": scalar.Equal, "!=": scalar.NotEqual,
}

// arithmetic applies an infix operator with C's conversions. It returns nil if the
// operator needs integers and is given a float.
func arithmetic(symbol string, left, right ir.Expr) ir.Expr {
	op, common := infix[symbol], usual(left.Type(), right.Type())
	switch {
	case common.IsInexact() && op == scalar.Quotient:
		op = scalar.Divide
	case common.IsInexact() && (op == scalar.Remainder || !op.Defined(scalar.Floating)):
		return nil
	case op == scalar.LeftShift, op == scalar.RightShift:
		if common = promoted(left.Type()); right.Type().Size() > common.Size() {
			// Cut to the left side's width, a huge count would look small.
			right = ir.Min(ir.Cast(right, scalar.Uint64), constant(scalar.Of[uint64](64)))
		}
	}
	left, right = ir.Cast(left, common), ir.Cast(right, common)
	if op.Result(common) == scalar.Bool && common.IsInteger() {
		if verdict, ok := foregone(op, left, right); ok {
			return constant(verdict)
		}
	}
	return ir.Apply(op, left, right)
}

// negated makes -1.5 a constant, as it is to a reader.
func negated(e ir.Expr) ir.Expr {
	if c, ok := e.(ir.Const); ok {
		return constant(scalar.Negative.Eval(c.Value))
	}
	return ir.Apply(scalar.Negative, e)
}

// foregone decides a comparison of integers that no value can sway, such as u >= 0,
// about which the C compiler would warn.
func foregone(op *scalar.Op, left, right ir.Expr) (scalar.Value, bool) {
	if ir.Equal(left, right) {
		return op.Eval(scalar.Zero(left.Type()), scalar.Zero(left.Type())), true
	}
	leftLeast, leftGreatest := bounds(left)
	rightLeast, rightGreatest := bounds(right)
	lowest, highest := op.Eval(leftLeast, rightGreatest), op.Eval(leftGreatest, rightLeast)
	if op == scalar.Equal || op == scalar.NotEqual {
		return lowest, scalar.Less.Eval(leftGreatest, rightLeast).Bool() || scalar.Less.Eval(rightGreatest, leftLeast).Bool()
	}
	return lowest, lowest == highest
}

// bounds returns the least and the greatest value of an integer, as far as its casts tell.
func bounds(e ir.Expr) (least, greatest scalar.Value) {
	switch e := e.(type) {
	case ir.Const:
		return e.Value, e.Value
	case *ir.Call:
		if e.Op.IsCast() && !e.Args[0].Type().IsInexact() {
			if least, greatest = bounds(e.Args[0]); least.Fits(e.Type()) && greatest.Fits(e.Type()) {
				return least.Convert(e.Type()), greatest.Convert(e.Type())
			}
		}
	}
	return scalar.Least(e.Type()), scalar.Greatest(e.Type())
}

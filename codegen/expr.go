package codegen

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// C's precedences.
const (
	lowest  = 0
	ternary = 1
	prefix  = 12
	primary = 13
)

var precedences = map[string]int{
	"||": 2, "&&": 3, "|": 4, "^": 5, "&": 6, "==": 7, "!=": 7, "<": 8, "<=": 8, ">": 8, ">=": 8,
	"<<": 9, ">>": 9, "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
}

// expr prints e where an operator of the given precedence needs no brackets.
func (p *printer) expr(e ir.Expr, context int) string {
	text, precedence := p.bare(e)
	if precedence < context {
		return "(" + text + ")"
	}
	return text
}

// converted prints e where C converts it anyway, as in an assignment or an argument.
func (p *printer) converted(e ir.Expr) string { return p.expr(asReal(uncast(e)), lowest) }

// asReal returns a complex constant as a real one, if C converts that to the same bits.
func asReal(e ir.Expr) ir.Expr {
	if c, ok := e.(ir.Const); ok && c.Convert(c.Type().Real()).Convert(c.Type()) == c.Value {
		return ir.Const{Value: c.Convert(c.Type().Real())}
	}
	return e
}

// uncast strips a cast between integers that C would make by itself.
func uncast(e ir.Expr) ir.Expr {
	if call, ok := e.(*ir.Call); ok && call.Op.IsCast() && (call.Type() == scalar.Index || call.Args[0].Type() == scalar.Index) &&
		call.Type().IsInteger() && !call.Args[0].Type().IsInexact() {
		return call.Args[0]
	}
	return e
}

func (p *printer) bare(e ir.Expr) (string, int) {
	if p.vector.varies(e) && !p.vector.isOneStep(e) {
		return p.gathered(e), primary
	}
	switch e := e.(type) {
	case *ir.Var:
		return p.names[e], primary
	case *ir.Load:
		v := p.vector
		p.vector = vectorLoop{} // a place is a scalar
		element := p.names[e.Array] + "[" + p.converted(e.At) + "]"
		if p.vector = v; v.varies(e) {
			return "*(" + v.typeName + " *)&" + element, prefix
		}
		return element, primary
	case *ir.Seek:
		return p.call(p.seeker(e.Array.Elem), e.Array, e.Begin, e.End, e.Target), primary
	case *ir.Select:
		if e.Eager && e.Type().Size() <= 8 { // a wider value has no mask
			return p.call(p.picker(e.Type()), e.Cond, e.Then, e.Else), primary
		}
		then, otherwise := e.Then, e.Else
		if hasOwnWidth(then) {
			otherwise = asReal(otherwise)
		}
		if isWide(e.Else) && widens(then) {
			then = uncast(then)
		}
		return p.expr(e.Cond, ternary+1) + " ? " + p.expr(then, ternary+1) + " : " + p.expr(otherwise, ternary), ternary
	case *ir.Call:
		return p.application(e)
	}
	text := p.constant(e.(ir.Const).Value)
	if text[0] == '-' {
		return text, prefix
	}
	return text, primary
}

func (p *printer) call(name string, args ...ir.Expr) string {
	texts := make([]string, len(args))
	for n, arg := range args {
		texts[n] = p.converted(arg)
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}

func (p *printer) application(e *ir.Call) (string, int) {
	if definition, ok := e.Op.Definition.(ir.Definition); ok {
		return p.call(p.functions[definition.Func()], e.Args...), primary
	}
	t := e.Args[0].Type()
	if e.Op.IsCast() && e.Type() != scalar.Bool || e.Type().Kind() == scalar.Complex {
		p.typeName(e.Type())
	}
	if operator := wrappingOperator(e); operator != "" {
		return p.binary(operator, e.Args[0], e.Args[1])
	}
	switch spelling := e.Op.Spell(t); {
	case e.Op.IsCast() && t.C() == e.Type().C(), spelling.Body == "return a;", e.Op == scalar.RightShift && e.Args[1] == ir.Int(0):
		return p.bare(e.Args[0])
	case e.Op == scalar.LeftShift && t == scalar.Uint64 && below(uncast(e.Args[1]), 64):
		shifted := p.operand("<<", e.Args[0], precedences["<<"])
		if c, ok := e.Args[0].(ir.Const); ok {
			shifted = "UINT64_C(" + c.String() + ")"
		} else if !hasOwnWidth(e.Args[0]) {
			shifted = "(uint64_t)" + p.expr(e.Args[0], prefix)
		}
		return shifted + " << " + p.operand("<<", uncast(e.Args[1]), prefix), precedences["<<"]
	case e.Op.IsCast() && e.Type() == scalar.Bool:
		return p.binary("!=", e.Args[0], ir.Const{Value: scalar.Zero(t)})
	case spelling.Body != "":
		return p.call(p.builtin(e.Op, t, spelling.Body), e.Args...), primary
	case spelling.Function != "":
		p.headers["math.h"] = true
		return p.call(spelling.Function, e.Args...), primary
	case len(e.Args) == 2:
		return p.binary(spelling.Operator, e.Args[0], e.Args[1])
	default:
		operand := p.expr(e.Args[0], prefix)
		if spelling.Operator == "-" && operand[0] == '-' {
			operand = "(" + operand + ")"
		}
		return spelling.Operator + operand, prefix
	}
}

var wrapping = map[*scalar.Op]string{scalar.Add: "+", scalar.Subtract: "-", scalar.Multiply: "*"}

// wrappingOperator returns C's own operator for unsigned arithmetic that is too
// wide to be promoted to int, and so wraps as it should. For any other it returns "".
func wrappingOperator(e *ir.Call) string {
	if t := e.Type(); t.Kind() != scalar.Unsigned || t.Size() < 4 || !slices.ContainsFunc(e.Args, hasOwnWidth) {
		return ""
	}
	return wrapping[e.Op]
}

// hasOwnWidth reports whether C gives e the width of its type. A constant may be narrower.
func hasOwnWidth(e ir.Expr) bool {
	switch e := e.(type) {
	case ir.Const:
		return false
	case *ir.Select:
		return hasOwnWidth(e.Then) || hasOwnWidth(e.Else)
	case *ir.Call:
		return e.Op.Definition != nil || e.Op.IsCast() || slices.ContainsFunc(e.Args, hasOwnWidth)
	}
	return true
}

// below reports whether an integer is plainly at least 0 and less than limit.
func below(e ir.Expr, limit uint64) bool {
	if mask, ok := e.(*ir.Call); ok && mask.Op == scalar.BitwiseAnd {
		e = mask.Args[1]
	}
	c, ok := e.(ir.Const)
	return ok && c.Uint() < limit
}

// sumOfVariables returns the two terms of a sum of positions, if both are variables.
func sumOfVariables(e ir.Expr) (a, b *ir.Var) {
	if sum, ok := e.(*ir.Call); ok && sum.Op == scalar.Add && sum.Type() == scalar.Index {
		a, _ = sum.Args[0].(*ir.Var)
		b, _ = sum.Args[1].(*ir.Var)
	}
	return a, b
}

func (p *printer) binary(operator string, left, right ir.Expr) (string, int) {
	precedence := precedences[operator]
	if a, b := sumOfVariables(right); operator == "+" && a != nil && b != nil {
		left, right = &ir.Call{Op: scalar.Add, Args: []ir.Expr{left, a}}, b
	}
	if compares(precedence) {
		right = asReal(right)
	}
	// One side of 64 bits widens the other.
	if left.Type() == scalar.Index && widens(left) && (isWide(right) && precedence != precedences["<<"] || compares(precedence)) {
		left = uncast(left)
	}
	if right.Type() == scalar.Index && widens(right) && (isWide(left) || compares(precedence)) {
		right = uncast(right)
	}
	return p.operand(operator, left, precedence) + " " + operator + " " + p.operand(operator, right, precedence+1), precedence
}

// widens reports whether e is a cast that C makes by itself beside an int64_t. Beside
// a uint64_t it would convert the other side instead.
func widens(e ir.Expr) bool { return uncast(e).Type() != scalar.Uint64 }

// isWide reports whether e is plainly an int64_t in C.
func isWide(e ir.Expr) bool {
	switch e := e.(type) {
	case *ir.Var, *ir.Load, *ir.Seek:
		return e.Type() == scalar.Index
	case *ir.Call:
		return wrapping[e.Op] != "" && slices.ContainsFunc(e.Args, isWide)
	}
	return false
}

func compares(precedence int) bool {
	return precedence == precedences["<"] || precedence == precedences["=="]
}

// operand adds the brackets that C needs, and those without which compilers warn.
func (p *printer) operand(operator string, e ir.Expr, context int) string {
	text, inner := p.bare(e)
	outer := precedences[operator]
	bitwise := precedences["|"] <= outer && outer <= precedences["&"] || outer == precedences["<<"]
	switch {
	case inner < context,
		operator == "||" && inner == precedences["&&"],
		bitwise && inner < prefix && inner != outer,
		compares(outer) && compares(inner),
		(bitwise || compares(outer)) && text[0] == '!':
		return "(" + text + ")"
	}
	return text
}

func (p *printer) constant(v scalar.Value) string {
	switch t := v.Type; {
	case t == scalar.Bool:
		p.typeName(t)
		return v.String()
	case t.Kind() == scalar.Complex:
		return p.complexMaker(t) + "(" + p.constant(v.Convert(t.Real())) + ", " + p.constant(scalar.OfFloat(t.Real(), imag(v.Complex()))) + ")"
	case t.Kind() == scalar.Floating:
		return p.float(v.Float(), t)
	case t.Kind() == scalar.Unsigned && t.Size() >= 4:
		return v.String() + "u"
	case v.Int() == math.MinInt64:
		return "INT64_MIN"
	}
	return v.String()
}

func (p *printer) float(x float64, t scalar.Type) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		p.headers["math.h"] = true
		return map[string]string{"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}[scalar.Of(x).String()]
	}
	text := strconv.FormatFloat(x, 'g', -1, 8*t.Size())
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	if t == scalar.Float32 {
		text += "f"
	}
	return text
}

package userop

import (
	"maps"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// expression emits the side effects of n, and returns its value as they leave it.
func (t *translator) expression(n cc.ExpressionNode) ir.Expr {
	switch n := n.(type) {
	case *cc.PrimaryExpression:
		return t.primary(n)
	case *cc.PostfixExpression:
		return t.postfix(n)
	case *cc.UnaryExpression:
		return t.unary(n)
	case *cc.CastExpression:
		return t.cast(n)
	case *cc.ConditionalExpression:
		return t.conditional(n)
	case *cc.ConstantExpression:
		return t.expression(n.ConditionalExpression)
	case *cc.AssignmentExpression:
		return t.assignment(n.UnaryExpression, n.Token, strings.TrimSuffix(n.Token.SrcStr(), "="), t.expression(n.AssignmentExpression))
	case *cc.ExpressionList:
		for ; n.ExpressionList != nil; n = n.ExpressionList {
			t.discard(n.AssignmentExpression)
		}
		return t.expression(n.AssignmentExpression)
	}
	left, operator, right := binaryParts(n)
	switch symbol := operator.SrcStr(); {
	case left == nil || right == nil:
		return t.adopt(t.source.errorf(0, "syntax error: an expression is missing"))
	case symbol == "&&", symbol == "||":
		return t.connective(symbol == "&&", left, right)
	default:
		return t.binary(operator, symbol, t.expression(left), t.expression(right))
	}
}

// apart returns the value of n and its side effects, and emits nothing.
func (t *translator) apart(n cc.ExpressionNode) (value ir.Expr, effects []ir.Stmt) {
	effects = t.Nested(func() { value = t.expression(n) })
	return value, effects
}

// discard emits the side effects of n, which may be nil.
func (t *translator) discard(n cc.ExpressionNode) {
	if cast, ok := n.(*cc.CastExpression); ok && slices.Equal(wordsOf(cast.TypeName), []string{"void"}) {
		n = cast.CastExpression
	}
	if n != nil {
		t.expression(n)
	}
}

func truth(e ir.Expr) ir.Expr { return ir.Cast(e, scalar.Bool) }

func (t *translator) primary(n *cc.PrimaryExpression) ir.Expr {
	switch text := n.Token.SrcStr(); n.Case {
	case cc.PrimaryExpressionExpr:
		return t.expression(n.ExpressionList)
	case cc.PrimaryExpressionInt, cc.PrimaryExpressionFloat:
		value, err := literal(text)
		if err != nil {
			return t.fail(n, "%v", err)
		}
		return constant(value)
	case cc.PrimaryExpressionIdent:
		if v := t.lookup(text); v.Var != nil {
			return v.Var
		}
		if value, ok := constants()[text]; ok {
			return constant(value)
		}
		return t.fail(n, "there is no variable %s%s", text, suggest.Hint(text, append(t.variableNames(), slices.Sorted(maps.Keys(constants()))...)))
	}
	return t.refuse(n, "statements inside expressions")
}

func (t *translator) postfix(n *cc.PostfixExpression) ir.Expr {
	switch n.Case {
	case cc.PostfixExpressionCall:
		return t.call(n)
	case cc.PostfixExpressionInc, cc.PostfixExpressionDec:
		before := t.Declare("before", t.target(n.PostfixExpression))
		t.increment(n.PostfixExpression, n.Token)
		return before
	}
	return t.refuse(n, "compound literals")
}

func (t *translator) increment(target cc.ExpressionNode, operator cc.Token) ir.Expr {
	return t.assignment(target, operator, operator.SrcStr()[:1], constant(scalar.One(scalar.Int32)))
}

func (t *translator) unary(n *cc.UnaryExpression) ir.Expr {
	switch n.Case {
	case cc.UnaryExpressionInc, cc.UnaryExpressionDec:
		return t.increment(n.UnaryExpression, n.Token)
	case cc.UnaryExpressionNot:
		return ir.Not(truth(t.expression(n.CastExpression)))
	case cc.UnaryExpressionPlus, cc.UnaryExpressionMinus, cc.UnaryExpressionCpl:
		operand := t.expression(n.CastExpression)
		switch operand = ir.Cast(operand, promoted(operand.Type())); {
		case n.Case == cc.UnaryExpressionPlus:
			return operand
		case n.Case == cc.UnaryExpressionMinus:
			return negated(operand)
		case operand.Type().IsInexact():
			return t.fail(n, "~ needs an integer")
		}
		return ir.Apply(scalar.Invert, operand)
	}
	return t.refuse(n, noPointers)
}

func (t *translator) cast(n *cc.CastExpression) ir.Expr {
	if n.TypeName.AbstractDeclarator != nil {
		return t.refuse(n.TypeName, noPointers)
	}
	elem := t.specified(n.TypeName.SpecifierQualifierList, n.TypeName)
	return ir.Cast(t.expression(n.CastExpression), elem)
}

// target returns the variable that n names, to be assigned to.
func (t *translator) target(n cc.ExpressionNode) *ir.Var {
	v := t.lookup(nameOf(n))
	switch {
	case v.Var == nil:
		t.expression(n) // which may have a better complaint
		return &ir.Var{Elem: t.fail(n, "only a variable can be assigned to").Type()}
	case v.readOnly:
		t.fail(n, "%s is const", v.Name)
	}
	return v.Var
}

// assignment sets target to value, combined with its old one if symbol is not "".
func (t *translator) assignment(target cc.ExpressionNode, at cc.Token, symbol string, value ir.Expr) ir.Expr {
	v := t.target(target)
	if symbol != "" {
		value = t.binary(at, symbol, v, value)
	}
	t.Assign(v, ir.Cast(value, v.Elem))
	return v
}

func (t *translator) binary(at cc.Token, symbol string, left, right ir.Expr) ir.Expr {
	result := arithmetic(symbol, left, right)
	switch {
	case result != nil:
		return result
	case symbol == "%":
		return t.fail(at, "%% needs integers; for floats there is fmod")
	}
	return t.fail(at, "%s needs integers", symbol)
}

// connective is && or ||, whose right side has its effects only if it is evaluated.
func (t *translator) connective(isAnd bool, left, right cc.ExpressionNode) ir.Expr {
	first := truth(t.expression(left))
	second, effects := t.apart(right)
	switch second = truth(second); {
	case len(effects) > 0 && isAnd:
		return t.choice(first, second, effects, ir.False, nil)
	case len(effects) > 0:
		return t.choice(first, ir.True, nil, second, effects)
	case isAnd:
		return ir.And(first, second)
	}
	return ir.Or(first, second)
}

func (t *translator) conditional(n *cc.ConditionalExpression) ir.Expr {
	if n.ExpressionList == nil {
		return t.fail(n.Token2, "syntax error: a value should come before this colon")
	}
	cond := truth(t.expression(n.LogicalOrExpression))
	then, thenEffects := t.apart(n.ExpressionList)
	otherwise, otherEffects := t.apart(n.ConditionalExpression)
	common := usual(then.Type(), otherwise.Type())
	return t.choice(cond, ir.Cast(then, common), thenEffects, ir.Cast(otherwise, common), otherEffects)
}

// choice is cond ? then : otherwise, where each side has effects to run first.
func (t *translator) choice(cond, then ir.Expr, thenEffects []ir.Stmt, otherwise ir.Expr, otherEffects []ir.Stmt) ir.Expr {
	if len(thenEffects)+len(otherEffects) == 0 {
		return ir.Choose(cond, then, otherwise)
	}
	chosen := t.Declare("chosen", constant(scalar.Zero(then.Type())))
	t.branch(cond, append(thenEffects, &ir.Assign{Var: chosen, Value: then}), append(otherEffects, &ir.Assign{Var: chosen, Value: otherwise}))
	return chosen
}

func (t *translator) call(n *cc.PostfixExpression) ir.Expr {
	callee, found := t.routine(n.PostfixExpression)
	var args []ir.Expr
	for list := n.ArgumentExpressionList; list != nil; list = list.ArgumentExpressionList {
		args = append(args, t.expression(list.AssignmentExpression))
	}
	switch {
	case !found:
		return t.adopt(nil)
	case len(args) != callee.op.Arity:
		return t.fail(n, "%s takes %s, not %d", nameOf(n.PostfixExpression), arguments(callee.op.Arity), len(args))
	}
	return callee.call(args)
}

// routine returns the function that n names, or else fails. A user's hides the library's.
func (t *translator) routine(n cc.ExpressionNode) (routine, bool) {
	name := nameOf(n)
	f := t.unit.functions[name]
	switch callee, inLibrary := library()[name]; {
	case name == "" || t.lookup(name).Var != nil:
		t.fail(n, "only a function can be called")
	case f == nil && inLibrary:
		return callee, true
	case f == nil:
		t.fail(n, "there is no function %s: an operator may call other operators, and math.h's functions of floats and doubles that take no pointer%s",
			name, suggest.Hint(name, append(t.unit.names(), slices.Sorted(maps.Keys(library()))...)))
	case f.started && f.op == nil:
		t.refuse(n, "recursion")
	default:
		op, err := t.unit.operator(f)
		if err == nil {
			params, result := op.Definition.Signature()
			return routine{op, params, result}, true
		}
		t.adopt(err)
	}
	return routine{}, false
}

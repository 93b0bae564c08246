package userop

import (
	"modernc.org/cc/v4"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

func (t *translator) items(list *cc.BlockItemList) {
	for ; list != nil; list = list.BlockItemList {
		t.item(list.BlockItem)
	}
}

func (t *translator) item(item *cc.BlockItem) {
	switch item.Case {
	case cc.BlockItemDecl:
		t.declaration(item.Declaration)
	case cc.BlockItemStmt:
		t.statement(item.Statement)
	default:
		t.refuse(item, "functions inside functions")
	}
}

// declaration starts each variable at 0 unless it has an initializer.
func (t *translator) declaration(d *cc.Declaration) {
	for list := d.InitDeclaratorList; list != nil; list = list.InitDeclaratorList {
		v := t.introduce(d.DeclarationSpecifiers, list.InitDeclarator.Declarator)
		zero := constant(scalar.Zero(v.Elem))
		value, effects := zero, []ir.Stmt(nil)
		switch initializer := list.InitDeclarator.Initializer; {
		case initializer == nil:
		case initializer.Case == cc.InitializerExpr:
			value, effects = t.apart(initializer.AssignmentExpression)
			value = ir.Cast(value, v.Elem)
		default:
			t.refuse(initializer, "braces around an initial value")
		}
		// A variable is in scope in its own initializer.
		if len(effects) == 0 && !ir.Mentions(value, func(read *ir.Var) bool { return read == v }) {
			t.Emit(&ir.Decl{Var: v, Init: value})
			continue
		}
		t.Emit(&ir.Decl{Var: v, Init: zero})
		t.Emit(effects...)
		t.Assign(v, value)
	}
}

func (t *translator) statement(s *cc.Statement) {
	switch s.Case {
	case cc.StatementCompound:
		t.scoped(func() { t.items(s.CompoundStatement.BlockItemList) })
	case cc.StatementExpr:
		t.discard(s.ExpressionStatement.ExpressionList)
	case cc.StatementSelection:
		t.selection(s.SelectionStatement)
	case cc.StatementIteration:
		t.scoped(func() { t.iteration(s.IterationStatement) })
	case cc.StatementJump:
		t.jump(s.JumpStatement)
	default:
		if caseLabel(s) != nil {
			t.fail(s, "%s must stand directly inside a switch's braces", caseLabel(s).Token.SrcStr())
		}
		t.refuse(s, "labels")
	}
}

// block returns the IR of s, which may be nil, and emits nothing.
func (t *translator) block(s *cc.Statement) []ir.Stmt {
	if s == nil {
		return nil
	}
	return t.Nested(func() { t.statement(s) })
}

func (t *translator) selection(s *cc.SelectionStatement) {
	if s.Case == cc.SelectionStatementSwitch {
		t.scoped(func() { t.switchStatement(s) })
		return
	}
	t.branch(truth(t.expression(s.ExpressionList)), t.block(s.Statement), t.block(s.Statement2))
}

func (t *translator) branch(cond ir.Expr, then, otherwise []ir.Stmt) {
	switch cond {
	case ir.True:
		t.Emit(then...)
	case ir.False:
		t.Emit(otherwise...)
	default:
		t.Emit(&ir.If{Cond: cond, Then: then, Else: otherwise})
	}
}

// loop is what the jumps in a loop's body leave behind. The IR has no continue, so a
// body with one is wrapped in a loop that runs once. Then continue is a break, and
// break sets stop as well. In any other loop nothing reads stop, and it is removed.
//
// A switch is such a wrapper too, with the roles exchanged: break only leaves it, and
// continue sets stop, so that the jump is taken again from outside.
type loop struct {
	stop              *ir.Var
	breaks, continues bool
	isSwitch          bool
	outer             *loop
}

// canContinue reports whether l, which may be nil, is a loop or lies in one.
func (l *loop) canContinue() bool { return l != nil && (!l.isSwitch || l.outer.canContinue()) }

// iteration builds each of C's loops from the IR's While.
func (t *translator) iteration(s *cc.IterationStatement) {
	test, step := s.ExpressionList, s.ExpressionList2
	switch s.Case {
	case cc.IterationStatementFor:
		t.discard(s.ExpressionList)
		test, step = s.ExpressionList2, s.ExpressionList3
	case cc.IterationStatementForDecl:
		t.declaration(s.Declaration)
	}
	cond, effects := ir.True, []ir.Stmt(nil)
	if test != nil {
		cond, effects = t.apart(test)
		cond = truth(cond)
	}
	leave := func() {
		t.Emit(effects...)
		t.If(ir.Not(cond), func() { t.Emit(&ir.Break{}) })
	}
	switch {
	case s.Case == cc.IterationStatementDo:
		t.While(ir.True, func() { t.loopBody(s.Statement); leave() })
	case len(effects) > 0:
		t.While(ir.True, func() { leave(); t.loopBody(s.Statement); t.discard(step) })
	default:
		t.While(cond, func() { t.loopBody(s.Statement); t.discard(step) })
	}
}

func (t *translator) loopBody(s *cc.Statement) {
	l := &loop{stop: t.Declare("stop", ir.False), outer: t.loop}
	t.loop = l
	body := t.block(s)
	if t.loop = l.outer; !l.continues {
		t.Emit(body...)
		return
	}
	t.Emit(&ir.While{Cond: ir.True, Body: append(body, &ir.Break{})})
	if l.breaks {
		t.If(l.stop, func() { t.Emit(&ir.Break{}) })
	}
}

func (t *translator) jump(s *cc.JumpStatement) {
	switch {
	case s.Case == cc.JumpStatementReturn && s.ExpressionList == nil:
		t.fail(s, "return needs a value")
	case s.Case == cc.JumpStatementReturn:
		t.Emit(&ir.Return{Value: ir.Cast(t.expression(s.ExpressionList), t.result)})
	case t.loop == nil, s.Case == cc.JumpStatementContinue && !t.loop.canContinue():
		t.fail(s, "%s is outside any loop", s.Token.SrcStr())
	default:
		t.leave(s.Case == cc.JumpStatementContinue)
	}
}

// leave emits a continue, or else a break.
func (t *translator) leave(continues bool) {
	l := t.loop
	l.continues, l.breaks = l.continues || continues, l.breaks || !continues
	if continues == l.isSwitch {
		t.Assign(l.stop, ir.True)
	}
	t.Emit(&ir.Break{})
}

package userop

import (
	"slices"

	"modernc.org/cc/v4"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// section is the statements of a switch from one run of labels to the next.
type section struct {
	values    []ir.Expr // of its cases
	isDefault bool
	body      []ir.Stmt
}

// switchStatement numbers the sections, and sets a variable to the one that the value
// selects. Each section runs if that is itself or an earlier one, which is falling through.
func (t *translator) switchStatement(s *cc.SelectionStatement) {
	value := t.expression(s.ExpressionList)
	if value.Type().IsInexact() {
		value = t.fail(s.ExpressionList, "switch needs an integer")
	}
	value = t.Let("value", ir.Cast(value, promoted(value.Type())))
	l := &loop{stop: t.Declare("skip", ir.False), isSwitch: true, outer: t.loop}
	t.loop = l
	sections := t.sections(s.Statement, value.Type())
	t.loop = l.outer

	number := func(n int) ir.Expr { return constant(scalar.Of(int32(n))) }
	unmatched := slices.IndexFunc(sections, func(part *section) bool { return part.isDefault })
	if unmatched < 0 {
		unmatched = len(sections)
	}
	entry := t.Declare("entry", number(unmatched))
	var body []ir.Stmt
	for n, part := range sections {
		for _, label := range part.values {
			t.If(arithmetic("==", value, label), func() { t.Assign(entry, number(n)) })
		}
		// With a default, whatever comes this far runs the last section. Saying so shows
		// that a switch whose sections all return does not reach its end.
		if n == len(sections)-1 && unmatched <= n {
			body = append(body, part.body...)
		} else {
			body = append(body, &ir.If{Cond: arithmetic("<=", entry, number(n)), Then: part.body})
		}
	}
	t.Emit(&ir.While{Cond: ir.True, Body: append(body, &ir.Break{})})
	if l.continues {
		t.If(l.stop, func() { t.leave(true) })
	}
}

// sections translates the body of a switch over values of a type. It emits only the
// declarations, since a variable stays in scope in later sections. What comes before the
// first label is checked, and never runs.
func (t *translator) sections(body *cc.Statement, elem scalar.Type) (sections []*section) {
	items := &cc.BlockItemList{BlockItem: &cc.BlockItem{Case: cc.BlockItemStmt, Statement: body}}
	if body.Case == cc.StatementCompound {
		items = body.CompoundStatement.BlockItemList
	}
	current, seen := &section{}, map[ir.Expr]bool{}
	for ; items != nil; items = items.BlockItemList {
		item := *items.BlockItem
		if caseLabel(item.Statement) != nil {
			current = &section{}
			sections = append(sections, current)
		}
		for label := caseLabel(item.Statement); label != nil; label = caseLabel(item.Statement) {
			t.label(current, label, elem, seen)
			item.Statement = label.Statement
		}
		for _, s := range t.Nested(func() { t.item(&item) }) {
			if decl, ok := s.(*ir.Decl); ok {
				t.Emit(&ir.Decl{Var: decl.Var, Init: constant(scalar.Zero(decl.Var.Elem))})
				s = &ir.Assign{Var: decl.Var, Value: decl.Init}
			}
			current.body = append(current.body, s)
		}
	}
	return sections
}

// label adds a case or the default to a section. seen holds the switch's cases so far,
// with nil for its default.
func (t *translator) label(to *section, label *cc.LabeledStatement, elem scalar.Type, seen map[ir.Expr]bool) {
	var value ir.Expr
	if label.Case == cc.LabeledStatementDefault {
		to.isDefault = true
	} else {
		written, effects := t.apart(label.ConstantExpression)
		if _, known := written.(ir.Const); !known || len(effects) > 0 || written.Type().IsInexact() {
			written = t.fail(label, "a case needs an integer constant")
		}
		value = ir.Cast(written, elem)
		to.values = append(to.values, value)
	}
	if seen[value] {
		t.fail(label, "the switch has this %s twice", label.Token.SrcStr())
	}
	seen[value] = true
}

// caseLabel returns the case or the default that s, which may be nil, starts with, or nil.
func caseLabel(s *cc.Statement) *cc.LabeledStatement {
	if s == nil || s.Case != cc.StatementLabeled || s.LabeledStatement.Case == cc.LabeledStatementLabel {
		return nil
	}
	return s.LabeledStatement
}

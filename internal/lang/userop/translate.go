package userop

import (
	"maps"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// translator builds one function's IR. It keeps its first error and goes on with a
// harmless stand-in, so that its methods need not return errors.
type translator struct {
	ir.Block
	unit   unit
	source source
	result scalar.Type
	scopes []map[string]variable
	loop   *loop // the innermost loop or switch, or nil
	err    error
}

type variable struct {
	*ir.Var
	readOnly bool
}

func translate(u unit, f *function) (*ir.Func, error) {
	t := &translator{unit: u, source: f.source, scopes: []map[string]variable{{}}}
	t.result = t.specified(f.syntax.DeclarationSpecifiers, f.syntax)
	code := &ir.Func{Name: f.name, Result: t.result, Params: t.parameters(f.syntax)}
	// The parser opens the body with a declaration of __func__.
	if items := f.syntax.CompoundStatement.BlockItemList; items != nil {
		t.items(items.BlockItemList)
	}
	if t.err != nil {
		return nil, t.err
	}
	var completes, returns bool
	code.Body, completes = reachable(t.Stmts)
	ir.Walk(code.Body, func(s ir.Stmt) {
		_, isReturn := s.(*ir.Return)
		returns = returns || isReturn
	})
	switch end := offsetOf(f.syntax.CompoundStatement.Token2); {
	case completes:
		return nil, f.source.errorf(end, "%s can reach its end without returning a value", f.name)
	case !returns:
		return nil, f.source.errorf(end, "%s never returns", f.name)
	}
	removeUnused(code)
	return code, ir.Verify(code)
}

func (t *translator) fail(at cc.Node, format string, args ...any) ir.Expr {
	return t.adopt(t.source.errorf(offsetOf(at), format, args...))
}

func (t *translator) adopt(err error) ir.Expr {
	if t.err == nil {
		t.err = err
	}
	return constant(scalar.Zero(scalar.Int32))
}

func (t *translator) refuse(at cc.Node, feature string) ir.Expr {
	return t.fail(at, "%s", mayNotUse(feature))
}

// specified returns the type that the specifiers of a declaration or a cast spell.
func (t *translator) specified(specifiers, owner cc.Node) scalar.Type {
	words := wordsOf(specifiers)
	if elem := typeOf(words); elem != 0 {
		return elem
	}
	if words = slices.DeleteFunc(words, func(word string) bool { return !isTypeWord(word) }); len(words) == 0 {
		return t.fail(owner, "a type should come here, such as double, int64_t or bool").Type()
	}
	return t.fail(owner, "an operator's values are bools, integers, floats and doubles, not %s", strings.Join(words, " ")).Type()
}

func (t *translator) parameters(f *cc.FunctionDefinition) []*ir.Var {
	direct := f.Declarator.DirectDeclarator
	switch {
	case f.Declarator.Pointer != nil:
		t.refuse(f.Declarator, noPointers)
		return nil
	case direct.ParameterTypeList == nil, direct.DirectDeclarator.Case != cc.DirectDeclaratorIdent, f.DeclarationList != nil,
		slices.Equal(wordsOf(direct.ParameterTypeList), []string{"void"}):
		t.fail(f.Declarator, "an operator takes one or more parameters, each with its type, as in double f(double x)")
		return nil
	}
	var params []*ir.Var
	for list := direct.ParameterTypeList.ParameterList; list != nil; list = list.ParameterList {
		switch param := list.ParameterDeclaration; {
		case param.Declarator == nil:
			t.fail(param, "a parameter needs a name")
		case len(params) == maxParameters:
			t.fail(param, "an operator takes at most %d parameters", maxParameters)
		default:
			params = append(params, t.introduce(param.DeclarationSpecifiers, param.Declarator))
		}
	}
	return params
}

// introduce brings a variable into the innermost scope.
func (t *translator) introduce(specifiers *cc.DeclarationSpecifiers, declarator *cc.Declarator) *ir.Var {
	name, words, scope := declarator.Name(), wordsOf(specifiers), t.scopes[len(t.scopes)-1]
	switch {
	case declarator.Pointer != nil:
		t.refuse(declarator, noPointers)
	case declarator.DirectDeclarator.Case != cc.DirectDeclaratorIdent:
		t.fail(declarator, "only a plain variable may be declared here")
	case slices.Contains(words, "static"):
		t.refuse(specifiers, "static variables")
	case scope[name].Var != nil:
		t.fail(declarator, "%s is declared twice", name)
	}
	scope[name] = variable{&ir.Var{Name: name, Elem: t.specified(specifiers, declarator)}, slices.Contains(words, "const")}
	return scope[name].Var
}

// lookup returns the variable that a name stands for, with a nil Var if there is none.
func (t *translator) lookup(name string) variable {
	for _, scope := range slices.Backward(t.scopes) {
		if v, ok := scope[name]; ok {
			return v
		}
	}
	return variable{}
}

func (t *translator) variableNames() []string {
	var names []string
	for _, scope := range t.scopes {
		names = append(names, slices.Sorted(maps.Keys(scope))...)
	}
	return names
}

// scoped runs build in a scope of its own. The IR needs no block for it, since
// variables are told apart by identity.
func (t *translator) scoped(build func()) {
	t.scopes = append(t.scopes, map[string]variable{})
	build()
	t.scopes = t.scopes[:len(t.scopes)-1]
}

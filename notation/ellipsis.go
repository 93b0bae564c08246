package notation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/tree"
)

// This file writes each ... out as indices, in the syntax, so that the checker meets an ordinary
// program. They are numbered from the right: A(...,k) becomes A(dots2,dots1,k) if A has three
// modes, and b(...) beside it becomes b(dots1) if b has one. orders.go settles how many there are.

// ellipsis is a ... among the indices of a tensor or of a reduction.
type ellipsis struct {
	tensor        string // "" in a reduction's brackets
	list          *[]*expression
	before, after []*expression
	written       *unary
}

// named returns how many indices stand beside it.
func (e *ellipsis) named() int { return len(e.before) + len(e.after) }

func (e *ellipsis) offset() int { return e.written.Pos.Offset }

// ellipsisScope holds the ellipses that share their indices: those of a statement, or of a reduction that lists one.
type ellipsisScope struct {
	head     *ellipsis // on the left side or in the reduction's brackets, or nil
	reads    []*ellipsis
	replaces bool // it is a statement with a plain =
}

// template is the ellipses of a program.
type template struct {
	scopes []*ellipsisScope
	stem   string          // of the indices' names, which is nowhere in the text
	open   map[string]bool // the tensors whose order the text leaves open
	fixed  map[string]int  // the orders that it states
}

// findEllipses returns a program's template, or nil if it has no ellipsis.
func (c *checker) findEllipses(statements []*statement) *template {
	if !strings.Contains(c.source, "...") {
		return nil
	}
	finder := ellipsisFinder{c, &template{stem: tree.Unnamed, open: map[string]bool{}, fixed: map[string]int{}}}
	finder.statements(statements)
	t := finder.template
	t.scopes = slices.DeleteFunc(t.scopes, func(s *ellipsisScope) bool { return s.head == nil && len(s.reads) == 0 })
	if len(t.scopes) == 0 {
		return nil
	}
	for name := range t.fixed {
		delete(t.open, name)
	}
	for strings.Contains(c.source, t.stem) {
		t.stem += "_"
	}
	return t
}

// ellipsisFinder passes over those that are out of place, for the checker to refuse.
type ellipsisFinder struct {
	checker  *checker
	template *template
}

func (f ellipsisFinder) statements(statements []*statement) {
	for _, s := range statements {
		scope := f.newScope(nil)
		if s.Loop != nil {
			f.expression(s.Loop.Control, scope)
			f.statements(s.Loop.Body.Statements)
			continue
		}
		left := s.Assignment.Left
		if _, stated := f.template.fixed[left.Name]; left.Arguments == nil && !stated {
			f.template.fixed[left.Name] = 0
		}
		scope.head, scope.replaces = f.tensor(left), s.Assignment.Assign.Symbol == "="
		f.inside(left, scope)
		f.expression(s.Assignment.Right, scope)
	}
}

func (f ellipsisFinder) newScope(head *ellipsis) *ellipsisScope {
	scope := &ellipsisScope{head: head}
	f.template.scopes = append(f.template.scopes, scope)
	return scope
}

func (f ellipsisFinder) expression(e *expression, scope *ellipsisScope) {
	for _, p := range e.primaries() {
		if read := f.tensor(p); read != nil {
			scope.reads = append(scope.reads, read)
		}
		f.inside(p, scope)
	}
}

func (f ellipsisFinder) inside(p *primary, scope *ellipsisScope) {
	if p.Group != nil {
		f.expression(p.Group, scope)
	}
	if p.Arguments == nil {
		return
	}
	if p.Brackets != nil && !p.Brackets.Slice && f.checker.alongOperator(p.Name) == nil {
		if head := ellipsisIn(&p.Brackets.List, ""); head != nil {
			scope = f.newScope(head)
		}
	}
	for _, argument := range p.Arguments.List {
		f.expression(argument, scope)
	}
}

// tensor notes what an access says of its tensor's order, and returns its ellipsis, if it has one.
func (f ellipsisFinder) tensor(written *primary) *ellipsis {
	p := *written
	if f.checker.respell(&p); !f.checker.isAccess(&p) {
		return nil
	}
	e := ellipsisIn(&p.Arguments.List, p.Name)
	if _, stated := f.template.fixed[p.Name]; e != nil {
		f.template.open[p.Name] = true
	} else if !stated {
		f.template.fixed[p.Name] = len(p.Arguments.List)
	}
	return e
}

func (e *expression) isEllipsis() bool { return e.alone() != nil && e.alone().Dots }

// ellipsisIn returns the first ellipsis in a list, or nil.
func ellipsisIn(list *[]*expression, tensor string) *ellipsis {
	at := slices.IndexFunc(*list, (*expression).isEllipsis)
	if at < 0 {
		return nil
	}
	return &ellipsis{tensor: tensor, list: list, before: (*list)[:at], after: (*list)[at+1:], written: (*list)[at].First}
}

// writeOut puts indices in place of each ellipsis.
func (t *template) writeOut(known orders) {
	for _, scope := range t.scopes {
		for _, e := range scope.reads {
			t.replace(e, known.length(e))
		}
		if head := scope.head; head != nil && head.tensor != "" {
			t.replace(head, known.length(head))
		} else if head != nil {
			t.replace(head, known.length(known.longest(scope.reads)))
		}
	}
}

func (t *template) replace(e *ellipsis, length int) {
	var indices []*expression
	for at := e.written.Pos; length > 0; length-- {
		indices = append(indices, &expression{First: &unary{Pos: at, Operand: &primary{Pos: at, Name: fmt.Sprint(t.stem, length)}}})
	}
	*e.list = slices.Concat(e.before, indices, e.after)
}

// emptied reports whether a reduction's list is empty because its ellipsis stands for no index.
func (t *template) emptied(list *[]*expression) bool {
	return t != nil && slices.ContainsFunc(t.scopes, func(s *ellipsisScope) bool { return s.head != nil && s.head.list == list })
}

func (t *template) isOpen(tensor string) bool { return t != nil && t.open[tensor] }

// made reports whether an index is one that an ellipsis stands for.
func (t *template) made(index string) bool { return t != nil && strings.HasPrefix(index, t.stem) }

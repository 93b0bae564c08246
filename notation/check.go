package notation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// checker builds a program from its syntax. It keeps its first error and goes on
// with a harmless stand-in, so that its methods need not return errors.
type checker struct {
	Context
	source     string
	program    *tree.Program
	operators  map[string]*scalar.Op
	declared   map[string]bool         // names that are tensors, whatever else they could be
	current    map[string]*tree.Tensor // the value that each name has now
	extentUses []extentUse
	twins      map[*tree.Var]*tree.Var       // the variable whose stated extent each shares
	loop       *openLoop                     // the innermost one around the statement, or nil
	fresh      map[*tree.Tensor]*tree.Tensor // the input of each variable that has not been assigned to yet
	template   *template                     // nil unless the program has an ellipsis
	orders     orders                        // that the template is written out for
	err        error

	// The statement being checked.
	statement *tree.Statement
	indices   map[string]bool      // the names that it uses as indices
	scope     map[string]*tree.Var // the variable that each stands for here
	unbound   []*tree.Var          // its free and implicitly summed variables
	implicit  map[*tree.Node]bool  // the sums that the checker placed
}

func check(text string, syntax *program, context Context) (*tree.Program, error) {
	if len(syntax.Statements) == 0 {
		return nil, tree.Errorf(text, 0, "the program is empty; a statement looks like y(i) = A(i,j) * x(j)")
	}
	c := newChecker(text, syntax, context)
	if c.template = c.findEllipses(syntax.Statements); c.template != nil {
		return c.outline(syntax)
	}
	return c.check(syntax)
}

func newChecker(text string, syntax *program, context Context) *checker {
	c := &checker{Context: context, source: text, program: &tree.Program{Text: text},
		declared: map[string]bool{}, current: map[string]*tree.Tensor{}, twins: map[*tree.Var]*tree.Var{}, fresh: map[*tree.Tensor]*tree.Tensor{}}
	if operators := opaque.Open(context.Operators); operators != nil {
		c.operators = *operators
	}
	for _, name := range context.Tensors {
		c.declared[name] = true
	}
	c.declare(syntax.Statements)
	return c
}

func (c *checker) check(syntax *program) (*tree.Program, error) {
	if c.checkAll(syntax.Statements); c.err != nil {
		return nil, c.err
	}
	numberLoops(c.program)
	return c.program, c.stateExtents()
}

// declare notes the names that statements assign to.
func (c *checker) declare(statements []*statement) {
	for _, s := range statements {
		if s.Loop != nil {
			c.declare(s.Loop.Body.Statements)
			continue
		}
		c.respell(s.Assignment.Left)
		c.declared[s.Assignment.Left.Name] = true
	}
}

func (c *checker) checkAll(statements []*statement) {
	for _, s := range statements {
		switch {
		case c.err != nil:
		case s.Loop != nil:
			c.checkLoop(s.Loop)
		case s.Assignment.Sweep != nil:
			c.checkRecurrence(s.Assignment)
		default:
			c.checkAssignment(s.Assignment)
		}
	}
}

func (c *checker) fail(offset int, format string, args ...any) *tree.Node {
	if c.err == nil {
		c.err = tree.Errorf(c.source, offset, format, args...)
	}
	return literal(scalar.Of[int64](0), offset)
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

func (c *checker) checkAssignment(s *assignment) {
	if s.Left.Name == "" || s.Left.Brackets != nil {
		c.fail(s.Left.Pos.Offset, "the left side must be a tensor, as in y(i)")
		return
	}
	c.begin(c.textOf(s.Pos.Offset, s.EndPos.Offset), s.Pos.Offset)
	c.findIndices(&expression{First: &unary{Operand: s.Left}}, false)
	c.findIndices(s.Right, false)
	c.assign(s)
}

// textOf returns a part of the source on one line, without its comments.
func (c *checker) textOf(begin, end int) string {
	var words []string
	for line := range strings.Lines(c.source[begin:min(end, len(c.source))]) {
		line, _, _ = strings.Cut(line, "#")
		words = append(words, strings.Fields(line)...)
	}
	return strings.Join(words, " ")
}

// begin starts a statement of the checked program.
func (c *checker) begin(text string, offset int) {
	c.statement = &tree.Statement{Source: c.source, Text: text, Offset: offset, Loop: c.loop.tree()}
	c.indices, c.scope, c.unbound, c.implicit = map[string]bool{}, map[string]*tree.Var{}, nil, map[*tree.Node]bool{}
}

// finish ends the statement as result(free) = body.
func (c *checker) finish(result *tree.Tensor, free []*tree.Var, body *tree.Node) {
	s := c.statement
	s.Result, s.Free = result, free
	s.SetBody(body)
	if !result.Hidden {
		c.current[result.Name] = result
	}
	c.program.Statements = append(c.program.Statements, s)
}

func (c *checker) newVar(name string, offset int) *tree.Var {
	v := &tree.Var{Name: name, ID: len(c.statement.Vars), Unnamed: c.template.made(name)}
	if v.ID == tree.MaxVars {
		c.fail(offset, "a statement has more than %d indices; split it", tree.MaxVars)
		return c.statement.Vars[0]
	}
	c.statement.Vars = append(c.statement.Vars, v)
	return v
}

// variable returns what an index's name stands for here.
func (c *checker) variable(name string, offset int) *tree.Var {
	if v := c.scope[name]; v != nil {
		return v
	}
	at := slices.IndexFunc(c.unbound, func(v *tree.Var) bool { return v.Name == name })
	if at < 0 {
		at, c.unbound = len(c.unbound), append(c.unbound, c.newVar(name, offset))
	}
	return c.unbound[at]
}

func (c *checker) newTensor(name string, order, offset int) *tree.Tensor {
	if order > storage.MaxOrder {
		c.fail(offset, "%s has more than %d modes", name, storage.MaxOrder)
	}
	t := &tree.Tensor{Name: name, Slot: len(c.program.Tensors), Order: order, Open: c.template.isOpen(name)}
	c.program.Tensors = append(c.program.Tensors, t)
	return t
}

// unstated is the order of a tensor that only extent() has mentioned so far.
const unstated = -1

// tensor returns the present value of a name, which makes it an input if it has none yet.
func (c *checker) tensor(name string, order, offset int) *tree.Tensor {
	if settled, known := c.orders[name]; known && order == unstated {
		order = settled
	}
	t := c.current[name]
	if t == nil {
		t = c.newTensor(name, order, offset)
		t.Input, t.Resembles, c.current[name] = true, c.resembled(name, order), t
		t = c.carriedIfAssigned(t)
	}
	c.checkOrder(t, order, offset)
	return t
}

func (c *checker) checkOrder(t *tree.Tensor, order, offset int) {
	if t.Order == unstated {
		t.Order = order
	} else if t.Order != order && order != unstated {
		c.fail(offset, "%s has %s here, but %d elsewhere", t.Name, counted(order, "index", "indices"), t.Order)
	}
}

package notation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file checks loops. Outside them each assignment makes a new tensor. Inside, a name that
// has a value from before is one variable, which every assignment to it writes.

// openLoop is a loop that is being checked.
type openLoop struct {
	*tree.Loop
	outer    *openLoop
	assigned []string   // the names that its statements assign to
	carried  []*carried // the variables that it brings in
}

// carried is a variable, and the tensor that gives it its first value.
type carried struct {
	variable, before *tree.Tensor
}

// loop = "repeat" expression block | "while" expression block
func (c *checker) checkLoop(s *loop) {
	l := &tree.Loop{Text: c.textOf(s.Pos.Offset, s.Body.Pos.Offset), Offset: s.Pos.Offset}
	if s.Keyword[0] == markRepeat {
		l.Count = c.count(l, s.Control)
	}
	c.inLoop(l, assignedIn(s.Body.Statements), func() {
		if l.Count == nil {
			condition := apply(scalar.Cast(scalar.Bool), l.Offset, c.control(l, s.Control, "the condition"))
			result := c.newTensor("condition", 0, l.Offset)
			result.Hidden, l.Condition = true, c.statement
			c.finish(result, nil, condition)
		}
		c.checkAll(s.Body.Statements)
	})
}

// control begins a statement for a loop's count or its condition, and returns that scalar.
func (c *checker) control(l *tree.Loop, e *expression, what string) *tree.Node {
	c.begin(l.Text, l.Offset)
	c.findIndices(e, false)
	n := c.expression(e)
	if len(c.unbound) > 0 {
		return c.fail(e.offset(), "%s must be a scalar, but depends on %s; reduce over that, as with any[%[2]s](…) or sum[%[2]s](…)", what, c.unbound[0].Spelt())
	}
	return n
}

// count returns a size for the iterations of a repeat.
func (c *checker) count(l *tree.Loop, e *expression) *tree.Node {
	n := c.control(l, e, "the count")
	if n.IsSize() {
		return n
	}
	markPicks(n)
	count, result := tree.Picking(n), c.newTensor("count", 0, l.Offset)
	count.Counts, result.Hidden, result.Reach = true, true, true
	c.finish(result, nil, apply(scalar.Maximum, l.Offset, count, integer(0)))
	return &tree.Node{Kind: tree.Extent, Tensor: result}
}

func assignedIn(statements []*statement) (names []string) {
	for _, s := range statements {
		if s.Loop != nil {
			names = append(names, assignedIn(s.Loop.Body.Statements)...)
		} else {
			names = append(names, s.Assignment.Left.Name)
		}
	}
	return names
}

// inLoop adds the statements that body checks as a loop, with the moves around it.
func (c *checker) inLoop(l *tree.Loop, assigned []string, body func()) {
	open := &openLoop{Loop: l, outer: c.loop, assigned: assigned}
	c.loop, l.Outer = open, c.loop.tree()
	for _, name := range assigned {
		if before := c.current[name]; before != nil && !before.Variable {
			c.carry(open, before)
		}
	}
	body()
	if c.loop = open.outer; c.err != nil {
		return
	}
	first := slices.IndexFunc(c.program.Statements, l.Holds)
	inside := slices.Clone(c.program.Statements[first:])
	c.program.Statements = c.program.Statements[:first]
	for _, v := range open.carried {
		v.before.Order, v.before.Picks = v.variable.Order, v.before.Picks || v.variable.Picks
		c.move(l, v.before, v.variable)
	}
	c.program.Statements = append(c.program.Statements, inside...)
	for n, name := range assigned {
		if last := c.current[name]; !slices.Contains(assigned[n+1:], name) && (l.Outer == nil || open.carries(last)) {
			c.move(l, last, c.newTensor(name, last.Order, l.Offset))
		}
	}
}

func (l *openLoop) tree() *tree.Loop {
	if l == nil {
		return nil
	}
	return l.Loop
}

func (l *openLoop) carries(t *tree.Tensor) bool {
	return slices.ContainsFunc(l.carried, func(v *carried) bool { return v.variable == t })
}

// carry makes a variable of a name's present value.
func (c *checker) carry(l *openLoop, before *tree.Tensor) *tree.Tensor {
	v := &carried{variable: c.newTensor(before.Name, before.Order, l.Offset), before: before}
	v.variable.Variable, c.current[before.Name], l.carried = true, v.variable, append(l.carried, v)
	return v.variable
}

// carriedIfAssigned returns a new input, or a variable for it if the loops around assign to its name.
func (c *checker) carriedIfAssigned(input *tree.Tensor) *tree.Tensor {
	outermost := c.loop
	for outermost != nil && outermost.outer != nil {
		outermost = outermost.outer
	}
	if outermost == nil || !slices.Contains(outermost.assigned, input.Name) {
		return input
	}
	variable := c.carry(outermost, input)
	c.fresh[variable] = input
	return variable
}

// resultFor returns the tensor that an assignment to a name writes.
func (c *checker) resultFor(t target, order int) *tree.Tensor {
	variable := c.current[t.name]
	if variable == nil || !variable.Variable {
		return c.newTensor(t.name, order, t.offset)
	}
	// What the first assignment has found out is true of the input. The variable always has a value.
	if input := c.fresh[variable]; input != nil {
		input.Optional, input.Starts = variable.Optional, cmp.Or(variable.Starts, t.combining())
		variable.Optional, variable.Starts, variable.Replaced = false, nil, false
		delete(c.fresh, variable)
	}
	return variable
}

// move adds the statement that gives one tensor the value of another, which nothing reads again.
func (c *checker) move(l *tree.Loop, from, to *tree.Tensor) {
	current := c.current[to.Name]
	c.copy(l.Text, l.Offset, from, to)
	if c.statement.Moves = true; to.Variable {
		c.current[to.Name] = current
	}
}

func (c *checker) copy(text string, offset int, from, to *tree.Tensor) {
	c.begin(text, offset)
	vars := make([]*tree.Var, from.Order)
	for mode := range vars {
		vars[mode] = c.hiddenVar(fmt.Sprint(from.Name, "_", mode), target{name: from.Name, offset: offset}, mode)
		vars[mode].Walks = []tree.Mode{{Tensor: from, Mode: mode}}
	}
	c.finish(to, vars, tree.Read(from, 0, vars))
}

// numberLoops gives each loop the range of its statements.
func numberLoops(p *tree.Program) {
	for n, s := range p.Statements {
		for l := s.Loop; l != nil; l = l.Outer {
			if l.End == 0 {
				l.First = n
			}
			l.End = n + 1
		}
	}
}

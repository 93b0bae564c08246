package notation

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file rewrites computed coordinates on the left as relations on the right.
// y(p(i)) += x(i) becomes y(k) = y(k) + sum[i](x(i) where k == p(i)).

// scatter ends the statement that sends each value to the coordinates that the left side gives.
func (c *checker) scatter(t target, value *tree.Node) {
	var free []*tree.Var
	var equations []*tree.Node
	for mode, p := range t.modes {
		v := p.v
		if v == nil || p.window != nil || t.first(v) < mode {
			v = c.hiddenVar(fmt.Sprint(t.name, "_", mode), t, mode)
			v.Walks = []tree.Mode{{Tensor: t.old, Mode: mode}}
			equations = append(equations, apply(scalar.Equal, t.offset, coordinate(v, t.offset), tree.Picking(p.coordinate())))
		}
		if free = append(free, v); p.computed != nil {
			v.Least = c.reach(t, p.computed)
		}
		t.old.Replaced = t.old.Replaced && p.window == nil && p.fixed == nil
	}
	lands, sources, old := tree.Chain(scalar.And, equations), (^tree.Set(free...)).Filter(t.free), tree.Read(t.old, 0, free)
	combine := t.combining()
	if t.op == scalar.Divide { // whose product of integers must not wrap
		value = apply(scalar.Multiply, t.offset, value, literal(scalar.Of(1.0), t.offset))
	}
	body := tree.Guarded(combine, sources, value, lands)
	if t.op != nil {
		body = apply(t.op, t.offset, old, body)
	} else {
		body = apply(scalar.Choose, t.offset, tree.Guarded(scalar.Or, sources, literal(scalar.Of(true), t.offset), lands), body, old)
	}
	c.statement.Scatters = true
	c.finish(c.resultFor(t, len(free)), free, body)
}

// markPicks marks the tensors that must hold integers for a computed coordinate to be one.
func markPicks(n *tree.Node) {
	switch {
	case n.Kind == tree.Access:
		n.Tensor.Picks = true
	case n.Kind == tree.Apply && n.Op.Definition == nil && n.Op.Result(scalar.Float64) == scalar.Float64:
		for position, arg := range n.Args {
			if n.Op.Promotes(position) {
				markPicks(arg)
			}
		}
	}
}

// coordinate returns the expression that the place stands for.
func (p place) coordinate() *tree.Node {
	switch {
	case p.window != nil:
		return windowIndex(*p.window).Node()
	case p.v != nil:
		return coordinate(p.v, 0)
	}
	return cmp.Or(p.fixed, p.computed)
}

// reach returns a size: the least extent that holds every value of a computed coordinate.
// If operands' values decide it, or no formula does, a statement of its own computes it.
func (c *checker) reach(t target, computed *tree.Node) *tree.Node {
	extremes := tree.Extremes{Over: computed.Free, Length: func(v *tree.Var) *tree.Node { return c.length(t, v) },
		Search: func(n *tree.Node, greatest bool) *tree.Node {
			op := map[bool]*scalar.Op{true: scalar.Maximum, false: scalar.Minimum}[greatest]
			return tree.Guarded(op, n.Free.Filter(c.statement.Vars), tree.Picking(n), nil)
		}}
	greatest := extremes.Of(computed, true)
	if !greatest.IsSize() {
		greatest = tree.Picking(greatest)
	}
	reach := tree.Plus(tree.Call(scalar.Minimum, tree.Call(scalar.Maximum, greatest, integer(-1)), integer(math.MaxInt64-1)), integer(1))
	for _, v := range computed.Free.Filter(c.statement.Vars) { // an empty index gives no coordinate
		reach = tree.Call(scalar.Multiply, reach, tree.Call(scalar.Minimum, c.length(t, v), integer(1)))
	}
	if reach.IsSize() {
		return reach
	}
	return &tree.Node{Kind: tree.Extent, Tensor: c.computeAhead(t, reach)}
}

// length returns a variable's extent, as a size if anything in the statement gives it.
func (c *checker) length(t target, v *tree.Var) *tree.Node {
	for _, w := range c.statement.Windows {
		if w.Var == v {
			steps := tree.Simplified(scalar.FloorDivide, tree.Minus(tree.Plus(w.Hi, tree.Minus(w.Step, integer(1))), w.Lo), w.Step)
			return tree.Simplified(scalar.Maximum, steps, integer(0))
		}
	}
	if at := slices.IndexFunc(v.Walks, func(m tree.Mode) bool { return m.Tensor != t.old || !t.old.Optional }); at >= 0 {
		return &tree.Node{Kind: tree.Extent, Tensor: v.Walks[at].Tensor, Mode: v.Walks[at].Mode}
	}
	return tree.LengthOf(v)
}

// computeAhead adds a statement that computes a reach, and returns its result. It goes as early
// as it can, so that a new tensor is made large enough for all the statements that write into it.
func (c *checker) computeAhead(t target, reach *tree.Node) *tree.Tensor {
	s := &tree.Statement{Source: c.source, Text: c.statement.Text, Offset: c.statement.Offset, Loop: c.statement.Loop, Result: c.newTensor(t.name+"_reach", 0, t.offset)}
	s.Result.Hidden, s.Result.Reach, s.Result.Part = true, true, &tree.Part{Of: t.name}
	for _, v := range c.statement.Vars {
		twin := &tree.Var{Name: v.Name, ID: v.ID, Role: v.Name, Stated: integer(1)}
		if renamed := reach.Renamed(v, twin); renamed.Mentions(twin) {
			reach, twin.Stated, twin.Walks, c.twins[twin] = renamed, nil, v.Walks, v
		}
		for _, w := range c.statement.Windows {
			if w.Var == v && twin.Stated == nil {
				twin.Stated = c.length(t, v)
			}
		}
		s.Vars = append(s.Vars, twin)
	}
	s.SetBody(reach)
	at, needed := len(c.program.Statements), s.Needs()
	for ; at > 0; at-- {
		if earlier := c.program.Statements[at-1]; earlier.Loop != s.Loop || s.Loop != nil && s.Loop.Condition == earlier || slices.Contains(needed, earlier.Result) {
			break
		}
	}
	c.program.Statements = slices.Insert(c.program.Statements, at, s)
	return s.Result
}

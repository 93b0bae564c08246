package planner

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file lets a picked index follow the entries. A(i,p(j)) searches a fiber for every
// j, which suits a few of them. For many, it becomes a product with a selection matrix:
// the sum over a new variable m of A(i,m), where P(j,m) marks m == p(j).

// withSelections returns a route that goes through selection matrices, if searching is
// costly and that is far cheaper. Otherwise it returns searching.
func (c *catalog) withSelections(searching route, target request, body *tree.Node) route {
	if c.Schedule != nil || c.isCheap(searching, body) {
		return searching
	}
	original, selected := c.Problem, c.selected(body)
	if selected == body {
		return searching
	}
	// Upper bounds cannot tell, since every j might pick the same coordinate.
	if r := c.search(target, flattened(selected), false); worthwhile*r.cost.typical < searching.cost.typical {
		return r
	}
	c.Problem = original
	return searching
}

// selected rewrites each pick in a level that cannot locate.
func (c *catalog) selected(n *tree.Node) *tree.Node {
	if !n.Reads() {
		return n.Map(c.selected)
	}
	t, access := c.tensors[n.Tensor], *n
	fill := t.Fill
	if n.Kind == tree.Stored {
		fill = scalar.OfBool(false)
	}
	op := ignoring(fill)
	access.Indices = slices.Clone(n.Indices)
	var vars []*tree.Var
	var selections []*tree.Node
	for level, mode := range t.Format.Modes() {
		pick := n.Indices[mode].Pick
		if op == nil || pick == nil || pick.Free == 0 || t.Format.Kind(level).Full() || len(c.Statement.Vars) == tree.MaxVars {
			continue
		}
		m := c.addVar(t, level)
		vars, selections, access.Indices[mode] = append(vars, m), append(selections, c.selection(m, pick)), tree.Plain(m)
	}
	if len(vars) == 0 {
		return n
	}
	return tree.Reduction(op, vars, tree.Call(scalar.Choose, tree.Chain(scalar.And, selections), tree.New(access), tree.Constant(fill)))
}

// ignoring returns an operator whose identity is fill, or nil. Reducing one term by it gives that term.
func ignoring(fill scalar.Value) *scalar.Op {
	ops := []*scalar.Op{scalar.Add, scalar.Minimum, scalar.Maximum}
	switch fill.Type {
	case 0: // it is not known yet
		return nil
	case scalar.Bool:
		ops = []*scalar.Op{scalar.Or, scalar.And}
	}
	for _, op := range ops {
		if identity, ok := op.Identity(fill.Type); ok && identity.Same(fill) {
			return op
		}
	}
	return nil
}

// selection returns the matrix that is true where m is the picked coordinate, marked to be computed ahead.
func (c *catalog) selection(m *tree.Var, pick *tree.Node) *tree.Node {
	coordinate := tree.New(tree.Node{Kind: tree.Coordinate, Type: scalar.Int64, Vars: []*tree.Var{m}})
	equal := tree.Call(scalar.Equal, coordinate, tree.Converted(pick, scalar.Int64))
	matrix := tree.Call(scalar.Choose, equal, tree.Constant(scalar.OfBool(true)), tree.Constant(scalar.OfBool(false)))
	return ahead(c.marker(schedule.Precompute{Name: "picks_" + m.Name}), matrix)
}

// addVar gives the statement one more variable, which runs over a level of an operand.
func (c *catalog) addVar(t *tensor, level int) *tree.Var {
	problem, s, mode := *c.Problem, *c.Statement, t.Format.Mode(level)
	v := &tree.Var{Name: "m", ID: len(s.Vars), Walks: []tree.Mode{{Tensor: t.Ref, Mode: mode}}, Role: "a picked index"}
	for n := 2; slices.ContainsFunc(s.Vars, func(other *tree.Var) bool { return other.Name == v.Name }); n++ {
		v.Name = fmt.Sprint("m", n)
	}
	s.Vars = append(slices.Clip(s.Vars), v)
	problem.Statement, problem.Extents = &s, append(slices.Clip(problem.Extents), t.Levels[level].Extent)
	c.Problem = &problem
	c.measure(v, true)
	return v
}

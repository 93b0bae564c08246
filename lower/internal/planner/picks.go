package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/level"
)

// This file lets a picked index follow the entries. A(i,p(j)) searches a fiber for every
// j, which suits a few of them. For many, it becomes a product with a selection matrix:
// the sum over a new variable m of A(i,m), where P(j,m) marks m == p(j).

// withSelections gives the body that goes through selection matrices.
func (c *catalog) withSelections(body *tree.Node) []*tree.Node {
	if c.Schedule != nil {
		return nil
	}
	if selected := c.selected(body); selected != body {
		return []*tree.Node{selected}
	}
	return nil
}

// selected rewrites each pick in a level that must be searched.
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
	for l, mode := range t.Format.Modes() {
		pick := n.Indices[mode].Pick
		if op == nil || pick == nil || pick.Free == 0 || !level.IsStepped(t.Format, l) {
			continue
		}
		if m := c.addVar("m", "a picked index", tree.Mode{Tensor: t.Ref, Mode: mode}, t.Levels[l].Extent, t.levels[l].extent); m != nil {
			vars, selections, access.Indices[mode] = append(vars, m), append(selections, selection(m, pick)), tree.Plain(m)
		}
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

// selection returns the matrix that is true where m is the picked coordinate, asked for ahead.
func selection(m *tree.Var, pick *tree.Node) *tree.Node {
	coordinate := tree.New(tree.Node{Kind: tree.Coordinate, Type: scalar.Int64, Vars: []*tree.Var{m}})
	equal := tree.Call(scalar.Equal, coordinate, tree.Converted(pick, scalar.Int64))
	matrix := tree.Call(scalar.Choose, equal, tree.Constant(scalar.OfBool(true)), tree.Constant(scalar.OfBool(false)))
	return ahead(&tree.Tensor{Name: "picks_" + m.Name}, matrix)
}

package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/level"
)

// This file runs an access backwards, from the operand's entries to the coordinates that read
// them. A(i,p(j)) searches a fiber for every j, which suits a few of them. For many, it becomes
// the sum over a new variable m of A(i,m) where m == p(j), and the loops may come in any order.

// withAccessesBackwards gives the body with every such index replaced, with only those that need a search, and in stages.
func (c *catalog) withAccessesBackwards(body *tree.Node) (others []*tree.Node) {
	computed := c.backwards(body, func(t *tensor, l int, x tree.Index) bool {
		isMixed := x.Free()&(x.Free()-1) != 0
		if t.Format.IsDense() {
			return isMixed && c.isNarrow(t.levels[l].extent, x)
		}
		return x.Pick != nil || isMixed
	})
	searched := c.backwards(body, isSearched)
	if computed != body {
		others = append(others, computed)
	}
	if searched != body {
		others = append(others, c.withStored(searched, c.storable(searched)...))
	}
	if staged := c.staged(body); staged != body {
		others = append(others, staged)
	}
	return others
}

func isSearched(t *tensor, l int, x tree.Index) bool {
	return x.Pick != nil && level.IsStepped(t.Format, l)
}

// staged picks the columns of A(p(i),p(j)) in every row first, as those lie, and then picks rows of that.
func (c *catalog) staged(n *tree.Node) *tree.Node {
	if n.Kind != tree.Access {
		return n.Map(c.staged)
	}
	if c.backwards(n, isSearched) == n {
		return n
	}
	rows := c.backwards(n, func(t *tensor, l int, x tree.Index) bool { return l == 0 && x.Pick != nil && !isSearched(t, l, x) })
	if rows.Kind != tree.Reduce {
		return n
	}
	row := rows.Args[0].Args[1]
	columns := c.backwards(row, isSearched)
	return rows.Replace(row, ahead(new(tree.Tensor), c.withStored(columns, c.storable(columns)...)))
}

// isNarrow reports whether an index mostly misses a mode of some extent, as abs(i - j) does that of a short filter.
func (c *catalog) isNarrow(extent amount, x tree.Index) bool {
	return !slices.ContainsFunc(x.Free().Filter(c.Statement.Vars), func(v *tree.Var) bool { return c.extent(v).actual < tinyBeside*extent.actual })
}

// backwards rewrites the chosen indices of each access. Functions of the access alone go
// with it, so that its sum can still join a product around it.
func (c *catalog) backwards(n *tree.Node, chosen func(t *tensor, level int, x tree.Index) bool) *tree.Node {
	access := n
	for access.Kind == tree.Apply && len(access.Args) == 1 {
		access = access.Args[0]
	}
	if !access.Reads() {
		return n.Map(func(child *tree.Node) *tree.Node { return c.backwards(child, chosen) })
	}
	t, direct, s := c.tensors[access.Tensor], *access, c.Sparsity(n)
	direct.Indices = slices.Clone(access.Indices)
	var vars []*tree.Var
	var equations []*tree.Node
	for l, mode := range t.Format.Modes() {
		if x := access.Indices[mode]; !x.Inside && x.Free() != 0 && s.Known() && chosen(t, l, x) {
			if m := c.addVar("m", "a computed index", tree.Mode{Tensor: t.Ref, Mode: mode}, t.Levels[l].Extent, t.levels[l].extent); m != nil {
				vars, equations, direct.Indices[mode] = append(vars, m), append(equations, tree.Call(scalar.Equal, tree.CoordinateOf(m), x.Node())), tree.Plain(m)
			}
		}
	}
	if len(vars) == 0 {
		return n
	}
	fill := tree.Constant(s.Value)
	if op := ignoring(s.Value); op != nil {
		return tree.Reduction(op, vars, tree.Call(scalar.Choose, tree.Chain(scalar.And, equations), n.Replace(access, tree.New(direct)), fill))
	}
	// No reduction ignores the fill, so only the pattern is found backwards.
	found := tree.Reduction(scalar.Or, vars, tree.Chain(scalar.And, append(equations, storedIn(tree.New(direct)))))
	return tree.Call(scalar.Choose, found, n, fill)
}

// storedIn returns the condition that an access finds an entry.
func storedIn(access *tree.Node) *tree.Node {
	stored := *access
	stored.Kind, stored.Type = tree.Stored, scalar.Bool
	return &stored
}

// ignoring returns an operator whose identity is fill, or nil. Reducing one term by it gives that term.
func ignoring(fill scalar.Value) *scalar.Op {
	ops := []*scalar.Op{scalar.Add, scalar.Minimum, scalar.Maximum}
	if fill.Type == scalar.Bool {
		ops = []*scalar.Op{scalar.Or, scalar.And}
	}
	for _, op := range ops {
		if identity, ok := op.Identity(fill.Type); ok && identity.Same(fill) {
			return op
		}
	}
	return nil
}

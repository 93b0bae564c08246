package planner

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// withoutFill gives other forms of a reduction whose body's fill is not the identity. As it
// stands it must be an innermost loop, which counts its terms; these leave more orders open.
func (c *catalog) withoutFill(n *tree.Node) (others []*tree.Node) {
	const mostVars = 4 // beyond which there are too many ways to peel them
	if other, ok := c.counted(n); ok {
		others = append(others, other)
	}
	for _, v := range n.Vars {
		if 1 < len(n.Vars) && len(n.Vars) <= mostVars {
			others = append(others, tree.Reduction(n.Op, (^tree.Set(v)).Filter(n.Vars), tree.Reduction(n.Op, []*tree.Var{v}, n.Args[0])))
		}
	}
	return others
}

// counted rewrites a reduction whose body's fill is not the identity into two that
// may ignore what they do not visit: one of the terms inside the support, and one
// that counts them, so that the fill can be folded in for the rest.
func (c *catalog) counted(n *tree.Node) (*tree.Node, bool) {
	body := n.Args[0]
	identity, ok := n.Op.Identity(n.Type)
	s := c.Sparsity(body)
	if !ok || !c.countable(n.Vars) || n.Free == 0 || sparsity.Open(s.Support) || s.Support.IsNever() {
		return nil, false
	}
	connect := func(op *scalar.Op) func(...*tree.Node) *tree.Node {
		return func(terms ...*tree.Node) *tree.Node { return tree.Chain(op, terms) }
	}
	entries := s.Support.Keeping(func(f sparsity.Fact) bool { return f.IsEntry() && f.Node.Free.Within(body.Free) })
	if entries.IsAlways() {
		return nil, false
	}
	inside := formula.Fold(entries, func(f sparsity.Fact) *tree.Node {
		stored := *f.Node
		stored.Kind, stored.Type = tree.Stored, scalar.Bool
		return &stored
	}, connect(scalar.And), connect(scalar.Or))
	partial := tree.Reduction(n.Op, n.Vars, tree.Call(scalar.Choose, inside, body, tree.Constant(identity)))
	count := tree.Reduction(scalar.Add, n.Vars, tree.Converted(inside, scalar.Int64))
	var lengths []*tree.Node
	for _, v := range n.Vars {
		lengths = append(lengths, tree.LengthOf(v))
	}
	return tree.Folding(n.Op, partial, s.Fill, tree.Call(scalar.Subtract, tree.Chain(scalar.Multiply, lengths), count)), true
}

// countable reports whether an int64 holds the number of coordinates over vars. A
// kernel may be written out, and then meet any extents that its coordinates can hold.
func (c *catalog) countable(vars []*tree.Var) bool {
	return len(vars) == 1 || len(vars) == 2 && !slices.ContainsFunc(vars, func(v *tree.Var) bool { return c.Extents[v.ID].Bound() > math.MaxInt32 })
}

package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file cuts an expression of very many operands into several steps. A C compiler takes
// far more than linear time over one large function, and a merge of n cursors pays for
// all n at each coordinate.

// widestNest is the most that one nest reads. A dense access weighs 1.
const (
	widestNest    = 64
	weightOfMerge = 4 // an access that may need a cursor
)

// narrowed returns n with enough of its parts asked for ahead that no nest is too wide.
func (c *catalog) narrowed(n *tree.Node) *tree.Node {
	if c.Schedule != nil || !n.Loops && c.weight(n) <= widestNest {
		return n
	}
	if n.Kind == tree.Apply && n.Op.Is(scalar.Commutative|scalar.Associative) && c.weight(n) > widestNest {
		return c.narrowedChain(n.Op, n.Operands(n.Op))
	}
	n = n.Map(c.narrowed)
	for _, arg := range slices.SortedStableFunc(slices.Values(n.Args), func(a, b *tree.Node) int { return c.weight(b) - c.weight(a) }) {
		if n.Kind == tree.Apply && c.weight(n) > widestNest {
			n = n.Replace(arg, c.setAside(arg))
		}
	}
	return n
}

// narrowedChain joins operands in groups, and those groups likewise.
func (c *catalog) narrowedChain(op *scalar.Op, operands []*tree.Node) *tree.Node {
	var groups, group []*tree.Node
	weight := 0
	for _, operand := range operands {
		operand = c.narrowed(operand)
		if weight+c.weight(operand) > widestNest && len(group) > 0 {
			groups, group, weight = append(groups, c.setAside(tree.Chain(op, group))), nil, 0
		}
		group, weight = append(group, operand), weight+c.weight(operand)
	}
	if len(groups) == 0 {
		return tree.Chain(op, group)
	}
	groups = append(groups, c.setAside(tree.Chain(op, group)))
	if whole := tree.Chain(op, groups); c.weight(whole) <= widestNest || len(whole.Operands(op)) >= len(operands) {
		return whole
	}
	return c.narrowedChain(op, groups)
}

// setAside asks for n ahead, unless it would be far larger than its operands, as a sum of outer products is.
func (c *catalog) setAside(n *tree.Node) *tree.Node {
	const roomier = 4
	var operands float64
	n.Walk(func(part *tree.Node) {
		if part.Reads() {
			operands += c.tensors[part.Tensor].entries().typical
		}
	})
	if p := (planner{catalog: c}); c.weight(n) <= weightOfMerge || recurs(n) || p.projection(c.Sparsity(n).Support, n.Free, 0).typical > roomier*operands {
		return n
	}
	return ahead(new(tree.Tensor), n)
}

// weight says how much code n puts into its reader's nest. A reduction counts as one
// operand unless it is taken in, which is not done where that makes the nest too wide.
func (c *catalog) weight(n *tree.Node) int { return c.weigh(n, false) }

func (c *catalog) weigh(n *tree.Node, inlined bool) (weight int) {
	switch temporary := n.Kind == tree.Ahead || n.Kind == tree.Reduce && !inlined; {
	case temporary && c.Sparsity(n).Support.IsAlways():
		return 1
	case temporary:
		return weightOfMerge
	case n.Reads() && c.tensors[n.Tensor].Format.IsDense():
		weight = 1
	case n.Reads():
		weight = weightOfMerge
	}
	for _, child := range n.Children() {
		weight += c.weigh(child, inlined)
	}
	return weight
}

package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// term is a reduction of a product whose operator distributes over the
// reduction's. Its factors may be moved out of any sum that they do not mention.
type term struct {
	op      *scalar.Op
	product *scalar.Op // nil if op has none, and then there is one factor
	vars    []*tree.Var
	factors []*tree.Node
}

// termOf takes a Reduce node apart.
func termOf(n *tree.Node) term {
	t := term{op: n.Op, vars: n.Vars}
	if body := n.Args[0]; body.Kind == tree.Apply && body.Op.DistributesOver(n.Op, n.Type) {
		t.product = body.Op
	} else if products := n.Op.Products(n.Type); len(products) > 0 {
		t.product = products[0]
	}
	t.factors = n.Args[0].Operands(t.product)
	return t
}

func (t term) body() *tree.Node { return tree.Chain(t.product, t.factors) }

func (t term) node() *tree.Node { return tree.Reduction(t.op, t.vars, t.body()) }

// without returns the term with some variables no longer reduced.
func (t term) without(vars tree.VarSet) term {
	t.vars = (^vars).Filter(t.vars)
	return t
}

// flattened makes each term as large as it can be, by drawing the reductions
// among a product's factors out around all of it. The planner then has every
// order to choose from, whichever the user wrote.
func flattened(n *tree.Node) *tree.Node {
	n = n.Map(flattened)
	var t term
	switch {
	case n.Kind == tree.Reduce:
		t = termOf(n)
	case n.Kind == tree.Apply && n.Loops && n.Op.Is(scalar.Associative):
		t.product, t.factors = n.Op, n.Operands(n.Op)
	default:
		return n
	}
	factors := t.factors
	t.factors = nil
	for _, factor := range factors {
		// Two factors that each reduce over one variable must stay apart.
		joins := factor.Kind == tree.Reduce && tree.Set(factor.Vars...)&tree.Set(t.vars...) == 0 &&
			(factor.Op == t.op || t.op == nil && t.product.DistributesOver(factor.Op, factor.Type))
		if !joins {
			t.factors = append(t.factors, factor)
			continue
		}
		t.op, t.vars, t.factors = factor.Op, slices.Concat(t.vars, factor.Vars), append(t.factors, factor.Args[0].Operands(t.product)...)
	}
	if t.op == nil {
		return n
	}
	return t.node()
}

// factored is the product of the term's factors with each reduction around only
// those that it must span.
func (t term) factored() *tree.Node {
	if len(t.vars) == 0 || t.product == nil {
		return t.node()
	}
	var groups []term
	unused := tree.Set(t.vars...)
	for _, factor := range t.factors {
		group := term{t.op, t.product, factor.Free.Filter(t.vars), []*tree.Node{factor}}
		unused &^= factor.Free
		groups = slices.DeleteFunc(groups, func(other term) bool {
			shared := tree.Set(other.vars...)&factor.Free != 0
			if shared {
				group.vars = (tree.Set(other.vars...) | tree.Set(group.vars...)).Filter(t.vars)
				group.factors = slices.Concat(other.factors, group.factors)
			}
			return shared
		})
		groups = append(groups, group)
	}
	if unused != 0 || len(groups) == 1 {
		return t.node()
	}
	nodes := make([]*tree.Node, len(groups))
	for n, group := range groups {
		nodes[n] = group.node()
	}
	return tree.Chain(t.product, nodes)
}

// factoredAll factors the outermost terms in n.
func factoredAll(n *tree.Node) *tree.Node {
	if n.Kind == tree.Reduce {
		return termOf(n).factored()
	}
	return n.Map(factoredAll)
}

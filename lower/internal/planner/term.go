package planner

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// term is a reduction of a product whose operator distributes over the
// reduction's. Its factors may be moved out of any sum that they do not mention.
type term struct {
	op      *scalar.Op
	product *scalar.Op // nil if op has none, and then there is one factor
	vars    []*tree.Var
	factors []*tree.Node
}

// productOf returns the operator that distributes over op in type t, or nil.
// Integers wrap, so addition distributes over min and max only for floats.
func productOf(op *scalar.Op, t scalar.Type) *scalar.Op {
	switch {
	case op == scalar.Add && t != scalar.Bool:
		return scalar.Multiply
	case op == scalar.Or:
		return scalar.And
	case (op == scalar.Minimum || op == scalar.Maximum) && t.Kind() == scalar.Floating:
		return scalar.Add
	}
	return nil
}

// termOf takes a Reduce node apart.
func termOf(n *tree.Node) term {
	t := term{op: n.Op, product: productOf(n.Op, n.Type), vars: n.Vars}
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
			(factor.Op == t.op || t.op == nil && productOf(factor.Op, factor.Type) == t.product)
		if !joins {
			t.factors = append(t.factors, factor)
			continue
		}
		inner := termOf(factor)
		t.op, t.vars, t.factors = inner.op, slices.Concat(t.vars, inner.vars), append(t.factors, inner.factors...)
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

// factoredThroughout factors every term in n.
func factoredThroughout(n *tree.Node) *tree.Node {
	if n = n.Map(factoredThroughout); n.Kind == tree.Reduce {
		return termOf(n).factored()
	}
	return n
}

// early splits off the factors that mention v as a term of their own, reduced over
// every variable that only they mention. It returns the rest around that inner term.
func (t term) early(v *tree.Var) (outer, inner *tree.Node, ok bool) {
	part, rest := term{op: t.op, product: t.product}, term{op: t.op, product: t.product}
	var outside tree.VarSet
	for _, factor := range t.factors {
		if factor.Free.Has(v) {
			part.factors = append(part.factors, factor)
		} else {
			rest.factors, outside = append(rest.factors, factor), outside|factor.Free
		}
	}
	if len(part.factors) == 0 {
		return nil, nil, false
	}
	if part.vars = (part.body().Free &^ outside).Filter(t.vars); len(rest.factors) == 0 {
		part.vars = []*tree.Var{v}
	}
	inner = part.node()
	rest.vars, rest.factors = t.without(tree.Set(part.vars...)).vars, append(rest.factors, inner)
	return rest.node(), inner, len(rest.factors) > 1 || len(rest.vars) > 0
}

// counted rewrites a reduction whose body's fill is not the identity into two that
// may ignore what they do not visit: one of the terms inside the support, and one
// that counts them, so that the fill can be folded in for the rest.
func (c *catalog) counted(n *tree.Node) (*tree.Node, bool) {
	body := n.Args[0]
	identity, ok := n.Op.Identity(n.Type)
	s := c.Sparsity(body)
	if !ok || !c.countable(n.Vars) || n.Free == 0 || c.Neutral(n.Op, body) || sparsity.Open(s.Support) || s.Support.IsNever() {
		return nil, false
	}
	connect := func(op *scalar.Op) func(...*tree.Node) *tree.Node {
		return func(terms ...*tree.Node) *tree.Node { return tree.Chain(op, terms) }
	}
	entries := formula.Substitute(s.Support, func(f sparsity.Fact) sparsity.Support {
		if f.Kind != sparsity.Present || !f.Node.Free.Within(body.Free) {
			return formula.Always[sparsity.Fact]()
		}
		return formula.Only(f)
	})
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
	return len(vars) == 1 || len(vars) == 2 && !slices.ContainsFunc(vars, func(v *tree.Var) bool { return c.extent(v).actual > math.MaxInt32 })
}

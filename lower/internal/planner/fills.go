package planner

import (
	"math"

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
	if c.relatesEntries(n) {
		s = c.Reducing(body, n.Free)
	}
	inside := c.insideOf(body, s.Support, func(f sparsity.Fact) bool { return f.IsEntry() || c.IsRelation(f) })
	if !ok || n.Free == 0 || inside == nil {
		return nil, false
	}
	partial := tree.Reduction(n.Op, n.Vars, tree.Call(scalar.Choose, inside, body, tree.Constant(identity)))
	count := countOf(n.Vars, inside)
	return c.foldedRest(n, partial, s, count), !c.mayNeedCounting(partial) && !c.mayNeedCounting(count)
}

// mayNeedCounting reports whether a reduction has terms that it need not visit, but cannot ignore.
func (c *catalog) mayNeedCounting(n *tree.Node) bool {
	return !c.Neutral(n.Op, n.Args[0]) || c.relatesEntries(n)
}

// relatesEntries reports whether a reduction compares an index with a sparse operand's values, as
// their histogram does. The relation hides that operand's fill, which is a term like any other.
func (c *catalog) relatesEntries(n *tree.Node) bool {
	s := c.Sparsity(n.Args[0]).Support
	return sparsity.Open(s) && !sparsity.Open(c.Reducing(n.Args[0], n.Free).Support) && s.Mentions(func(f sparsity.Fact) bool {
		return c.IsRelation(f) && f.Node.Any(func(part *tree.Node) bool { return part.Reads() && !c.tensors[part.Tensor].Format.IsDense() })
	})
}

// insideOf returns a condition, on some kinds of fact, that holds throughout a support of n; or nil.
func (c *catalog) insideOf(n *tree.Node, s sparsity.Support, kinds func(sparsity.Fact) bool) *tree.Node {
	s = s.Keeping(func(f sparsity.Fact) bool { return kinds(f) && f.Node.Free.Within(n.Free) })
	if s.IsAlways() || s.IsNever() {
		return nil
	}
	connect := func(op *scalar.Op) func(...*tree.Node) *tree.Node {
		return func(terms ...*tree.Node) *tree.Node { return tree.Chain(op, terms) }
	}
	return formula.Fold(s, func(f sparsity.Fact) *tree.Node {
		switch f.Kind {
		case sparsity.Present:
			return storedIn(f.Node)
		case sparsity.IsFalse:
			return tree.Call(scalar.Not, f.Node)
		}
		return f.Node
	}, connect(scalar.And), connect(scalar.Or))
}

// countOf returns the number of coordinates over vars at which a condition holds.
func countOf(vars []*tree.Var, condition *tree.Node) *tree.Node {
	return tree.Reduction(scalar.Add, vars, tree.Converted(condition, scalar.Int64))
}

// foldedRest folds a fill into a partial value of the reduction n, once for each of its terms
// beyond a count. An int64 may not hold their number, so it is taken a variable at a time: the
// count is rounded up to whole rows, and a row of fills is the next variable's fill.
func (c *catalog) foldedRest(n, partial *tree.Node, s sparsity.Sparsity, count *tree.Node) *tree.Node {
	vars, fill := n.Vars, s.Fill
	identity, _ := n.Op.Identity(n.Type)
	for ; !c.countable(vars); vars = vars[1:] {
		length, lacking := tree.LengthOf(vars[0]), tree.Call(scalar.Negative, count)
		partial = tree.Folding(n.Op, partial, fill, tree.Call(scalar.Mod, lacking, length))
		if count = tree.Call(scalar.Negative, tree.Call(scalar.FloorDivide, lacking, length)); !c.Stable(n.Op, s) {
			fill = tree.Folding(n.Op, tree.Constant(identity), fill, length)
		}
	}
	return tree.Folding(n.Op, partial, fill, tree.Call(scalar.Subtract, tree.Chain(scalar.Multiply, lengthsOf(vars)), count))
}

func lengthsOf(vars []*tree.Var) (lengths []*tree.Node) {
	for _, v := range vars {
		lengths = append(lengths, tree.LengthOf(v))
	}
	return lengths
}

// countable reports whether an int64 holds the number of coordinates over vars.
func (c *catalog) countable(vars []*tree.Var) bool {
	return c.Fits(tree.Chain(scalar.Multiply, lengthsOf(vars)))
}

// withGuardsCounted serves a reduction of where(guard, e, z) in which e has a fill that is
// not z, as in the greatest of each group of a sparse matrix's rows. It need visit only e's
// entries, if it counts how often the guard holds.
func (c *catalog) withGuardsCounted(body *tree.Node) []*tree.Node {
	if other := c.guardsCounted(body); other != body {
		return []*tree.Node{other}
	}
	return nil
}

func (c *catalog) guardsCounted(n *tree.Node) *tree.Node {
	if n = n.Map(c.guardsCounted); n.Kind != tree.Reduce || n.Args[0].Kind != tree.Apply || !n.Args[0].Op.Selects() {
		return n
	}
	guard, e, z := n.Args[0].Args[0], n.Args[0].Args[1], c.Sparsity(n.Args[0].Args[2])
	s, inside := c.Sparsity(e), c.insideOf(e, c.Sparsity(e).Support, sparsity.Fact.IsEntry)
	value, ok := n.Op.Identity(n.Type)
	if !ok || inside == nil || !z.Support.IsNever() || z.Known() && s.Is(z.Value) || c.volume(tree.Set(n.Vars...)).actual >= math.MaxInt64 {
		return n
	}
	identity, both := tree.Constant(value), tree.Call(scalar.And, guard, inside)
	partial, guarded, visited := tree.Reduction(n.Op, n.Vars, tree.Call(scalar.Choose, both, e, identity)), countAll(n.Vars, guard), countOf(n.Vars, both)
	if n.Op.Is(scalar.Idempotent) { // in a form whose range is plain
		partial = tree.Call(n.Op, partial, tree.Call(scalar.Choose, tree.Call(scalar.Greater, guarded, visited), s.Fill, identity))
	} else {
		partial = tree.Folding(n.Op, partial, s.Fill, tree.Call(scalar.Subtract, guarded, visited))
	}
	if z.Is(value) {
		return partial
	}
	return c.foldedRest(n, partial, z, guarded)
}

// countAll is countOf as a product, whose independent factors are then counted apart.
func countAll(vars []*tree.Var, condition *tree.Node) *tree.Node {
	factors := lengthsOf((^condition.Free).Filter(vars))
	for _, part := range condition.Operands(scalar.And) {
		factors = append(factors, tree.Converted(part, scalar.Int64))
	}
	return tree.Reduction(scalar.Add, condition.Free.Filter(vars), tree.Chain(scalar.Multiply, factors))
}

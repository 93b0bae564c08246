package planner

import (
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file distributes products over sums, where that lowers the order of the work. In
// (A(i,j) - m(j)) * x(j), the difference has an entry everywhere, but A*x follows the
// entries of A, and m*x is one dot product.

// mostSummands bounds the terms that one distribution gives.
const mostSummands = 16

// orDistributed returns a route for the reduction body with its product distributed, if
// best is costly and that is far cheaper. Otherwise it returns best.
func (p *planner) orDistributed(best route, target request, body *tree.Node, parts []part) route {
	if !p.byActual || p.Schedule != nil || p.isCheap(best.cost(), body, wideMargin) {
		return best
	}
	// A part may be worth opening up, as sum[r](U(i,r) * V(j,r)) is, unless it is a vector.
	body, earlier := withMatricesTakenIn(body, parts)
	sum := p.distributed(termOf(body))
	if sum == nil {
		return best
	}
	target.drops = target.drops || p.drops(sum)
	r := p.route(target, p.contracted(flattened(sum)))
	r.earlier = joined(earlier, r.earlier)
	// The terms may cancel, which is not worth risking for loops that are only quicker and no shorter.
	if p.beats(r.cost().actual, best.cost().actual, wideMargin) && r.cost().iterations < best.cost().iterations {
		return r
	}
	return best
}

// summand is a product with a sign.
type summand struct {
	negative bool
	factors  []*tree.Node
}

// distributed returns a term as a sum of terms, or nil if none of its factors is a sum that fills in.
func (c *catalog) distributed(t term) *tree.Node {
	if t.product == nil {
		return nil
	}
	summands := c.expand(t, t.body())
	if len(summands) == 1 {
		return nil
	}
	var sum *tree.Node
	for _, s := range summands {
		factors, ok := c.apart(s.factors)
		if !ok {
			return nil
		}
		part := term{t.op, t.product, t.vars, factors}
		// A sum of equal terms is a multiple of one.
		for _, v := range (^part.body().Free).Filter(t.vars) {
			if t.op == scalar.Add {
				part = part.without(tree.Set(v))
				part.factors = append(part.factors, tree.Converted(tree.LengthOf(v), part.factors[0].Type))
			}
		}
		switch n := part.node(); {
		case sum != nil && s.negative:
			sum = tree.Call(scalar.Subtract, sum, n)
		case sum != nil:
			sum = tree.Call(t.op, sum, n)
		case s.negative:
			sum = tree.Call(scalar.Negative, n)
		default:
			sum = n
		}
	}
	return sum
}

// expand returns n as a sum of products in t's semiring.
func (c *catalog) expand(t term, n *tree.Node) []summand {
	if n.Kind == tree.Apply && n.Op == t.product {
		left, right := c.expand(t, n.Args[0]), c.expand(t, n.Args[1])
		if len(left)*len(right) > mostSummands {
			right = whole(n.Args[1])
		}
		return multiplied(left, right)
	}
	if summands := c.expandFactor(t, n); len(summands) > 1 && len(summands) <= mostSummands {
		return summands
	}
	return whole(n)
}

func whole(n *tree.Node) []summand { return []summand{{factors: []*tree.Node{n}}} }

// expandFactor does the same for what is no product, or returns nil.
func (c *catalog) expandFactor(t term, n *tree.Node) []summand {
	if n.Kind != tree.Apply || len(n.Args) == 0 {
		return nil
	}
	first := func() []summand { return c.expand(t, n.Args[0]) }
	if n.Op == t.op && c.fillsIn(t, n) {
		return slices.Concat(first(), c.expand(t, n.Args[1]))
	}
	if t.op != scalar.Add {
		return nil
	}
	switch {
	case n.Op == scalar.Subtract && c.fillsIn(t, n):
		return slices.Concat(first(), negated(c.expand(t, n.Args[1])))
	case n.Op == scalar.Negative:
		return negated(first())
	case n.IsSquare():
		return multiplied(first(), first())
	case n.Op == scalar.Divide:
		return multiplied(first(), whole(reciprocal(n.Args[1])))
	case widens(n) && n.Args[0].Type.Kind() != scalar.Unsigned: // whose differences wrap
		return converted(first(), n.Type)
	}
	return nil
}

// fillsIn reports whether a sum over several variables is costlier than its operands: one of
// them is sparse where the sum is not, or is built from factors over fewer variables.
func (c *catalog) fillsIn(t term, sum *tree.Node) bool {
	isSparse := func(n *tree.Node) bool {
		return c.Neutral(t.op, n) && !c.Sparsity(n).Support.Holds(func(f sparsity.Fact) bool { return !f.IsEntry() || !sum.Free.Within(f.Node.Free) })
	}
	return bits.OnesCount64(uint64(sum.Free)) > 1 && !isSparse(sum) &&
		sum.Any(func(n *tree.Node) bool {
			return n.Kind == tree.Literal || n.Reads() && (isSparse(n) || !sum.Free.Within(n.Free))
		})
}

func negated(sum []summand) (result []summand) {
	for _, s := range sum {
		result = append(result, summand{!s.negative, s.factors})
	}
	return result
}

func converted(sum []summand, t scalar.Type) (result []summand) {
	for _, s := range sum {
		factors := make([]*tree.Node, len(s.factors))
		for n, factor := range s.factors {
			factors[n] = castInside(factor, t)
		}
		result = append(result, summand{s.negative, factors})
	}
	return result
}

func multiplied(left, right []summand) (product []summand) {
	for _, a := range left {
		for _, b := range right {
			product = append(product, summand{a.negative != b.negative, slices.Concat(a.factors, b.factors)})
		}
	}
	return product
}

// apart gives fresh variables to a reduction that is a factor twice, so that the two can join
// one term. It fails if there is no room for one, or no mode to give it its extent.
func (c *catalog) apart(factors []*tree.Node) (_ []*tree.Node, ok bool) {
	var reduced tree.VarSet
	factors = slices.Clone(factors)
	for n, factor := range factors {
		if factor.Kind != tree.Reduce {
			continue
		}
		for _, v := range reduced.Filter(factor.Vars) {
			if len(v.Walks) == 0 {
				return nil, false
			}
			fresh := c.addVar(v.Name, "a copy of "+v.Name, v.Walks[0], c.Extents[v.ID], c.extent(v))
			if fresh == nil {
				return nil, false
			}
			factors[n] = factors[n].Renamed(v, fresh)
		}
		reduced |= tree.Set(factor.Vars...)
	}
	return factors, true
}

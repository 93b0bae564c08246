package notation

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// placeSums sums body over every variable that is neither free nor bound.
func (c *checker) placeSums(body *tree.Node, free []*tree.Var) *tree.Node {
	for _, v := range c.unbound {
		if !slices.Contains(free, v) {
			body = c.sink(body, v)
		}
	}
	return body
}

// sink moves the sum over v as far into n as it goes: through a minus sign, into
// the terms that mention v, into the only factor or the numerator that does, and
// through other implicit sums.
func (c *checker) sink(n *tree.Node, v *tree.Var) *tree.Node {
	if !n.Free.Has(v) {
		return n
	}
	passes := c.implicit[n]
	if n.Kind == tree.Apply {
		first, last := n.Args[0].Free.Has(v), n.Args[len(n.Args)-1].Free.Has(v)
		passes = n.Op == scalar.Negative || n.Op == scalar.Add || n.Op == scalar.Subtract ||
			n.Op == scalar.Multiply && first != last || n.Op == scalar.Divide && !last
	}
	if !passes {
		sum := tree.Reduction(scalar.Add, []*tree.Var{v}, n)
		c.implicit[sum] = true
		return sum
	}
	sunk := n.Map(func(child *tree.Node) *tree.Node { return c.sink(child, v) })
	c.implicit[sunk] = c.implicit[n]
	return sunk
}

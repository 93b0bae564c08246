package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// canonicalBody returns the statement's body typed and flattened, in a form that does not depend on its spelling.
func (c *catalog) canonicalBody() (*tree.Node, error) {
	body, err := c.typedBody()
	if err != nil {
		return nil, err
	}
	body.Walk(func(n *tree.Node) {
		for _, v := range n.Vars {
			if n.Kind == tree.Reduce {
				c.written[v] = len(c.written)
			}
		}
	})
	body = tree.Canonical(c.Statement.Free, c.withPrecomputes(flattened(body)), c.describeTensor, describeOperator)
	return shared(body, map[*tree.Tensor][]*tree.Node{}), nil
}

func (c *catalog) typedBody() (*tree.Node, error) {
	typing := tree.Typing{Of: func(t *tree.Tensor) scalar.Type { return c.tensors[t].Type }, Result: c.Type, Absent: c.Absent}
	for _, v := range c.Statement.Vars {
		if c.Extents[v.ID] == 0 {
			typing.Empty |= tree.Set(v)
		}
	}
	return c.Statement.Typed(typing)
}

// shared makes equal accesses one node, which is then tested and loaded once.
func shared(n *tree.Node, seen map[*tree.Tensor][]*tree.Node) *tree.Node {
	if n = n.Map(func(child *tree.Node) *tree.Node { return shared(child, seen) }); n.Kind != tree.Access {
		return n
	}
	for _, earlier := range seen[n.Tensor] {
		if slices.EqualFunc(earlier.Indices, n.Indices, tree.Index.Same) {
			return earlier
		}
	}
	seen[n.Tensor] = append(seen[n.Tensor], n)
	return n
}

// describeTensor says all that can make a kernel treat two tensors differently.
func (c *catalog) describeTensor(ref *tree.Tensor) string {
	t := c.tensors[ref]
	if t == nil {
		return "" // only its extent is used
	}
	text := cmp.Or(t.stored, &t.Layout).Format.String() + t.Type.String()
	for _, level := range t.Levels {
		text += level.Crd.String()
	}
	if t.Fill.Type != 0 && t.Fill.ShapesCode() {
		text += t.Fill.String()
	}
	return text
}

// describeOperator names a built-in, and sums up a user's operator without its names.
func describeOperator(op *scalar.Op) string {
	definition, ok := op.Definition.(ir.Definition)
	if !ok {
		return op.Name
	}
	return fmt.Sprintf("%x", ir.Fingerprint(definition.Func()))
}

// Package lower turns a statement and its operands' formats into a plan, and the
// plan's loop nests into IR. There is one mechanism for every program: no kernel
// is recognised by name or by pattern.
//
// A statement goes through these stages, each in a file or two of its own.
//
//   - Support (support.go). Each subexpression gets a fill, and a formula over the
//     operands that says where it may differ from that fill.
//   - Terms (term.go). Reductions are drawn out around the products that they
//     distribute over, so that every order of summing is open.
//   - Planning (planner.go, place.go, result.go). A search by cost (bound.go) splits
//     the statement into nests, orders their loops, stores anew any operand that
//     disagrees, and picks a way to write each result. Many picked indices become
//     a product with a selection matrix (picks.go).
//   - Emission (step.go). Each loop steps one cursor for each sparse level
//     (cursor.go) and visits what the support allows (loop.go), in code that is
//     linear in the number of operands. Values are computed in the outermost loop
//     where they can be (value.go, reduce.go, workspace.go).
//
// The package serves package taco. Its types are internal to the module, and no
// other program can construct its arguments.
package lower

import (
	"fmt"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/tree"
)

// Statement plans a statement and generates its kernels.
func Statement(problem *plan.Problem) (*plan.Plan, error) {
	c := newCatalog(problem)
	body, err := c.typedBody()
	if err != nil {
		return nil, err
	}
	body = tree.Canonical(problem.Statement.Free, c.markPrecomputes(flattened(body)), c.describeTensor, describeOperator)
	body = shared(body, map[string]*tree.Node{})
	target := c.final(body)
	route := c.withSelections(c.choose(target, body), target, body)
	if c.err != nil {
		return nil, c.err
	}
	a := newAssembly(c)
	a.addRoute(route)
	if c.err != nil {
		return nil, c.err
	}
	return a.plan, nil
}

func (c *catalog) typedBody() (*tree.Node, error) {
	typing := tree.Typing{Of: func(t *tree.Tensor) scalar.Type { return c.tensors[t].Type }, Result: c.Type}
	for _, v := range c.Statement.Vars {
		if c.Extents[v.ID] == 0 {
			typing.Empty |= tree.Set(v)
		}
	}
	return c.Statement.Typed(typing)
}

// shared makes equal accesses one node, which is then tested and loaded once.
func shared(n *tree.Node, seen map[string]*tree.Node) *tree.Node {
	if n = n.Map(func(child *tree.Node) *tree.Node { return shared(child, seen) }); n.Kind != tree.Access {
		return n
	}
	key := fmt.Sprintf("%p", n.Tensor)
	for _, x := range n.Indices {
		key += indexKey(x)
	}
	if seen[key] == nil {
		seen[key] = n
	}
	return seen[key]
}

// describeTensor says all that can make a kernel treat two tensors differently.
func (c *catalog) describeTensor(ref *tree.Tensor) string {
	t := c.tensors[ref]
	if t == nil {
		return "" // only its extent is used
	}
	text := t.Format.String() + t.Type.String()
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

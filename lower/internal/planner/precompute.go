package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file finds the parts that a schedule asks to have computed ahead. Each is
// wrapped in a marker, an operator that does nothing but keep the part whole until
// the planner takes it out.

// markPrecomputes wraps the first occurrence of each part in a flattened body.
func (c *catalog) markPrecomputes(body *tree.Node) *tree.Node {
	if c.Schedule == nil {
		return body
	}
	for _, request := range c.Schedule.Precomputes {
		marked := mark(body, bare(request.Part), c.marker(request))
		if marked == body {
			c.fail("%s: the expression is no part of %s", request.Command, c.Statement.Text)
		}
		body = marked
	}
	return body
}

func (c *catalog) marker(request schedule.Precompute) *tree.Tensor {
	marker := &tree.Tensor{Name: request.Name}
	c.markers[marker] = request
	return marker
}

func ahead(marker *tree.Tensor, n *tree.Node) *tree.Node {
	return tree.New(tree.Node{Kind: tree.Ahead, Type: n.Type, Tensor: marker, Args: []*tree.Node{n}, Offset: n.Offset})
}

// bare strips the casts and the sums that a user does not write.
func bare(n *tree.Node) *tree.Node {
	for n.Kind == tree.Reduce && n.Op == scalar.Add || n.Kind == tree.Apply && n.Op.IsCast() {
		n = n.Args[0]
	}
	return n.Map(bare)
}

// outline is equal for two expressions that a user would call the same.
func outline(n *tree.Node) string {
	switch n = bare(n); {
	case n.Kind == tree.Literal:
		return fmt.Sprint(n.Value.Complex())
	case n.Kind != tree.Apply:
		return n.String()
	}
	var parts []string
	for _, operand := range operandsOf(n) {
		parts = append(parts, outline(operand))
	}
	if n.Op.Is(scalar.Commutative) {
		slices.Sort(parts)
	}
	return n.Op.Name + "(" + strings.Join(parts, ",") + ")"
}

func operandsOf(n *tree.Node) []*tree.Node {
	if n.Op.Is(scalar.Commutative | scalar.Associative) {
		return n.Operands(n.Op)
	}
	return n.Args
}

// mark returns n with part wrapped, or n itself if it has no such part.
func mark(n, part *tree.Node, marker *tree.Tensor) *tree.Node {
	t := term{factors: []*tree.Node{n}}
	if n.Kind == tree.Reduce {
		t = termOf(n)
	} else if n.Kind == tree.Apply && n.Op.Is(scalar.Commutative|scalar.Associative) {
		t = term{product: n.Op, factors: n.Operands(n.Op)}
	}
	if outline(n) == outline(part) {
		return ahead(marker, n)
	}
	if t.product != nil {
		if marked := t.markFactors(part.Operands(t.product), marker); marked != nil {
			return marked
		}
	}
	done := false
	return n.Map(func(child *tree.Node) *tree.Node {
		if done {
			return child
		}
		marked := mark(child, part, marker)
		done = marked != child
		return marked
	})
}

// markFactors wraps some of a term's factors, with the sums that only they need. It
// returns nil if the term lacks one of them.
func (t term) markFactors(wanted []*tree.Node, marker *tree.Tensor) *tree.Node {
	inner, rest := term{op: t.op, product: t.product}, slices.Clone(t.factors)
	for _, factor := range wanted {
		at := slices.IndexFunc(rest, func(n *tree.Node) bool { return outline(n) == outline(factor) })
		if at < 0 {
			return nil
		}
		inner.factors, rest = append(inner.factors, rest[at]), slices.Delete(rest, at, at+1)
	}
	private := inner.body().Free
	for _, factor := range rest {
		private &^= factor.Free
	}
	inner.vars = private.Filter(t.vars)
	t = t.without(private)
	t.factors = slices.Concat(rest, []*tree.Node{ahead(marker, inner.node())})
	return t.node()
}

// marked returns the innermost marker in body, and what was asked of it.
func (c *catalog) marked(body *tree.Node) (marker *tree.Node, request schedule.Precompute) {
	body.Walk(func(n *tree.Node) {
		if asked, ok := c.markers[n.Tensor]; ok && marker == nil {
			marker, request = n, asked
		}
	})
	return marker, request
}

// precomputed keeps the part in a workspace if it is a reduction that fills a row
// of the result, and else in a temporary over all its indices.
func (p *planner) precomputed(target request, body, marker *tree.Node, asked schedule.Precompute) route {
	part := marker.Args[0]
	whole := body.Replace(marker, part)
	if other, _ := p.marked(whole); other == nil && len(asked.Over) == 1 && slices.Contains(whole.Reductions(), part) && closedReduction(whole, true) == nil {
		scattering := target
		scattering.row = asked.Over[0]
		if r := p.fuse(scattering, whole); r.result != nil {
			return r
		}
	}
	return p.aheadAs(asked.Name, target, body, marker, part)
}

package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file finds the parts that a schedule asks to have computed ahead. Each goes under a
// tree.Ahead node, which keeps it whole until it has a route. Rewrites use such nodes too.

// withPrecomputes wraps the first occurrence of each part in a flattened body.
func (c *catalog) withPrecomputes(body *tree.Node) *tree.Node {
	if c.Schedule == nil {
		return body
	}
	for _, request := range c.Schedule.Precomputes {
		marked := mark(body, bare(request.Part), c.temporaryFor(request))
		if marked == body {
			c.fail("%s: the expression is no part of %s", request.Command, c.Statement.Text)
		}
		body = marked
	}
	return body
}

func (c *catalog) temporaryFor(request schedule.Precompute) *tree.Tensor {
	into := &tree.Tensor{Name: request.Name}
	c.precompute[into] = request
	return into
}

func ahead(into *tree.Tensor, n *tree.Node) *tree.Node {
	return tree.New(tree.Node{Kind: tree.Ahead, Type: n.Type, Tensor: into, Args: []*tree.Node{n}, Offset: n.Offset})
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
func mark(n, part *tree.Node, into *tree.Tensor) *tree.Node {
	t := term{factors: []*tree.Node{n}}
	if n.Kind == tree.Reduce {
		t = termOf(n)
	} else if n.Kind == tree.Apply && n.Op.Is(scalar.Commutative|scalar.Associative) {
		t = term{product: n.Op, factors: n.Operands(n.Op)}
	}
	if outline(n) == outline(part) {
		return ahead(into, n)
	}
	if t.product != nil {
		if marked := t.markFactors(part.Operands(t.product), into); marked != nil {
			return marked
		}
	}
	done := false
	return n.Map(func(child *tree.Node) *tree.Node {
		if done {
			return child
		}
		marked := mark(child, part, into)
		done = marked != child
		return marked
	})
}

// markFactors wraps some of a term's factors, with the sums that only they need. It
// returns nil if the term lacks one of them.
func (t term) markFactors(wanted []*tree.Node, into *tree.Tensor) *tree.Node {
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
	t.factors = slices.Concat(rest, []*tree.Node{ahead(into, inner.node())})
	return t.node()
}

// firstAhead returns an innermost part of body that is asked for ahead, or nil.
func firstAhead(body *tree.Node) (first *tree.Node) {
	body.Walk(func(n *tree.Node) {
		if n.Kind == tree.Ahead && first == nil {
			first = n
		}
	})
	return first
}

// precomputed keeps a part in a workspace if a schedule asks for one row of a reduction,
// and else in a temporary over all its indices.
func (p *planner) precomputed(target request, body, asked *tree.Node) route {
	if over := p.precompute[asked.Tensor].Over; len(over) == 1 {
		part := flattened(asked.Args[0])
		whole, scattering := body.Replace(asked, part), target
		scattering.row = over[0]
		if slices.Contains(whole.Reductions(), part) && !whole.Any(func(n *tree.Node) bool { return n.Kind == tree.Ahead || n.Kind == tree.Reduce && n.Free == 0 }) {
			if s := p.fuse(scattering, flattened(whole), unbounded); s != nil {
				return route{step: s, fused: whole}
			}
		}
	}
	first := p.ahead(asked.Tensor.Name, asked.Args[0], target)
	// A stored relation has an entry just where it holds, so its values need not be read.
	if _, scheduled := p.precompute[asked.Tensor]; !scheduled && p.isRelationAlone(asked.Args[0]) && !first.result.Format.IsDense() {
		first.read, first.result.original().isJoin = storedIn(first.read), true
	}
	rest := p.route(target, body.Replace(asked, first.read))
	rest.earlier = joined(append(slices.Clip(first.earlier), first.step), rest.earlier)
	return rest
}

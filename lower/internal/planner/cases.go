package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file splits an access whose indices are affine by pieces. L(max(i,j), min(i,j)) is
// L(i,j) where i >= j, and L(j,i) elsewhere, and loops can step through both of those.

// withCases gives the body with each such access of a sparse tensor split.
func (c *catalog) withCases(body *tree.Node) []*tree.Node {
	const mostSplits = 3 // which sorts three indices
	if other := c.byCases(body, mostSplits); other != body {
		return []*tree.Node{other}
	}
	return nil
}

func (c *catalog) byCases(n *tree.Node, splits int) *tree.Node {
	if !n.Reads() {
		return n.Map(func(child *tree.Node) *tree.Node { return c.byCases(child, splits) })
	}
	var first *choice
	for _, pick := range n.Children() {
		pick.Walk(func(part *tree.Node) {
			if first == nil && c.Fits(pick) && !pick.Any((*tree.Node).Reads) && part.Free&(part.Free-1) != 0 {
				first = choiceIn(part)
			}
		})
	}
	if first == nil || splits == 0 || c.tensors[n.Tensor].Format.IsDense() {
		return n
	}
	return tree.Call(scalar.Choose, first.condition, c.byCases(first.assumed(n, true), splits-1), c.byCases(first.assumed(n, false), splits-1))
}

// choice is a function that takes one of two values.
type choice struct{ condition, then, otherwise *tree.Node }

// choiceIn returns n as a choice, or nil. Extrema of the same two values get the same condition.
func choiceIn(n *tree.Node) *choice {
	if n.Kind != tree.Apply || n.Type != scalar.Int64 {
		return nil
	}
	a, b := n.Args[0], n.Args[len(n.Args)-1]
	switch {
	case n.Op.Selects():
		return &choice{a, n.Args[1], b}
	case n.Op == scalar.Absolute:
		return &choice{tree.Call(scalar.GreaterEqual, a, tree.Int(0)), a, tree.Call(scalar.Negative, a)}
	case a.String() > b.String():
		a, b = b, a
	}
	switch n.Op {
	case scalar.Maximum:
		return &choice{tree.Call(scalar.GreaterEqual, a, b), a, b}
	case scalar.Minimum:
		return &choice{tree.Call(scalar.GreaterEqual, a, b), b, a}
	}
	return nil
}

// assumed returns an access as it is where the condition has a value.
func (c *choice) assumed(access *tree.Node, holds bool) *tree.Node {
	var decided func(n *tree.Node) *tree.Node
	decided = func(n *tree.Node) *tree.Node {
		switch own := choiceIn(n); {
		case own == nil || own.condition.Free != c.condition.Free || own.condition.String() != c.condition.String():
			return n.Map(decided)
		case holds:
			return decided(own.then)
		default:
			return decided(own.otherwise)
		}
	}
	result := *access.Map(decided)
	result.Indices = slices.Clone(result.Indices)
	for mode, x := range result.Indices {
		if x.Pick == nil {
			continue
		}
		if affine, ok := tree.Affine(x.Pick); ok {
			result.Indices[mode] = affine
		}
	}
	return tree.New(result)
}

package plan

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
)

// This file tells whether a nest can share its outermost loop with others. A row is
// all that lies under one coordinate of a tensor's first level.

// WritesRows reports whether a range of the outermost loop computes just those rows of the
// result, or a share of a scalar, and needs to know nothing of the operands' sizes.
func (c *Compute) WritesRows() bool {
	switch {
	case c.Fill != nil, c.Part != nil, c.Mirrors, c.Walks != nil, c.Method == Collect, c.Result.Invariant, slices.ContainsFunc(c.Workspaces, Workspace.IsHashed):
		return false
	case len(c.Vars) == 0:
		return c.Split == Private && c.Covers
	}
	return c.Split == Disjoint && c.Outer == c.Vars[c.Result.Format.Mode(0)]
}

// Operands returns the tensors that a step reads.
func (p *Plan) Operands(step Step) []*Tensor {
	compute, ok := step.(*Compute)
	if !ok {
		restore := step.(*Restore)
		return slices.Compact([]*Tensor{restore.From, cmp.Or(restore.Only, restore.From)})
	}
	var operands []*Tensor
	for _, t := range p.Tensors {
		if compute.Body.Any(func(n *tree.Node) bool { return n.Tensor == t.Ref }) {
			operands = append(operands, t, t.Holder())
		}
	}
	return slices.Compact(operands)
}

// ReadsRows reports whether a range of the outermost loop reads just those rows of t.
func (c *Compute) ReadsRows(t *Tensor) bool {
	ownRow, isRead := tree.Plain(c.Outer), false
	return t.Format.Order() > 0 && !c.Body.Any(func(n *tree.Node) bool {
		if n.Tensor != nil && n.Tensor == t.Ref && n.Reads() {
			isRead = true
			return !n.Indices[t.Format.Mode(0)].Same(ownRow)
		}
		return false
	}) && isRead
}

package planner

import (
	"math"
	"slices"
)

// This file plans the steps of an iteration. One with a tiny operand, such as the frontier of
// a search, must not cost a pass over a large one, however short that pass is.

// stepMargin is for a kernel that will run many times.
var stepMargin = margin{2, 1e4}

// tinyBeside is how much larger than an operand something must be to dwarf it.
const tinyBeside = 16

// mayShrink reports whether the statement is a step, and a route of some cost dwarfs one of its operands.
func (c *catalog) mayShrink(cost cost) bool {
	return c.Step && cost.actual > max(stepMargin.saving, tinyBeside*c.smallestOperand())
}

// smallestOperand returns the fewest entries of any operand but a scalar.
func (c *catalog) smallestOperand() float64 {
	least := math.Inf(1)
	for _, ref := range c.Statement.Reads {
		if t := c.tensors[ref]; len(t.levels) > 0 {
			least = min(least, t.entries().actual)
		}
	}
	return least
}

// isSteady reports whether t may keep a copy of its index in another order. Then a product
// with a sparse vector can push from the vector's entries, or pull into the result's, whichever way t is stored.
func (c *catalog) isSteady(t *tensor) bool {
	at := slices.Index(c.Statement.Reads, t.Ref)
	return at >= 0 && c.Steady>>at&1 != 0
}

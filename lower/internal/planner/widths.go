package planner

import (
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/relation"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file estimates how far relations confine a loop.

// conditions is some facts that must all hold, and then zero Facts. Together they may say more
// than each alone, as the two sides of a band do.
type conditions [6]sparsity.Fact

// conditionsIn returns the first conditions among the parts of an intersection, if there are several.
func conditionsIn(parts []sparsity.Support) (found conditions) {
	count := 0
	for _, part := range parts {
		if part.Connective == formula.Atomic && part.Atom.IsCondition() && count < len(found) {
			found[count], count = part.Atom, count+1
		}
	}
	if count < 2 {
		return conditions{}
	}
	return found
}

// relationDegree lets conditions settle one variable. If a lone one can only be solved for
// a known variable, as m == p(j) for m, the others are taken to spread evenly over that.
func (c *counter) relationDegree(facts conditions, step, known tree.VarSet) amount {
	best := c.volume(step)
	var related tree.VarSet
	for _, f := range facts {
		if f.Node != nil && f.Node.Free&step != 0 {
			related |= f.Node.Free
		}
	}
	for _, v := range c.Statement.Vars {
		switch {
		case !related.Has(v):
		case step.Has(v):
			best = best.least(c.width(widthKey{facts, v, related & (step | known)}).times(c.volume(step &^ tree.Set(v))))
		case c.stored && facts[1].Node == nil && related.Within(step|known):
			share := c.width(widthKey{facts, v, related}).over(c.extent(v))
			best = best.least(c.volume(step & related).times(share).most(same(1)).times(c.volume(step &^ related)))
		}
	}
	return best
}

type widthKey struct {
	facts conditions
	v     *tree.Var
	known tree.VarSet
}

// width returns how many values of a variable some conditions allow, given the known ones.
func (c *catalog) width(key widthKey) amount {
	width, done := c.widths[key]
	if done {
		return width
	}
	ranges := formula.Always[*relation.Range]()
	for _, f := range key.facts {
		ranges = formula.AllOf(ranges, c.Solution(f, key.v, key.known).Ranges)
	}
	if width = c.extent(key.v); (relation.Solution{Ranges: ranges}).Strength() == relation.TwoSided {
		width.actual = c.Width(ranges, width.actual)
		width.typical = min(width.typical, width.actual)
	}
	c.widths[key] = width
	return width
}

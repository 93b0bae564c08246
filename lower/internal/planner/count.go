package planner

import (
	"math"
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/contraction"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// counter estimates the number of points in a support's projections. It works from the
// positions in each level and the lengths of its fibers, since a guess of uniform density
// is ruined by one full row.
type counter struct {
	*catalog
	support sparsity.Support
	given   tree.VarSet
	wanted  tree.VarSet
	steps   []tree.VarSet // the sets of variables that one fact ties together
	memo    []counted
	effort  int
	// stored is set to count only the coordinates that lead to an entry. A loop over a full level visits the others too.
	stored bool
}

type counted struct {
	vars   tree.VarSet
	points amount
}

// points returns how many values loops over vars visit in s, for one value of the given variables.
func (p *planner) points(s sparsity.Support, vars, given tree.VarSet) amount {
	return p.count(s, vars, given, false)
}

func (p *planner) count(s sparsity.Support, vars, given tree.VarSet, stored bool) amount {
	c := &p.counter
	*c = counter{catalog: p.catalog, support: s, given: given, wanted: vars &^ given, steps: c.steps[:0], memo: c.memo[:0], stored: stored}
	s.Mentions(func(f sparsity.Fact) bool {
		if tied := f.Node.Free & vars; tied&(tied-1) != 0 && !slices.Contains(c.steps, tied) {
			c.steps = append(c.steps, tied)
		}
		return false
	})
	for left := c.wanted; left != 0; left &= left - 1 {
		c.steps = append(c.steps, left&-left)
	}
	points := c.count(c.wanted)
	p.effort += c.effort
	if given == 0 {
		points.actual = min(points.actual, p.cycleBound(s, vars))
	}
	return points
}

// projection returns how many values vars take in s for one value of given, through all
// the other variables in s if that is tighter.
func (p *planner) projection(s sparsity.Support, vars, given tree.VarSet) amount {
	all := vars | given
	s.Mentions(func(f sparsity.Fact) bool { all |= f.Node.Free; return false })
	if all == vars|given {
		return p.count(s, vars, given, true)
	}
	return p.count(s, vars, given, true).least(p.count(s, all, given, true))
}

// count takes the best way to reach vars in steps, each bounded given those before.
func (c *counter) count(vars tree.VarSet) amount {
	const mostVars = 6 // beyond which it tries only one way
	if vars == 0 {
		return same(1)
	}
	for _, known := range c.memo {
		if known.vars == vars {
			return known.points
		}
	}
	best := c.volume(vars)
	var tried tree.VarSet
	thorough := bits.OnesCount64(uint64(c.wanted)) <= mostVars
	for _, step := range c.steps {
		if step &= vars; step != 0 && step != tried && (tried == 0 || thorough) {
			tried = step
			c.effort++
			best = best.least(c.count(vars &^ step).times(c.degree(&c.support, step, c.given|vars&^step, c.volume(step))))
		}
	}
	c.memo = append(c.memo, counted{vars, best})
	return best
}

// degree returns how many of its values step takes in s for one value of known: the least
// of an intersection's parts, and the sum of a union's.
func (c *counter) degree(s *sparsity.Support, step, known tree.VarSet, all amount) amount {
	best := all
	switch f := s.Atom; {
	case s.Connective == formula.And:
		for n := range s.Terms {
			best = best.least(c.degree(&s.Terms[n], step, known, all))
		}
		best = best.least(c.relationDegree(conditionsIn(s.Terms), step, known))
	case s.Connective == formula.Or:
		var sum amount
		for n := range s.Terms {
			sum = sum.plus(c.degree(&s.Terms[n], step, known, all))
		}
		return best.least(sum)
	case f.Node.Free&step == 0:
	case f.IsEntry():
		return best.least(c.accessDegree(f.Node, step, known))
	case f.Kind == sparsity.Visited && f.Node.Kind == tree.Workspace:
		return best.least(c.workspaces[f.Node].times(c.volume(step &^ f.Node.Free)))
	case f.IsCondition():
		return c.relationDegree(conditions{f}, step, known)
	}
	return best
}

// accessDegree walks down an access's levels, counting paths. A level whose
// coordinate is known adds none; any other multiplies them by the length of its fibers,
// and may settle one variable.
func (c *counter) accessDegree(n *tree.Node, step, known tree.VarSet) amount {
	t, given := c.tensors[n.Tensor], known
	best, paths, branched, degree := same(math.Inf(1)), same(1), false, math.Inf(1)
	for l := range t.levels {
		size, x := &t.levels[l], &n.Indices[t.Format.Mode(l)]
		free := x.Free()
		if free.Within(given) {
			degree = min(degree, size.degree)
		} else if c.stored && x.Whole && free == step {
			best.actual = min(best.actual, size.distinct)
		}
		switch unknown := free &^ known; {
		case unknown != 0:
			paths, branched = paths.times(size.fiber).least(size.positions), true
			if x.Pick == nil && unknown&(unknown-1) == 0 {
				known |= unknown
			}
		case branched && free.Within(given) && !t.Format.IsDense():
			// The loops will run over a copy in another order, and typically entries spread evenly over this mode.
			paths.typical = max(1, paths.typical*size.fiber.typical/size.extent.typical)
		}
		best = best.least(paths.times(c.volume(step &^ known)))
	}
	if rest := c.volume(step &^ known).actual; rest > 0 {
		best.actual = min(best.actual, degree*rest)
	}
	return best
}

// cycleBound bounds the actual points of an intersection whose accesses form cycles, where
// degrees alone would take a hub to meet itself.
func (c *catalog) cycleBound(s sparsity.Support, vars tree.VarSet) float64 {
	if s.Connective != formula.And || len(s.Terms) < 3 {
		return math.Inf(1)
	}
	var cover contraction.Cover
	for _, part := range s.Terms {
		entries, over := 0.0, accessVars(part)
		// A union of accesses over the same variables counts as one.
		if !part.Mentions(func(f sparsity.Fact) bool {
			if !f.IsEntry() || f.Node.Free != over || !isPlain(f.Node) {
				return true
			}
			entries += c.tensors[f.Node.Tensor].entries().actual
			return false
		}) {
			cover.Add(contraction.Vars(over&vars), entries)
		}
	}
	bound, covered := cover.Bound()
	return bound * c.volume(vars&^tree.VarSet(covered)).actual
}

// isPlain reports whether each of an access's indices is one variable, from end to end.
func isPlain(access *tree.Node) bool {
	return !slices.ContainsFunc(access.Indices, func(x tree.Index) bool { return !x.Whole })
}

package planner

import (
	"math"
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// amount is a size or a cost, reckoned twice: for a typical problem, which needs
// no statistics, and as an upper bound for the operands at hand.
type amount struct {
	typical, actual float64
	// disobedience counts a plan's departures from the schedule, which outweigh any cost.
	disobedience int
}

var disobeyed = amount{disobedience: 1}

func both(typical, actual float64) amount { return amount{typical: typical, actual: actual} }

func same(x float64) amount { return both(x, x) }

func (a amount) plus(b amount) amount {
	return amount{a.typical + b.typical, a.actual + b.actual, a.disobedience + b.disobedience}
}

// times stays finite, so that an empty operand never makes a NaN.
func (a amount) times(b amount) amount {
	return amount{a.typical * b.typical, a.actual * b.actual, a.disobedience}.least(same(1e150))
}

func (a amount) scaled(x float64) amount { return a.times(same(x)) }

func (a amount) least(b amount) amount {
	if b.typical < a.typical {
		a.typical = b.typical
	}
	if b.actual < a.actual {
		a.actual = b.actual
	}
	return a
}

func (a amount) most(b amount) amount {
	return amount{max(a.typical, b.typical), max(a.actual, b.actual), a.disobedience}
}

func (a amount) class() plan.Class { return plan.ClassOf(int64(min(a.actual, math.MaxInt64/2+1e6))) }

func total(amounts ...amount) (sum amount) {
	for _, a := range amounts {
		sum = sum.plus(a)
	}
	return sum
}

// counter bounds the number of points in a support's projections. Its bounds come
// from what is cheap to know, the positions in a level and its longest fiber,
// since a guess of uniform density is ruined by one full row.
type counter struct {
	*planner
	support sparsity.Support
	given   tree.VarSet
	wanted  tree.VarSet
	steps   []tree.VarSet // the sets of variables that one fact ties together
	memo    map[tree.VarSet]amount
}

// points bounds how many values vars take in s for one value of the given variables.
func (p *planner) points(s sparsity.Support, vars, given tree.VarSet) amount {
	c := counter{planner: p, support: s, given: given, wanted: vars &^ given, memo: map[tree.VarSet]amount{0: same(1)}}
	for _, f := range s.Atoms() {
		if tied := f.Node.Free & vars; tied&(tied-1) != 0 && !slices.Contains(c.steps, tied) {
			c.steps = append(c.steps, tied)
		}
	}
	for _, v := range vars.Filter(p.Statement.Vars) {
		c.steps = append(c.steps, tree.Set(v))
	}
	return c.count(c.wanted)
}

// count takes the best way to reach vars in steps, each bounded given those before.
func (c *counter) count(vars tree.VarSet) amount {
	const mostVars = 6 // beyond which it tries only one way
	best, done := c.memo[vars]
	if done {
		return best
	}
	best = c.volume(vars)
	var tried tree.VarSet
	thorough := bits.OnesCount64(uint64(c.wanted)) <= mostVars
	for _, step := range c.steps {
		if step &= vars; step != 0 && step != tried && (tried == 0 || thorough) {
			tried = step
			c.effort++
			best = best.least(c.count(vars &^ step).times(c.degree(c.support, step, c.given|vars&^step)))
		}
	}
	c.memo[vars] = best
	return best
}

// degree bounds how many values step takes in s for one value of known: the least
// bound of an intersection's parts, and the sum of a union's.
func (c *counter) degree(s sparsity.Support, step, known tree.VarSet) amount {
	best := c.volume(step)
	switch f := s.Atom; {
	case s.Connective == formula.And:
		for _, term := range s.Terms {
			best = best.least(c.degree(term, step, known))
		}
	case s.Connective == formula.Or:
		var sum amount
		for _, term := range s.Terms {
			sum = sum.plus(c.degree(term, step, known))
		}
		return best.least(sum)
	case f.Node.Free&step == 0:
	case f.Kind == sparsity.Present:
		return c.accessDegree(f.Node, step, known)
	case f.Kind == sparsity.Visited && f.Node.Kind == tree.Workspace:
		return best.least(c.scattered[f.Node].times(c.volume(step &^ f.Node.Free)))
	case f.IsEquation():
		return c.equationDegree(f.Node, step, known)
	}
	return best
}

// accessDegree walks down an access's levels, counting paths. A level whose
// coordinate is known adds none; any other multiplies them by its longest fiber,
// and may settle one variable.
func (c *counter) accessDegree(n *tree.Node, step, known tree.VarSet) amount {
	t, given := c.tensors[n.Tensor], known
	best, paths, branched := c.volume(step), same(1), false
	for level, size := range t.levels {
		x := n.Indices[t.Format.Mode(level)]
		switch unknown := x.Free() &^ known; {
		case unknown != 0:
			paths, branched = paths.times(size.longest).least(size.positions), true
			if x.Pick == nil && unknown&(unknown-1) == 0 {
				known |= unknown
			}
		case branched && x.Free().Within(given) && !t.Format.IsDense():
			// The loops will run over a copy in another order. No bound on its fibers
			// is known, but typically entries spread evenly over this mode.
			paths.typical = max(1, paths.typical*size.longest.typical/size.extent.typical)
		}
		best = best.least(paths.times(c.volume(step &^ known)))
	}
	for level, size := range t.levels {
		if size.crowd > 0 && n.Indices[t.Format.Mode(level)].Free().Within(given) {
			best.actual = min(best.actual, size.crowd*c.volume(step&^known).actual)
		}
	}
	return best
}

// equationDegree lets an equation between coordinates settle one variable.
func (c *counter) equationDegree(n *tree.Node, step, known tree.VarSet) amount {
	best := c.volume(step)
	for _, v := range (step & n.Free).Filter(c.Statement.Vars) {
		if _, ok := sparsity.Slope(n, v); ok && n.Free.Within(step|known) {
			best = best.least(c.volume(step &^ tree.Set(v)))
		}
	}
	return best
}

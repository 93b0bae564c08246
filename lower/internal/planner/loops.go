package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/nest"
	"github.com/taco-go/taco/lower/internal/relation"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file costs loops.

// loops is a nest's loops from the outside in, as far as they are chosen.
type loops struct {
	vars       []*tree.Var
	iterations []amount           // how often the body of the first n loops runs, for each n from 0
	supports   []sparsity.Support // what each visits
	filters    tree.VarSet        // those that intersect fibers, of which fewer entries may meet than is reckoned
	shuffled   tree.VarSet        // those whose values come from a picked coordinate, and so in no order
	lanes      *tree.Var          // the loop whose iterations run side by side in vectors, or nil
}

var noLoops = loops{iterations: []amount{same(1)}}

// depth returns how many loops it takes to bind vars.
func (l loops) depth(vars tree.VarSet) int {
	depth := len(l.vars)
	for depth > 0 && !vars.Has(l.vars[depth-1]) {
		depth--
	}
	return depth
}

// outer returns the first loops.
func (l loops) outer(depth int) loops {
	l.vars, l.iterations, l.supports = l.vars[:depth], l.iterations[:depth+1], l.supports[:depth]
	if !slices.Contains(l.vars, l.lanes) {
		l.lanes = nil
	}
	return l
}

func (l loops) innermost() amount { return l.iterations[len(l.vars)] }

// confining returns s, for a further loop, together with what the loops so far have tested.
func (l loops) confining(s sparsity.Support) sparsity.Support {
	if len(l.vars) < 2 { // too few to close a cycle
		return s
	}
	bound := tree.Set(l.vars...)
	return formula.AllOf(s, l.supports[len(l.vars)-1].Keeping(func(f sparsity.Fact) bool { return f.Node.Free.Within(bound) }))
}

// each returns the cost of doing something in the body of the innermost loop.
func (l loops) each(nanoseconds float64) cost { return l.innermost().each(nanoseconds * l.share()) }

// share returns the part of a cost that is left once the lanes have shared it.
func (l loops) share() float64 {
	if l.lanes != nil {
		return laneShare
	}
	return 1
}

// shareOutTerms has the innermost loop, a reduction that runs in vectors, count for fewer iterations, and returns their share.
// A few terms count in full, which stands for joining the lanes. Typical operands get no such gain: their
// plan serves every size, and should not read all of a dense operand just because that goes quickly.
func (l loops) shareOutTerms() float64 {
	const inFull = 4
	runs, terms := l.iterations[len(l.vars)-1], &l.iterations[len(l.vars)]
	share := min(1, laneShare+inFull*runs.actual/max(terms.actual, 1))
	terms.actual *= share
	return share
}

// enter adds a loop over v that visits s, and returns its cost.
func (f *fuser) enter(l loops, v *tree.Var, s sparsity.Support) (loops, cost) {
	f.effort++
	bound := tree.Set(l.vars...)
	iterations := l.innermost().times(f.points(s, tree.Set(v), bound))
	if bound != 0 {
		iterations = iterations.least(f.points(s, bound|tree.Set(v), 0))
	}
	cycles := f.cycleBound(l.confining(s), bound|tree.Set(v))
	iterations.actual = min(iterations.actual, cycles)
	inner := loops{append(slices.Clip(l.vars), v), append(slices.Clip(l.iterations), iterations), append(slices.Clip(l.supports), s), l.filters & bound, l.shuffled & bound, l.lanes}
	if f.violates(l, v) {
		return inner, inner.each(costIteration).plus(cost{violations: 1})
	}
	tries, steps := f.tries(l, v, s, cycles)
	tests := f.tests(l, v, s)
	time := iterations.scaled(f.stepCost(s, v, bound)).most(steps.scaled(costCursor)).most(tests.scaled(costSearch)).plus(l.innermost().scaled(f.solvingCost(s, v, bound)))
	if misses, shuffled := f.misses(s, v, inner.shuffled); shuffled {
		time.actual += misses * costMiss * l.innermost().actual
		inner.shuffled |= tree.Set(v)
	}
	share := inner.share()
	if l.lanes != nil && l.lanes != v {
		share = blockShare
	}
	spent := cost{amount: time.scaled(share), iterations: max(iterations.actual, tries.actual, tests.actual)}
	if inner.filters == 0 {
		spent.sure = spent.iterations
	}
	if bound != 0 && len(confiningParts(s, v)) > 1 {
		inner.filters |= tree.Set(v)
	}
	return inner, spent
}

// misses reports whether a loop over v walks fibers that lie anywhere, since a picked coordinate leads
// to them. It counts those that no cache holds. Operands that are read as they lie are taken to have locality.
func (c *catalog) misses(s sparsity.Support, v *tree.Var, earlier tree.VarSet) (count float64, shuffled bool) {
	for _, f := range s.Atoms() {
		if !f.IsEntry() || !f.Node.Free.Has(v) || c.tensors[f.Node.Tensor].Format.IsDense() {
			continue
		}
		if f.Node.Free&earlier != 0 || slices.ContainsFunc(f.Node.Children(), func(pick *tree.Node) bool { return !pick.Free.Has(v) && pick.Any((*tree.Node).Reads) }) {
			if shuffled = true; c.tensors[f.Node.Tensor].entries().actual > cachedTerms {
				count++
			}
		}
	}
	return count, shuffled || s.Mentions(func(f sparsity.Fact) bool { return f.IsEquation() && c.solves(f, v) && f.Node.Any((*tree.Node).Reads) })
}

// confiningParts returns the parts of an intersection whose accesses mention v.
func confiningParts(s sparsity.Support, v *tree.Var) []sparsity.Support {
	if s.Connective != formula.And {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Terms), func(part sparsity.Support) bool { return !accessVars(part).Has(v) })
}

// stepCost returns what one iteration of a loop over v that visits s costs.
func (c *catalog) stepCost(s sparsity.Support, v *tree.Var, bound tree.VarSet) float64 {
	switch cursors := c.steppedCount(s, v, bound); {
	case cursors > 1 && s.IsUnion():
		return costCursor * float64(cursors)
	case cursors > 1: // an intersection steps over more entries than it finds
		return costCursor * float64(cursors*cursors)
	}
	return costIteration
}

// solvingCost returns what it costs to work out the ranges of a loop over v, beyond a few additions.
func (c *catalog) solvingCost(s sparsity.Support, v *tree.Var, bound tree.VarSet) (nanoseconds float64) {
	s.Mentions(func(f sparsity.Fact) bool {
		if !c.Solution(f, v, bound).IsAlways() && f.Node.Any(func(n *tree.Node) bool { return n.Op == scalar.FloorDivide || n.Op == scalar.Mod }) {
			nanoseconds += costDivision
		}
		return false
	})
	return nanoseconds
}

// isSettled reports whether an equation in s gives v.
func (c *catalog) isSettled(s sparsity.Support, v *tree.Var, bound tree.VarSet) bool {
	return slices.ContainsFunc(s.Parts(formula.And), func(part sparsity.Support) bool {
		return part.Connective == formula.Atomic && c.Solution(part.Atom, v, bound).Mentions((*relation.Range).IsPoint)
	})
}

// steppedCount returns the cursors of a loop over v that visits s.
func (c *catalog) steppedCount(s sparsity.Support, v *tree.Var, bound tree.VarSet) (cursors int) {
	var scattered tree.VarSet // the variables of the loops that fill workspaces over v
	facts, rows := s.Atoms(), 0
	for _, fact := range facts {
		if fact.Kind == sparsity.Visited && fact.Node.Kind == tree.Workspace && fact.Node.Row() == v {
			scattered, rows = scattered|tree.Set(fact.Node.Vars...)&^tree.Set(v), rows+1
		}
	}
	for _, fact := range facts {
		if fact.IsEntry() && fact.Node.Free&scattered == 0 && c.isStepped(fact.Node, v, bound) {
			cursors++
		}
	}
	if cursors > 0 && s.Connective == formula.And { // under a mask, rows are looked up
		return cursors
	}
	return cursors + rows
}

// isStepped reports whether a loop over v steps through a level of an access: one of its
// own, or one of the copy that it reads because a level below v's is bound already.
func (c *catalog) isStepped(n *tree.Node, v *tree.Var, bound tree.VarSet) bool {
	format, reached := c.tensors[n.Tensor].Format, false
	for l := range format.Order() {
		free := n.Indices[format.Mode(l)].Free()
		if reached = reached || free.Has(v); reached && (free.Has(v) || free != 0 && free.Within(bound)) && level.IsStepped(format, l) {
			return true
		}
	}
	return false
}

// tests returns the values that a loop over v tries, if s has a fact that cannot lead it
// and can only be tested at each: a picked index, or a relation that it cannot solve.
// If an equation gives v, they are the searches for that one value.
func (f *fuser) tests(l loops, v *tree.Var, s sparsity.Support) amount {
	bound := tree.Set(l.vars...)
	if f.isSettled(s, v, bound) {
		return l.innermost().scaled(float64(f.steppedCount(s, v, bound)))
	}
	if !s.Mentions(func(fact sparsity.Fact) bool { return f.onlyTests(fact, v, bound) }) {
		return amount{}
	}
	return l.innermost().times(f.points(s.Keeping(func(fact sparsity.Fact) bool { return !f.onlyTests(fact, v, bound) }), tree.Set(v), bound))
}

func (c *catalog) onlyTests(f sparsity.Fact, v *tree.Var, bound tree.VarSet) bool {
	if f.IsEntry() {
		return slices.ContainsFunc(f.Node.Indices, func(x tree.Index) bool { return x.Pick != nil && x.Free().Has(v) }) &&
			!slices.ContainsFunc(f.Node.Indices, func(x tree.Index) bool { _, steps := x.Term(v); return steps })
	}
	return f.Node.Free.Has(v) && f.Node.Free.Within(bound|tree.Set(v)) && c.IsRelation(f) && c.Solution(f, v, bound).IsAlways()
}

// tries returns the entries that a loop over v looks at, if it intersects operands. Each
// time that it runs it may go through the shortest of them, even if they never meet.
// It returns the steps of all the cursors too: fibers of like lengths are merged, not searched.
func (f *fuser) tries(l loops, v *tree.Var, s sparsity.Support, cycles float64) (tries, steps amount) {
	parts := confiningParts(s, v)
	// The accesses in a workspace were stepped through by the loops that filled it.
	if len(parts) < 2 || s.Mentions(func(fact sparsity.Fact) bool { return fact.Node.Kind == tree.Workspace }) {
		return tries, steps
	}
	defer func(effort int) { f.effort = effort }(f.effort) // so that intersections are searched as widely as other loops
	bound := tree.Set(l.vars...)
	tries = l.innermost().times(f.points(s, tree.Set(v), bound))
	var shortest, all float64
	for n, part := range parts {
		length := f.points(part, tree.Set(v), bound).actual
		if all += length; n == 0 || length < shortest {
			shortest = length
		}
		own := accessVars(part) & bound
		tries = tries.least(f.points(part, own|tree.Set(v), 0).times(f.points(s, bound, own)))
	}
	tries.actual = min(tries.actual, cycles)
	if steps = tries; f.steppedCount(s, v, bound) > 1 {
		if all-shortest > nest.Lopsided*shortest+nest.LopsidedSlack {
			all = nest.Lopsided * shortest // which is about what galloping costs
		}
		steps.actual *= all / max(shortest, 1)
	}
	return tries, steps
}

// accessVars returns the variables that index the accesses in a support.
func accessVars(s sparsity.Support) (vars tree.VarSet) {
	s.Mentions(func(f sparsity.Fact) bool {
		if f.IsEntry() {
			vars |= f.Node.Free
		}
		return false
	})
	return vars
}

// orMarked returns the cost of a reduction's loop over v, or less if it can look fibers up that the last of l reuses.
func (f *fuser) orMarked(spent cost, l loops, v *tree.Var, term *tree.Node) cost {
	if term.Loops || len(l.vars) == 0 || !f.affordable.Has(v) || f.Schedule != nil {
		return spent
	}
	outer, s := l.vars[len(l.vars)-1], f.Sparsity(term).Support
	reused := nest.Markable(s, v, outer, func(t *tree.Tensor) storage.Format { return f.tensors[t].Format })
	if len(reused) == 0 {
		return spent
	}
	alone := s.Keeping(func(fact sparsity.Fact) bool { return !slices.Contains(reused, fact.Node) })
	tries := l.innermost().times(f.points(alone, tree.Set(v), tree.Set(l.vars...)))
	spent.amount = spent.least(tries.scaled(costIteration * l.share()))
	return spent
}

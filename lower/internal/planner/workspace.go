package planner

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/nest"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// withWorkspaces calls use with the form of body in which each reduction that depends on
// row is scattered into a workspace, before the loop over row. It does not if none can be.
func (f *fuser) withWorkspaces(body *tree.Node, row *tree.Var, l loops, use func(fitted)) {
	defer func(pending tree.VarSet) { f.pending = pending }(f.pending)
	scattered := fitted{node: body}
	for _, n := range body.Reductions() {
		if n.Kind != tree.Reduce || !n.Free.Has(row) || !f.Neutral(n.Op, n.Args[0]) || !scattered.node.Any(func(other *tree.Node) bool { return other == n }) {
			continue
		}
		if w := f.workspace(n, row, l, f.maskOf(body, row)); w.node != nil {
			scattered = fitted{scattered.node.Replace(n, w.node), scattered.cost.plus(w.cost)}
			f.pending &^= tree.Set(n.Vars...)
		}
	}
	if scattered.node != body {
		use(scattered)
	}
}

// maskOf returns what confines the loop over row in body, apart from its reductions.
func (f *fuser) maskOf(body *tree.Node, row *tree.Var) sparsity.Support {
	return f.Sparsity(body).Support.Keeping(func(fact sparsity.Fact) bool {
		return fact.IsEntry() && fact.Node.Free.Has(row) && fact.Node.Free.Within(body.Free)
	})
}

// maskPasses is how often a kernel goes through the mask of a workspace.
const maskPasses = 3

// workspace evaluates a term for all values of row at once, by scattering into a dense
// array, or a hash table if row's extent is not affordable. The node is nil if that cannot be done.
func (f *fuser) workspace(n *tree.Node, row *tree.Var, l loops, mask sparsity.Support) (best fitted) {
	defer func(inside bool, bound cost) { f.inside, f.bound = inside, bound }(f.inside, f.bound)
	hashed := !f.affordable.Has(row)
	masked := !hashed && !mask.IsAlways()
	if f.inside = true; masked && f.byActual { // which may take most of the cost away
		f.bound = unbounded
	}
	var fixed cost
	if !hashed {
		fixed = f.costOfArrays(row, l, mask)
	}
	f.scatter(termOf(n), []*tree.Var{row}, l, func(s scattering) {
		w := fitted{cost: s.cost().plus(s.each(costWorkspace))}
		w.node = tree.New(tree.Node{Kind: tree.Workspace, Type: n.Type, Op: n.Op, Vars: s.vars[len(l.vars):], Args: []*tree.Node{s.term.node}})
		streams := mask.IsAlways() && f.InOrder(w.node, tree.Set(l.vars...)) != nil
		switch {
		case streams:
			w.cost = s.cost()
		case masked:
			w.cost = f.masked(s, mask)
		case hashed:
			w.cost = f.hashed(s, l, mask)
		}
		if !masked && !streams && walksAgain(s, len(l.vars)) {
			w.cost.amount = w.cost.scaled(meetingRisk)
		}
		if f.exceeds(w.cost) || hashed && !f.canHash(w.node) {
			return
		}
		f.workspaces[w.node] = s.innermost()
		f.hashes[w.node] = hashed || !masked && f.strays(s, l) && f.canHash(w.node)
		w.cost = w.cost.plus(fixed)
		best = f.cheaper(best, w)
	})
	return best
}

// strays reports whether a row's few terms land anywhere in an array that no cache holds, since a
// stored join leads to them. A hash table would stay in the cache.
func (f *fuser) strays(s scattering, l loops) bool {
	const fewTerms = 64
	row := s.vars[len(s.vars)-1]
	return f.extent(row).actual > cachedTerms && s.innermost().over(l.innermost()).actual <= fewTerms &&
		s.supports[len(s.vars)-1].Mentions(func(fact sparsity.Fact) bool {
			return fact.IsEntry() && fact.Node.Free.Has(row) && f.tensors[fact.Node.Tensor].original().isJoin
		})
}

// costOfArrays returns what a dense workspace costs whatever its terms are.
func (f *fuser) costOfArrays(row *tree.Var, l loops, mask sparsity.Support) cost {
	fixed := f.extent(row).each(costIteration)
	if f.Step { // the arrays are kept clean from one to the next
		fixed.actual = 0
	}
	if mask.IsAlways() {
		return fixed
	}
	// The mask's coordinates are listed, looked up and cleared, whether or not a term meets them.
	visits := l.innermost().times(f.points(mask, tree.Set(row), tree.Set(l.vars...))).least(f.points(l.confining(mask), tree.Set(l.vars...)|tree.Set(row), 0))
	return fixed.plus(cost{amount: visits.scaled(maskPasses * costIteration), iterations: maskPasses * visits.actual})
}

// What a hashed row costs for each of its terms.
const (
	costProbe     = 6.0
	costMiss      = 30.0 // more in a row of over cachedTerms, whose table leaves the caches
	costMergePass = 3.0
	cachedTerms   = 1 << 18
)

// hubRisk weighs against a hashed row under a mask. It takes in the whole of each hub that
// it meets, where a loop that the mask leads would only search that.
const hubRisk = 2

// hashed returns the cost of scattering into a hash table, once for each iteration of l. The
// outer loops run twice, first to size the table. A mask saves no terms, since the row is
// filled whole and then intersected with it. For that it is sorted, as it is for one of the
// result's variables, in passes that each halve the number of its fibers.
func (f *fuser) hashed(s scattering, l loops, mask sparsity.Support) cost {
	sorted := !mask.IsAlways() || slices.Contains(f.target.vars, s.vars[len(s.vars)-1])
	perTerm := func(terms, fibers float64) float64 {
		each := costProbe
		if terms > cachedTerms {
			each += costMiss
		}
		if sorted {
			each += costMergePass * math.Log2(1+min(fibers, terms))
		}
		return each
	}
	terms, fibers := s.innermost().over(l.innermost()), s.iterations[len(s.vars)-1].over(l.innermost())
	each := amount{perTerm(terms.typical, fibers.typical), perTerm(terms.actual, fibers.actual)}
	spent := s.cost().plus(s.outer).plus(s.innermost().times(each).each(1))
	if !mask.IsAlways() {
		spent.amount = spent.scaled(hubRisk)
	}
	return spent
}

// canHash reports whether the operands bound a workspace's keys, and there is room for so many.
func (f *fuser) canHash(workspace *tree.Node) bool {
	const wordsPerKey, valuesPerKey = 6, 5 // in the table and in the list that is sorted
	keys := nest.BoundKeys(workspace, f.Sparsity(workspace.Args[0]).Support, func(ref *tree.Tensor) *plan.Tensor { return f.tensors[ref].Tensor })
	return keys != nil && (f.Memory <= 0 || keys.Most*float64(8*wordsPerKey+valuesPerKey*workspace.Type.Size()) <= float64(f.Memory)/2)
}

// meetingRisk weighs against a workspace that walks a fiber again for each path that leads to
// it. Estimates take no two paths to meet, but in a mesh most do, and a temporary would join them.
const meetingRisk = 2

// walksAgain reports whether one of a workspace's loops, from first on, is not needed to find its last loop's fibers.
func walksAgain(s scattering, first int) bool {
	row, finding := s.vars[len(s.vars)-1], tree.VarSet(0)
	s.supports[len(s.vars)-1].Mentions(func(f sparsity.Fact) bool {
		if f.IsEntry() && f.Node.Free.Has(row) {
			finding |= f.Node.Free
		}
		return false
	})
	return finding&^tree.Set(row) != 0 && len(s.vars)-first > 2 && !tree.Set(s.vars[first:]...).Within(finding)
}

// masked returns the cost of scattering under a mask. The kernel filters a long fiber before
// it computes any term. It intersects one that is far longer than the mask's with that, so
// its work follows their join.
func (f *fuser) masked(s scattering, mask sparsity.Support) cost {
	const filteredShare = 0.5
	s.term.cost = s.term.cost.plus(s.each(costScatter))
	fibers, all := s.iterations[len(s.vars)-1].actual, s.innermost().actual
	vars, row := tree.Set(s.vars...), tree.Set(s.vars[len(s.vars)-1])
	switch sought := min(fibers*f.points(mask, row, vars&^row).actual, f.cycleBound(formula.AllOf(mask, f.Sparsity(s.term.node).Support), vars)); {
	case all > nest.SearchedBeyond*sought+nest.SearchedSlack*fibers:
		s.last.actual, s.last.iterations = costSearch*sought, sought
		s.term.cost.actual, s.term.cost.iterations = s.term.cost.actual*sought/all, s.term.cost.iterations*sought/all
	case all > nest.ShortestFiltered*fibers:
		s.last.actual, s.term.cost.actual = s.last.actual*filteredShare, s.term.cost.actual*filteredShare
	}
	s.last.sure, s.term.cost.sure = 0, 0
	return s.cost()
}

package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file fits an expression into a nest of loops: it orders the loops of its
// reductions, turns to copies of operands whose levels disagree, and adds up the cost.

// What one iteration or entry costs, in rough nanoseconds.
const (
	costIteration = 1.0
	costCursor    = 2.0 // for each cursor in a loop that merges
	costLoad      = 0.3
	costStride    = 2.0 // more for a dense element that is far from the last one read
	costSearch    = 8.0
	costScatter   = 0.5
	costWorkspace = 1.5
	costAppend    = 1.0
	costTranspose = 12.0
	costSort      = 40.0
	costStep      = 1000.0
	laneShare     = 0.15 // of all that, for one lane of a vector
)

// loops is a nest's loops from the outside in, as far as they are chosen.
type loops struct {
	vars       []*tree.Var
	iterations []amount  // how often the body of the first n loops runs, for each n from 0
	lanes      *tree.Var // the loop whose iterations run side by side in vectors, or nil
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
	if l.vars, l.iterations = l.vars[:depth:depth], l.iterations[:depth+1:depth+1]; !slices.Contains(l.vars, l.lanes) {
		l.lanes = nil
	}
	return l
}

func (l loops) innermost() amount { return l.iterations[len(l.vars)] }

// cost returns the cost of doing something in the body of the innermost loop.
func (l loops) cost(each float64) amount { return l.costOf(l.innermost(), each) }

// costOf returns the cost of doing something so many times within the loops.
func (l loops) costOf(times amount, each float64) amount {
	if l.lanes != nil {
		each *= laneShare
	}
	return times.scaled(each)
}

// enter adds a loop over v that visits s, and returns its cost.
func (p *planner) enter(l loops, v *tree.Var, s sparsity.Support) (loops, amount) {
	p.effort++
	bound := tree.Set(l.vars...)
	iterations := l.innermost().times(p.points(s, tree.Set(v), bound)).least(p.points(s, bound|tree.Set(v), 0))
	inner := loops{append(slices.Clip(l.vars), v), append(slices.Clip(l.iterations), iterations), l.lanes}
	if p.disorders(v, bound) {
		return inner, inner.cost(costIteration).plus(disobeyed)
	}
	cursors := 0
	for _, f := range s.Atoms() {
		if f.Kind == sparsity.Present && p.steps(f.Node, v) {
			cursors++
		}
	}
	if l.lanes != v && p.Schedule.Index(v).Vector == schedule.Yes && p.target != nil && slices.Contains(p.target.vars, v) {
		return inner, inner.cost(costIteration).plus(disobeyed)
	}
	each := costIteration
	switch {
	case cursors > 1 && s.IsUnion():
		each = costCursor * float64(cursors)
	case cursors > 1: // an intersection steps over more entries than it finds
		each = costCursor * float64(cursors*cursors)
	}
	return inner, inner.cost(each).most(inner.costOf(p.tries(l, v, s), costCursor)).most(inner.costOf(p.tests(l, v, s), costSearch))
}

// tests bounds the values that a loop over v tries, if s has a fact that cannot lead it
// and can only be tested at each: a picked index, or an equation that it cannot solve.
func (p *planner) tests(l loops, v *tree.Var, s sparsity.Support) amount {
	bound, tested := tree.Set(l.vars...), false
	leading := formula.Substitute(s, func(f sparsity.Fact) sparsity.Support {
		if !onlyTests(f, v, bound) {
			return formula.Only(f)
		}
		tested = true
		return formula.Always[sparsity.Fact]()
	})
	if !tested {
		return amount{}
	}
	return l.innermost().times(p.points(leading, tree.Set(v), bound))
}

func onlyTests(f sparsity.Fact, v *tree.Var, bound tree.VarSet) bool {
	if f.Kind == sparsity.Present {
		return slices.ContainsFunc(f.Node.Indices, func(x tree.Index) bool { return x.Pick != nil && x.Free().Has(v) }) &&
			!slices.ContainsFunc(f.Node.Indices, func(x tree.Index) bool { _, steps := x.Term(v); return steps })
	}
	_, solved := sparsity.Slope(f.Node, v)
	return f.IsEquation() && f.Node.Free.Has(v) && f.Node.Free.Within(bound|tree.Set(v)) && !solved
}

// tries bounds the entries that a loop over v looks at, if it intersects operands. Each
// time that it runs it may go through the shortest of them, even if they never meet.
func (p *planner) tries(l loops, v *tree.Var, s sparsity.Support) amount {
	parts := slices.DeleteFunc(slices.Clone(s.Parts(formula.And)), func(part sparsity.Support) bool { return !accessVars(part).Has(v) })
	// The accesses in a workspace were stepped through by the loops that filled it.
	if len(parts) < 2 || slices.ContainsFunc(s.Atoms(), func(f sparsity.Fact) bool { return f.Node.Kind == tree.Workspace }) {
		return amount{}
	}
	defer func(effort int) { p.effort = effort }(p.effort) // so that intersections are searched as widely as other loops
	bound := tree.Set(l.vars...)
	tries := l.innermost().times(p.points(s, tree.Set(v), bound))
	for _, part := range parts {
		own := accessVars(part) & bound
		tries = tries.least(p.points(part, own|tree.Set(v), 0).times(p.points(s, bound, own)))
	}
	return tries
}

// accessVars returns the variables that index the accesses in a support.
func accessVars(s sparsity.Support) (vars tree.VarSet) {
	for _, f := range s.Atoms() {
		if f.Kind == sparsity.Present {
			vars |= f.Node.Free
		}
	}
	return vars
}

// disorders reports whether the schedule wants another loop of the nest before v's.
func (p *planner) disorders(v *tree.Var, bound tree.VarSet) bool {
	return p.Schedule.Orders() && slices.ContainsFunc((p.pending&^bound).Filter(p.Statement.Vars), func(w *tree.Var) bool { return p.Schedule.Precedes(w, v) })
}

// steps reports whether v indexes a level of an access that cannot locate.
func (c *catalog) steps(n *tree.Node, v *tree.Var) bool {
	format := c.tensors[n.Tensor].Format
	for level := range format.Order() {
		if !format.Kind(level).Full() && n.Indices[format.Mode(level)].Free().Has(v) {
			return true
		}
	}
	return false
}

// placed is an expression fitted into loops.
type placed struct {
	node *tree.Node
	cost amount
}

// cheaper returns the better of two options, the first on a tie. A nil node is no option.
func (p *planner) cheaper(a, b placed) placed {
	if a.node == nil || b.node != nil && p.prefers(b.cost, a.cost) {
		return b
	}
	return a
}

// place fits n, whose outermost terms are factored, into loops that bind all its
// free variables. Each part is evaluated in the outermost loop where it can be.
func (p *planner) place(n *tree.Node, l loops) placed {
	l = l.outer(l.depth(n.Free))
	switch {
	case n.Kind == tree.Workspace:
		return placed{node: n}
	case n.Kind == tree.Reduce:
		return p.placeReduction(termOf(n), l)
	case n.Kind == tree.Apply && n.Op.Is(scalar.Commutative|scalar.Associative):
		// Join the outermost operands first, so that their part can leave the inner loops.
		operands := n.Operands(n.Op)
		slices.SortStableFunc(operands, func(a, b *tree.Node) int { return cmp.Compare(l.depth(a.Free), l.depth(b.Free)) })
		var cost amount
		for position, operand := range operands {
			part := p.place(operand, l)
			operands[position], cost = part.node, cost.plus(part.cost)
		}
		return placed{tree.Chain(n.Op, operands), cost}
	}
	var cost amount
	n = n.Map(func(child *tree.Node) *tree.Node {
		part := p.place(child, l)
		cost = cost.plus(part.cost)
		return part.node
	})
	if n.Reads() {
		access := p.placeAccess(n, l)
		n, cost = access.node, cost.plus(access.cost)
	}
	return placed{n, cost}
}

// placeReduction gives a term an inner loop for each of its variables.
func (p *planner) placeReduction(t term, l loops) placed {
	var best placed
	for _, v := range p.candidates(t.vars, t.body(), l) {
		rest := factoredAll(t.without(tree.Set(v)).node())
		inner, cost := p.enter(l, v, p.Reducing(rest, tree.Set(l.vars...)).Support)
		body := p.place(rest, inner)
		best = p.cheaper(best, placed{tree.Reduction(t.op, []*tree.Var{v}, body.node), cost.plus(body.cost)})
	}
	return best
}

// placeScatter tries the orders in which some of a term's variables come before the
// last of free, so that its values arrive out of order, and yields each nest.
func (p *planner) placeScatter(t term, free []*tree.Var, l loops, cost amount, yield func(loops, placed)) {
	if len(free) == 0 && (len(t.vars) == 0 || p.target == nil || !p.Schedule.Flattens()) {
		body := p.place(factoredAll(t.node()), l)
		yield(l, placed{body.node, cost.plus(body.cost)})
		return
	}
	s := p.Sparsity(t.body()).Support
	for _, v := range p.candidates(slices.Concat(free, t.vars), t.body(), l) {
		rest := (^tree.Set(v)).Filter(free)
		outer := l
		// Lanes may enclose other loops, but threads need an outer one to share.
		if len(rest) < len(free) && (len(rest) == 0 || len(l.vars) > 0) && p.runsInLanes(v, t.body()) {
			outer.lanes = v
		}
		inner, loopCost := p.enter(outer, v, s)
		p.placeScatter(t.without(tree.Set(v)), rest, inner, cost.plus(loopCost), yield)
	}
}

// placeWorkspace evaluates a term for all values of the next loop's variable at
// once, by scattering into a dense row. The node is nil if that cannot be done.
func (p *planner) placeWorkspace(n *tree.Node, row *tree.Var, l loops) placed {
	var best placed
	if !p.paid.Has(row) || !p.Neutral(n.Op, n.Args[0]) {
		return best
	}
	defer func(target *request) { p.target = target }(p.target)
	p.target = nil
	p.placeScatter(termOf(n), []*tree.Var{row}, l, p.extent(row), func(inner loops, body placed) {
		if vars := inner.vars[len(l.vars):]; len(vars) > 1 {
			workspace := tree.New(tree.Node{Kind: tree.Workspace, Type: n.Type, Op: n.Op, Vars: vars, Args: []*tree.Node{body.node}})
			p.scattered[workspace] = inner.innermost()
			best = p.cheaper(best, placed{workspace, body.cost.plus(inner.cost(costWorkspace))})
		}
	})
	return best
}

// placeAccess reads a copy of the tensor if a level that must be stepped through
// lies below one that an inner loop settles, or is walked backwards.
func (p *planner) placeAccess(n *tree.Node, l loops) placed {
	t := p.tensors[n.Tensor]
	depthOf := func(mode int) int { return l.depth(n.Indices[mode].Free()) }
	var backwards uint64
	agrees, deepest := true, 0
	for level, mode := range t.Format.Modes() {
		if depth := depthOf(mode); depth > 0 {
			if term, _ := n.Indices[mode].Term(l.vars[depth-1]); term.Negative {
				backwards |= 1 << mode
			}
		}
		agrees = agrees && (t.Format.Kind(level).Full() || depthOf(mode) >= deepest && backwards>>mode&1 == 0)
		deepest = max(deepest, depthOf(mode))
	}
	cost := l.cost(costLoad)
	if !agrees {
		modes := t.Format.Modes()
		slices.SortStableFunc(modes, func(a, b int) int { return cmp.Compare(depthOf(a), depthOf(b)) })
		t = p.copyOf(t, modes, backwards)
		n, cost = redirected(n, t), cost.plus(conversionCost(t.source, t))
	}
	for level, mode := range t.Format.Modes() {
		depth, located := depthOf(mode), t.Format.Kind(level).Full()
		if !located && (n.Indices[mode].Pick != nil || level > 0 && depth == depthOf(t.Format.Mode(level-1))) {
			cost = cost.plus(l.outer(depth).cost(costSearch))
		}
		if located && level == len(n.Indices)-1 && depth < deepest && l.lanes != l.vars[max(depth-1, 0)] {
			cost = cost.plus(l.cost(costStride))
		}
	}
	return placed{n, cost}
}

func conversionCost(from, to *tensor) amount {
	each := costSort
	if len(to.levels) == 2 && to.Format.Letters() == "ds" {
		each = costTranspose
	}
	return total(from.entries().scaled(each), to.entries(), to.levels[0].positions, same(costStep))
}

// redirected returns the access n made to read a copy of its tensor.
func redirected(n *tree.Node, copied *tensor) *tree.Node {
	access := *n
	access.Tensor, access.Indices = copied.Ref, slices.Clone(n.Indices)
	for mode, x := range n.Indices {
		if copied.flip>>mode&1 == 0 {
			continue
		}
		// Coordinate c of the tensor is coordinate extent-1-c of the copy.
		x.Terms = slices.Clone(x.Terms)
		for position := range x.Terms {
			x.Terms[position].Negative = !x.Terms[position].Negative
		}
		last := tree.Call(scalar.Subtract, &tree.Node{Kind: tree.Extent, Tensor: n.Tensor, Mode: mode}, tree.Int(1))
		if x.Offset != nil {
			last = tree.Call(scalar.Subtract, last, x.Offset)
		}
		x.Offset = last
		access.Indices[mode] = x
	}
	return &access
}

// runsInLanes reports whether the iterations of the result's last loop, over v, can
// run side by side: they must take the same path, and touch neighbouring elements.
func (p *planner) runsInLanes(v *tree.Var, body *tree.Node) bool {
	if p.target == nil || !p.target.isDense() || p.Schedule.Index(v).Vector == schedule.No || p.target.vars[p.target.format.Mode(len(p.target.vars)-1)] != v {
		return false
	}
	return !body.Any(func(n *tree.Node) bool {
		if !n.Reads() || !n.Free.Has(v) {
			return n.Kind == tree.Coordinate && n.Vars[0] == v
		}
		format := p.tensors[n.Tensor].Format
		for level, mode := range format.Modes() {
			x, last := n.Indices[mode], level == format.Order()-1
			if x.Free().Has(v) && (!last || !format.Kind(level).Full() || !x.Inside || x.Terms[0].Stride != nil) {
				return true
			}
		}
		return false
	})
}

// candidates returns the variables worth trying for the next loop, best guess
// first: the one that most entries have next in their storage order. Once the
// search has run long, it returns that one alone.
func (p *planner) candidates(vars []*tree.Var, body *tree.Node, l loops) []*tree.Var {
	if len(vars) < 2 {
		return vars
	}
	bound, blocked := tree.Set(l.vars...), map[*tree.Var]float64{}
	body.Walk(func(n *tree.Node) {
		var above tree.VarSet
		for level := range n.Indices {
			t := p.tensors[n.Tensor]
			free := n.Indices[t.Format.Mode(level)].Free() &^ bound
			for _, v := range (free &^ above).Filter(vars) {
				if above != 0 && t.Format.Kind(level).Full() {
					blocked[v]++
				} else if above != 0 {
					blocked[v] += t.entries().typical
				}
			}
			above |= free
		}
	})
	for _, v := range vars {
		if p.disorders(v, bound) {
			blocked[v] = math.Inf(1)
		}
	}
	vars = slices.Clone(vars)
	slices.SortStableFunc(vars, func(a, b *tree.Var) int { return cmp.Compare(blocked[a], blocked[b]) })
	if p.effort > p.patience {
		return vars[:1]
	}
	return vars
}

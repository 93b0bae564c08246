package planner

import (
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
)

// This file decides which of an expression's reductions are computed ahead, into
// temporaries. It works from the leaves up. Each reduction first gets a route of its own.
// Its parent then either reads the result, or takes the last nest of that route into its own.

// route is a way to compute a tensor.
type route struct {
	earlier []*step // those whose results it reads, directly or not, each once
	*step
	// fused is what the last step computes, before its loops are ordered.
	fused *tree.Node
}

func (r route) cost() cost { return r.step.cost.plus(costOf(r.earlier)) }

// storesVastly reports whether some temporary takes hundreds of megabytes.
func (r route) storesVastly() bool {
	return slices.ContainsFunc(r.earlier, func(s *step) bool { return s.entries.actual > 8*reusedEntries })
}

func costOf(steps []*step) (total cost) {
	for _, s := range steps {
		total = total.plus(s.cost)
	}
	return total
}

// joined returns the steps of a, and then those of b that a lacks.
func joined(a, b []*step) []*step {
	all := slices.Clip(a)
	for _, s := range b {
		if !slices.Contains(a, s) {
			all = append(all, s)
		}
	}
	return all
}

// part is a reduction inside an expression.
type part struct {
	node *tree.Node
	route
	read *tree.Node // of the route's result
}

// route finds the cheapest way to compute body.
func (p *planner) route(target request, body *tree.Node) route {
	if asked := firstAhead(body); asked != nil {
		return p.precomputed(target, body, asked)
	}
	return p.routeOver(target, body, p.partsOf(target, body))
}

// partsOf finds routes for the outermost reductions under body's own.
func (p *planner) partsOf(target request, body *tree.Node) (parts []part) {
	if body.Kind == tree.Reduce {
		body = body.Args[0]
	}
	for _, n := range body.Reductions() {
		if recurs(n) {
			parts = append(parts, p.partsOf(target, n)...)
		} else if !slices.ContainsFunc(parts, func(other part) bool { return other.node == n }) {
			parts = append(parts, p.ahead("", n, target))
		}
	}
	return parts
}

// ahead finds a route that computes n into a temporary, for a reader.
func (p *planner) ahead(name string, n *tree.Node, reader request) part {
	target := p.temporary(name, n.Free.Filter(appearance(n)), n, reader)
	parts := p.partsOf(target, n)
	alone, earlier := substituted(n, parts, nil)
	if t, vars := p.repeated(alone, target); t != nil && name == "" {
		return part{n, route{joined(earlier, t.earlier), t.step, alone}, tree.Read(t.result.Ref, n.Type, vars)}
	}
	r := p.routeOver(target, n, parts)
	p.computed = append(p.computed, temporary{r, alone, target})
	return part{n, r, tree.Read(r.result.Ref, n.Type, target.vars)}
}

// substituted returns body with each part either taken in or read from its temporary, and
// the steps that must then come first.
func substituted(body *tree.Node, parts []part, inlined []bool) (_ *tree.Node, earlier []*step) {
	var replace func(n *tree.Node) *tree.Node
	replace = func(n *tree.Node) *tree.Node {
		at := slices.IndexFunc(parts, func(part part) bool { return part.node == n })
		switch {
		case !n.Loops:
			return n
		case at < 0:
			return n.Map(replace)
		case at < len(inlined) && inlined[at]:
			earlier = joined(earlier, parts[at].earlier)
			return parts[at].fused
		}
		earlier = joined(joined(earlier, parts[at].earlier), []*step{parts[at].step})
		return parts[at].read
	}
	return replace(body), earlier
}

// withMatricesTakenIn is substituted, flattened, for the parts that are larger than vectors.
func withMatricesTakenIn(body *tree.Node, parts []part) (_ *tree.Node, earlier []*step) {
	inlined := make([]bool, len(parts))
	for n, part := range parts {
		inlined[n] = bits.OnesCount64(uint64(part.node.Free)) > 1
	}
	body, earlier = substituted(body, parts, inlined)
	return flattened(body), earlier
}

// stepPatience limits the search for one step's route, beyond the first ways that it tries.
const stepPatience = 4 * nestPatience

// routeOver finds the cheapest way to compute body, given routes for its parts.
func (p *planner) routeOver(target request, body *tree.Node, parts []part) route {
	patience := p.effort + stepPatience
	best := p.orAbsorbed(p.inlining(target, body, parts, patience), target, body, parts)
	if p.keepsOneNest(best) || body.Kind != tree.Reduce || p.cancelled() {
		return best
	}
	if p.mayNeedCounting(body) {
		for _, other := range p.withoutFill(body) {
			if r := p.route(target, other); p.prefers(r.cost(), best.cost()) {
				best = r
			}
			if p.effort > patience {
				break
			}
		}
	}
	if p.Staged {
		return best
	}
	return p.orDistributed(best, target, body, parts)
}

// deepestNest is the most variables that a nest gets by taking in others.
const deepestNest = 8

// inlining chooses the parts to take in. It tries none and all, and then changes one at a time.
func (p *planner) inlining(target request, body *tree.Node, parts []part, patience int) route {
	chosen := make([]bool, len(parts))
	best := p.taking(target, body, parts, chosen, nil)
	try := func(inlined []bool) {
		if r := p.taking(target, body, parts, inlined, best); r != nil {
			best, chosen = r, inlined
		}
	}
	// A reduction to a scalar is always computed ahead, where threads can share it.
	var open []int
	all := make([]bool, len(parts))
	for n, part := range parts {
		if part.node.Free != 0 && (!p.isLong || mayGainByFusing(part, body)) {
			all[n], open = true, append(open, n)
		}
	}
	if len(open) > 0 {
		try(all)
	}
	for _, n := range open {
		if len(open) > 1 && p.effort < patience && !p.keepsOneNest(*best) {
			inlined := slices.Clone(chosen)
			inlined[n] = !inlined[n]
			try(inlined)
		}
	}
	return *best
}

// taking returns the route that takes some of the parts in. Given an incumbent, it returns nil unless that is beaten.
func (p *planner) taking(target request, body *tree.Node, parts []part, inlined []bool, incumbent *route) *route {
	fused, earlier := substituted(body, parts, inlined)
	r := &route{earlier: earlier, fused: flattened(fused)}
	if incumbent == nil {
		r.step = p.fuse(target, r.fused, unbounded)
		return r
	}
	large := depthOf(r.fused) > max(deepestNest, depthOf(incumbent.fused)) || p.weigh(r.fused, true) > 2*widestNest
	if large && !p.ordersLoops() || p.cancelled() {
		return nil
	}
	r.step = p.fuse(target, r.fused, p.remainder(incumbent.cost(), costOf(earlier)))
	if r.step == nil || !p.prefers(r.cost(), incumbent.cost()) && !p.keepsOneNest(*r) {
		return nil
	}
	return r
}

// mayGainByFusing reports whether more than a small factor could be gained by taking a part
// in: because it is no matrix, because it is as large as the result, or because another
// operand spans it, and so may mask it. A long product has too many steps to try the others.
func mayGainByFusing(part part, body *tree.Node) bool {
	var spans func(n *tree.Node) bool
	spans = func(n *tree.Node) bool {
		if n != body && (n.Reads() || n.Kind == tree.Reduce) {
			return n != part.node && part.node.Free.Within(n.Free)
		}
		return slices.ContainsFunc(n.Children(), spans)
	}
	return bits.OnesCount64(uint64(part.node.Free)) > 2 || part.node.Free.Within(body.Free) || spans(body)
}

// depthOf returns the most loops that may lie around a part of n.
func depthOf(n *tree.Node) int {
	var reduced func(n *tree.Node) int
	reduced = func(n *tree.Node) (depth int) {
		for _, inner := range n.Reductions() {
			depth = max(depth, len(inner.Vars)+reduced(inner.Args[0]))
		}
		return depth
	}
	return bits.OnesCount64(uint64(n.Free)) + reduced(n)
}

// appearance lists the variables in n as they first appear.
func appearance(n *tree.Node) []*tree.Var {
	var vars []*tree.Var
	var seen tree.VarSet
	add := func(v *tree.Var) {
		if !seen.Has(v) {
			vars, seen = append(vars, v), seen|tree.Set(v)
		}
	}
	n.Walk(func(n *tree.Node) {
		for _, x := range n.Indices {
			for _, term := range x.Terms {
				add(term.Var)
			}
		}
		for _, v := range n.Vars {
			add(v)
		}
	})
	return vars
}

package contraction

import (
	"math/bits"
	"slices"
)

// plan is a way to sum over a connected set of variables.
type plan struct {
	summed Vars    // the whole set
	last   Vars    // those that its own step sums over
	below  []*plan // one for each connected part of the others
	masked bool    // its step also joins the sparse factors over its result's variables
	cost   float64 // with that of the plans below
	result Factor
	shape  uint64
}

// takes reports whether a factor joins the plan's own step, unless a step below has it.
func (p *plan) takes(f *Factor) bool {
	return f.Vars&p.last != 0 || p.masked && f.masks(p.result.Vars)
}

func (f *Factor) masks(vars Vars) bool { return f.Sparse && f.Vars != 0 && f.Vars.within(vars) }

// costOf adds up some plans, and counts one that repeats another only once.
func costOf(plans []*plan) (cost float64) {
	for n, p := range plans {
		if !slices.ContainsFunc(plans[:n], func(earlier *plan) bool { return earlier.shape == p.shape }) {
			cost += p.cost
		}
	}
	return cost
}

type search struct {
	*Problem
	// These are by variable.
	touching   [][]*Factor
	neighbours []Vars // that share a factor with it
	twins      []Vars // the summed variables that are in just the same factors, which go together

	join      join
	best      map[Vars]*plan // the best known for each set
	settled   map[Vars]bool  // no better one will be looked for
	tries     int
	budget    int // the small joins that may still be estimated
	cancelled func() bool
}

func newSearch(p *Problem) *search {
	count := len(p.Extents)
	s := &search{Problem: p, touching: make([][]*Factor, count), neighbours: make([]Vars, count), twins: make([]Vars, count)}
	for n := range p.Factors {
		for v := range p.Factors[n].Vars.All() {
			s.touching[v], s.neighbours[v] = append(s.touching[v], &p.Factors[n]), s.neighbours[v]|p.Factors[n].Vars
		}
	}
	for v := range p.Summed.All() {
		for w := range (s.neighbours[v] & p.Summed).All() {
			if slices.Equal(s.touching[v], s.touching[w]) {
				s.twins[v] |= 1 << w
			}
		}
	}
	return s
}

// Search returns a cheap order. It is no costlier than a greedy one or any that is given,
// and the cheapest of all if estimating so many small joins is enough to show that. It returns
// early, with what it has, once cancelled reports true.
func (p *Problem) Search(budget int, cancelled func() bool, given ...Order) Order {
	s := newSearch(p)
	s.best, s.settled, s.cancelled = map[Vars]*plan{}, map[Vars]bool{}, cancelled
	s.remember(s.greedy(func(step plan) float64 { return step.cost - costOf(step.below) }))
	s.remember(s.greedy(s.growth))
	for _, order := range given {
		s.remember(s.follow(order))
	}
	var order Order
	s.budget = budget
	for _, component := range s.components(p.Summed, nil) {
		order = s.improve(component).appendOrder(order)
	}
	return order
}

func (p *plan) appendOrder(order Order) Order {
	for _, inner := range p.below {
		order = inner.appendOrder(order)
	}
	return slices.AppendSeq(order, p.last.All())
}

func (s *search) remember(plans []*plan) {
	for _, p := range plans {
		if s.remember(p.below); s.best[p.summed] == nil || p.cost < s.best[p.summed].cost {
			s.best[p.summed] = p
		}
	}
}

// components appends the connected parts of a set.
func (s *search) components(vars Vars, parts []Vars) []Vars {
	for vars != 0 {
		part := vars & -vars
		for frontier := part; frontier != 0; {
			reached := s.neighbours[frontier.first()] & vars &^ part
			part, frontier = part|reached, frontier&(frontier-1)|reached
		}
		parts, vars = append(parts, part), vars&^part
	}
	return parts
}

// gather sets the join to what mentions last, given the plans for its neighbours that are summed already.
func (s *search) gather(last Vars, below []*plan) {
	var gone Vars
	s.join.reset()
	for _, inner := range below {
		s.join.add(&inner.result)
		gone |= inner.summed
	}
	for _, f := range s.touching[last.first()] {
		if f.Vars&gone == 0 {
			s.join.add(f)
		}
	}
}

// addMasks adds to the join the sparse factors over its result's variables, and reports whether there are any.
func (s *search) addMasks(last Vars) bool {
	before, left := len(s.join.factors), s.join.vars&^last
	for v := range left.All() {
		for _, f := range s.touching[v] {
			if f.masks(left) && f.Vars.first() == v {
				s.join.add(f)
			}
		}
	}
	return len(s.join.factors) > before
}

// step costs the plan that sums over last after those below. It leaves out the result.
func (s *search) step(last Vars, below []*plan) plan {
	const worthMasking = 2 // a mask that gains less stays where it is, so that equal steps stay equal
	s.gather(last, below)
	s.charge(1)
	p := plan{summed: last, last: last, below: below, cost: s.join.cost(last, s.Extents)}
	if s.addMasks(last) {
		if cost := s.join.cost(last, s.Extents); worthMasking*cost < p.cost {
			p.masked, p.cost = true, cost
		}
	}
	for _, inner := range below {
		p.summed |= inner.summed
	}
	p.cost += costOf(below)
	return p
}

// complete works out a plan's result.
func (s *search) complete(p plan) *plan {
	if s.gather(p.last, p.below); p.masked {
		s.addMasks(p.last)
	}
	s.charge(bits.OnesCount64(uint64(s.join.vars &^ p.last)))
	p.result, p.shape = s.join.result(p.last)
	return &p
}

// next costs the plan that eliminates v, given those for all that is summed so far.
func (s *search) next(v int, forest []*plan) plan {
	var below []*plan
	for _, p := range forest {
		if p.result.Vars>>v&1 != 0 {
			below = append(below, p)
		}
	}
	return s.step(s.twins[v], below)
}

// planted returns a forest with p in place of the plans below it.
func planted(forest []*plan, p *plan) []*plan {
	return append(slices.DeleteFunc(forest, func(other *plan) bool { return other.summed.within(p.summed) }), p)
}

// follow returns the plans that an order gives.
func (s *search) follow(order Order) (forest []*plan) {
	left := s.Summed
	for _, v := range order {
		if left>>v&1 != 0 {
			forest, left = planted(forest, s.complete(s.next(v, forest))), left&^s.twins[v]
		}
	}
	return forest
}

// greedy always takes the step with the least score.
func (s *search) greedy(score func(plan) float64) (forest []*plan) {
	scores := make([]float64, len(s.Extents))
	for left, stale := s.Summed, s.Summed; left != 0; {
		least := left.first()
		for v := range left.All() {
			if s.twins[v].first() != v {
				continue
			}
			if stale>>v&1 != 0 {
				scores[v] = score(s.next(v, forest))
			}
			if scores[v] < scores[least] {
				least = v
			}
		}
		chosen := s.complete(s.next(least, forest))
		forest, left, stale = planted(forest, chosen), left&^chosen.last, chosen.result.Vars
	}
	return forest
}

// growth returns how many more entries a step leaves than it takes.
func (s *search) growth(p plan) float64 {
	s.gather(p.last, p.below)
	_, growth := s.join.size(p.last)
	for _, f := range s.join.factors {
		growth -= f.Entries
	}
	return growth
}

// improve searches the known plan for a set from its leaves up, so that a budget too
// small for the whole is spent on parts that it can finish.
func (s *search) improve(summed Vars) *plan {
	for _, inner := range s.best[summed].below {
		s.improve(inner.summed)
	}
	return s.solve(summed)
}

// solve returns the best plan for a connected set, or nil if the budget ends before it has
// any. It tries each variable as the last, after the best plans for what that leaves.
func (s *search) solve(summed Vars) *plan {
	if s.settled[summed] {
		return s.best[summed]
	}
	var best plan
	known := s.best[summed]
	if known != nil { // its own last step may have cheaper ones below it by now
		best = *known
		s.try(summed, known.last, &best)
	}
	for v := range summed.All() {
		if s.twins[v].first() == v && s.goesOn() {
			s.try(summed, s.twins[v], &best)
		}
	}
	// A set that is first reached as the budget ends is left without a plan, so that the search unwinds at once.
	if s.settled[summed] = true; known != nil || best.summed != 0 && s.budget > 0 {
		s.best[summed] = s.complete(best)
	}
	return s.best[summed]
}

// try replaces best by the plan that ends with last, if that is cheaper.
func (s *search) try(summed, last Vars, best *plan) {
	s.budget--
	var parts [8]Vars
	var below []*plan
	for _, part := range s.components(summed&^last, parts[:0]) {
		inner := s.solve(part)
		if below = append(below, inner); inner == nil || best.summed != 0 && costOf(below) >= best.cost {
			return
		}
	}
	if p := s.step(last, below); best.summed == 0 || p.cost < best.cost {
		*best = p
	}
}

// goesOn reports whether the search may try another plan.
func (s *search) goesOn() bool {
	const between = 256 // looks at the context
	if s.tries++; s.tries%between == 0 && s.cancelled() {
		s.budget = 0
	}
	return s.budget > 0
}

// charge takes some estimates of the present join from the budget. A wide one takes longer.
func (s *search) charge(estimates int) {
	s.budget -= estimates * (1 + len(s.join.factors)*bits.OnesCount64(uint64(s.join.vars))/8)
}

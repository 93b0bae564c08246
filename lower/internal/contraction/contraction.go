// Package contraction orders the sums in a sum of products, over any semiring.
//
// It eliminates one variable at a time: a step joins all that mentions the variable, and
// sums over it. An order of elimination thus gives a tree of steps. The cost of a step
// follows from degree statistics (estimate.go). Greedy orders come first, and a memoised
// search then improves on them for as long as its budget lasts (search.go).
//
// The package knows nothing of loops or formats. Whether a step gets a nest of its own
// is for the planner to decide.
package contraction

import (
	"iter"
	"math/bits"
	"slices"
)

// Vars is a set of a problem's variables, which are numbered from 0.
type Vars uint64

func (s Vars) within(other Vars) bool { return s&^other == 0 }

func (s Vars) first() int { return bits.TrailingZeros64(uint64(s)) }

// All yields the variables in ascending order.
func (s Vars) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(s.first()); s &= s - 1 {
		}
	}
}

// Factor describes the entries of a factor of the product, or of a step's result.
type Factor struct {
	Vars    Vars
	Entries float64
	Modes   []Mode // one for each of Vars, in ascending order
	Sparse  bool
	Leading Vars // the variable of its first level, if it is sparse and stored already
}

// Mode describes a factor along one of its variables.
type Mode struct {
	Distinct float64 // the values that the variable takes
	Degree   float64 // the entries that share one, on average over the entries
	// Label is the same for two modes that play one part in equal factors. It lets a
	// step that is repeated be paid for once.
	Label uint64
}

func (f *Factor) mode(v int) *Mode { return &f.Modes[bits.OnesCount64(uint64(f.Vars)&(1<<v-1))] }

// Problem is a product of factors, summed over some of their variables.
type Problem struct {
	Factors []Factor
	Summed  Vars      // each is in some factor
	Extents []float64 // by variable
}

// Order is the variables in the order of their elimination.
type Order []int

// Step joins factors and the results of other steps, and sums over some variables.
type Step struct {
	Summed  Vars
	Factors []int // by their place in the problem
	Steps   []*Step
}

// Tree returns the steps that an order gives. The root sums over nothing: it joins what is left.
func (p *Problem) Tree(order Order) *Step {
	s, taken := newSearch(p), make([]bool, len(p.Factors))
	var build func(summed Vars, below []*plan, takes func(*Factor) bool) *Step
	build = func(summed Vars, below []*plan, takes func(*Factor) bool) *Step {
		step := &Step{Summed: summed}
		for _, inner := range below {
			step.Steps = append(step.Steps, build(inner.last, inner.below, inner.takes))
		}
		for n := range p.Factors {
			if !taken[n] && takes(&p.Factors[n]) {
				step.Factors, taken[n] = append(step.Factors, n), true
			}
		}
		if summed != 0 && len(step.Factors) == 0 && len(step.Steps) == 1 {
			step.Steps[0].Summed |= summed
			return step.Steps[0]
		}
		return step
	}
	return build(0, s.follow(order), func(*Factor) bool { return true })
}

// Cost returns the cost of an order, in rough nanoseconds.
func (p *Problem) Cost(order Order) float64 { return costOf(newSearch(p).follow(order)) }

// HasChoice reports whether two orders could give different trees.
func (p *Problem) HasChoice() bool {
	s := newSearch(p)
	return slices.ContainsFunc(s.components(p.Summed, nil), func(c Vars) bool { return c != s.twins[c.first()] })
}

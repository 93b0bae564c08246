package planner

import (
	"math"

	"github.com/taco-go/taco/internal/plan"
)

// amount is a number reckoned twice: for a typical problem, and for the operands at hand.
// The second is an upper bound until their degrees are measured, and then an estimate
// that errs on the high side.
type amount struct{ typical, actual float64 }

func same(x float64) amount { return amount{x, x} }

func (a amount) plus(b amount) amount { return amount{a.typical + b.typical, a.actual + b.actual} }

// times stays finite, so that an empty operand never makes a NaN.
func (a amount) times(b amount) amount {
	return amount{a.typical * b.typical, a.actual * b.actual}.least(same(1e150))
}

func (a amount) scaled(x float64) amount { return a.times(same(x)) }

// over divides, by at least 1.
func (a amount) over(b amount) amount {
	return amount{a.typical / max(b.typical, 1), a.actual / max(b.actual, 1)}
}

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
	return amount{max(a.typical, b.typical), max(a.actual, b.actual)}
}

func (a amount) class() plan.Class { return plan.ClassOf(int64(min(a.actual, math.MaxInt64/2+1e6))) }

// cost is a time in rough nanoseconds.
type cost struct {
	amount
	iterations float64 // of all the loops, for the operands at hand
	// sure is those iterations that no intersection further out could cut short.
	sure       float64
	violations int // departures from the schedule, which outweigh any time
}

func (c cost) plus(d cost) cost {
	return cost{c.amount.plus(d.amount), c.iterations + d.iterations, c.sure + d.sure, c.violations + d.violations}
}

// each returns the cost of doing something so many times.
func (a amount) each(nanoseconds float64) cost { return cost{amount: a.scaled(nanoseconds)} }

// What one iteration or entry costs.
const (
	costIteration = 1.0
	costCursor    = 2.0 // for each cursor in a loop that merges
	costLoad      = 0.3
	costStride    = 2.0 // more for a dense element that is far from the last one read
	costGather    = 1.0 // of a dense element that a sparse loop picks, beyond the nearest caches
	costFunction  = 8.0
	costSearch    = 8.0
	costDivision  = 5.0
	costScatter   = 0.5
	costWorkspace = 1.5
	costAppend    = 1.0
	costFresh     = 6.0   // more for an entry of a vast temporary
	costOverflow  = 200.0 // in place of that, if it may not fit in memory
	costTranspose = 12.0
	costSelect    = 3.0
	costPermute   = 3.0
	costPanelTerm = 0.04
	costSort      = 40.0
	costStep      = 1000.0
	laneShare     = 0.15 // of all that, for one lane of a vector
	blockShare    = 0.04 // of a loop inside the lanes, which runs once for a block of them
)

package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/level"
)

// This file lets a collected result be computed again with no sort. While its terms land where
// they did, the nth of them belongs at the same position of the result, which is its slot.

func (s *step) slotKernels() {
	result := s.nest.Result
	s.kernels.Slots = s.eachTerm("slots", "Finds each term's position in "+result.Name+".", mode{}, func(e *emitter, slots *ir.Var, term ir.Expr) {
		at := level.Root
		for l := range s.nest.Vars {
			a := e.resultArrays(l)
			at = level.Of(result.Format, l).Locate(&e.Block, a, at, e.coordinates[a.over], func() ir.Expr { return ir.True })
		}
		e.Store(slots, term, at.At)
	})
	s.kernels.Values = s.eachTerm("compute", "Adds each term to its slot in "+result.Name+".", mode{values: true}, func(e *emitter, slots *ir.Var, term ir.Expr) {
		at := e.Let("slot", ir.Cast(&ir.Load{Array: slots, At: term}, scalar.Index))
		e.Store(e.vals(result), at, ir.Apply(s.nest.Op, &ir.Load{Array: e.vals(result), At: at}, e.value(s.nest.Body)))
	})
}

// eachTerm returns a kernel that runs the nest's loops, and numbers the terms from the first of its counts on.
func (s *step) eachTerm(name, comment string, m mode, body func(e *emitter, slots *ir.Var, term ir.Expr)) *plan.Call {
	return s.kernel(name, comment, m, func(e *emitter) {
		e.narrowToChunk()
		slots, term := e.param(plan.Arg{Source: plan.Slots}, "slots", scalar.Int32), e.Declare("term", &ir.Load{Array: e.counts(), At: ir.Int(0)})
		e.settle(e.ownLoop(0, func() {
			e.descend(s.nest.Loops, s.nest.Body, func() {
				body(e, slots, term)
				e.Assign(term, ir.Next(term))
			})
		}))
	})
}

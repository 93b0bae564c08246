package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/level"
)

// This file emits the nest's own loops around a dense result.

func (s *step) denseKernels() {
	result := s.nest.Result
	compute := func(e *emitter) {
		e.narrowToChunk()
		switch {
		case s.nest.Walks != nil:
			e.walk()
		case len(s.nest.Loops) == 0:
			e.locate(s.nest.Body)
			e.storeDense(0)
		default:
			e.inOrder(func() { e.settle(e.ownLoop(0, func() { e.storeDense(0) })) })
		}
	}
	s.kernels.Run = s.kernel("compute", "Computes "+result.Name+" in place.", everything, compute)
	if s.nest.HasHeavyRows() && !s.Standalone {
		s.kernels.Part = s.kernel("part", "Computes a share of a heavy row.", everything, func(e *emitter) {
			v := s.nest.Body.Vars[0]
			lo, hi := e.param(plan.Arg{Source: plan.PartBegin}, v.Name+"_begin", scalar.Index), e.param(plan.Arg{Source: plan.PartEnd}, v.Name+"_end", scalar.Index)
			e.narrowToShare(v, lo, hi)
			compute(e)
		})
	} else if s.nest.Split != plan.Private {
		return
	}
	s.kernels.Merge = s.kernel("merge", "Adds one thread's share to "+result.Name+".", everything, func(e *emitter) {
		begin, end := e.chunk("p")
		values, partial := e.vals(result), e.param(plan.Arg{Source: plan.Partial}, "share", result.Type)
		e.For("p", begin, end, func(p *ir.Var) {
			e.Store(values, p, ir.Apply(s.nest.MergeOp(), &ir.Load{Array: values, At: p}, &ir.Load{Array: partial, At: p}))
		})
	})
}

// inOrder emits the nest's loops. Those only go up, so a recurrence that goes down runs them for one slice at a time.
func (e *emitter) inOrder(loops func()) {
	r := e.Statement.Recurrence
	if !e.nest.Recurs || !r.Down {
		loops()
		return
	}
	e.For("step", ir.Int(0), e.extentOf(r.Var), func(step *ir.Var) {
		slice := e.Let("slice", ir.Sub(ir.Sub(e.extentOf(r.Var), ir.Int(1)), step))
		e.ranges[r.Var] = loopRange{span: span{lo: slice, hi: ir.Next(slice), cond: ir.True}}
		loops()
	})
}

// ownLoop requests the nest's own loop at a depth.
func (e *emitter) ownLoop(depth int, body func()) request {
	return request{Loop: e.nest.Loops[depth], node: e.nest.Body, support: e.nest.Support, body: body}
}

// storeDense emits the loops from a depth on, and the store in the last.
func (e *emitter) storeDense(depth int) {
	n := e.nest
	if n.Panels && depth == len(n.Loops)-2 {
		e.throughPanels(func() { e.storeDense(len(n.Loops)) })
		return
	}
	if depth < len(n.Loops) {
		r := e.ownLoop(depth, func() { e.storeDense(depth + 1) })
		r.speculates = depth == len(n.Loops)-1 && len(n.Aliases) == 0 && !n.Recurs && n.Along == nil && (n.Op == nil || n.Op.Is(scalar.Cheap))
		r.predicated = r.speculates && n.Op != nil
		// Such stores are put off, so the kernel must neither read the result nor write an element twice.
		onlyWrites := n.Op == nil && len(n.Aliases) == 0 && !n.Recurs
		if r.hints.Independent = r.Lanes; r.Lanes && onlyWrites && len(n.Vars) > 1 && e.Target.Streams && !e.Standalone {
			r.hints.NonTemporal = e.bypassesCaches()
		}
		e.loop(r)
		return
	}
	if n.Op != nil {
		identity, _ := n.Op.Identity(n.Result.Type)
		e.addToResult(selecting(e.predicate, e.result(), ir.Const{Value: identity}, true))
	} else {
		e.Store(e.vals(n.Result), e.placeInResult(), e.result())
	}
}

// placeInResult returns the position in the dense result of the present coordinates.
func (e *emitter) placeInResult() ir.Expr {
	at := level.Root.At
	for l := range e.nest.Vars {
		a := e.resultArrays(l)
		at = level.Of(e.nest.Result.Format, l).Slot(a, at, nil, e.coordinates[a.over])
	}
	return at
}

// addToResult combines a term with the element there.
func (e *emitter) addToResult(term ir.Expr) {
	values, at := e.vals(e.nest.Result), e.placeInResult()
	e.Store(values, at, ir.Apply(e.nest.Op, &ir.Load{Array: values, At: at}, term))
}

// bypassesCaches is the condition that nothing of the dense result will be in a cache when it is
// next read, and that its rows fill a line.
func (e *emitter) bypassesCaches() ir.Expr {
	last, size := e.resultArrays(len(e.nest.Vars)-1), e.nest.Result.Type.Size()
	return ir.And(ir.Apply(scalar.GreaterEqual, last.size(), ir.Int(e.Target.UncachedBytes()/size)), ir.Apply(scalar.GreaterEqual, last.Extent(), ir.Int(e.Target.CacheLine/size)))
}

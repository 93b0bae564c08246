package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/nest"
)

// This file emits topk and sort, which list a fiber's entries and rank them with a heap.

// array returns scratch memory with room for any fiber's entries.
func (f fiber) array(name string, elem scalar.Type) *ir.Var {
	array := plan.Workspace{Type: elem}
	if keys := nest.BoundKeys(f.Node, f.nest.Support, f.Tensor); f.Vast && keys != nil {
		array.Keys, array.PerKey = keys.Levels, 1
	}
	return f.scratch(f.Node.Row(), scratchKey{node: f.Node, name: name}, array)
}

// gather lists the fiber's values, and emits also for each with its place in the list.
func (f fiber) gather(also func(p, at, value ir.Expr)) (values, count *ir.Var) {
	values, count = f.array("fiber_vals", f.nest.Body.Type), f.Declare("fiber_size", ir.Int(0))
	f.each(func(at, value ir.Expr) {
		f.Store(values, count, value)
		also(count, at, value)
		f.Assign(count, ir.Next(count))
	})
	return values, count
}

// sorted writes the values in ascending order. The gaps lie together, before the first that is not below the fill.
func (f fiber) sorted() {
	values, count := f.gather(func(_, _, _ ir.Expr) {})
	left := f.Declare("unsorted", count)
	h := heap{&f.Block, values, left}
	h.build()
	f.For("rank", ir.Int(0), count, func(rank *ir.Var) {
		least, at := f.Declare("least", h.at(ir.Int(0))), ir.Expr(rank)
		if f.fill != nil {
			below := f.Declare("below_fill", precedes(least, f.fill))
			at = f.Let("place", ir.Add(rank, ir.Choose(below, ir.Int(0), ir.Sub(f.extent(), count))))
		}
		f.put(at, least)
		f.Assign(left, ir.Sub(left, ir.Int(1)))
		h.replace(ir.Int(0), h.at(left))
	})
}

// k returns how many values a topk keeps.
func (e *emitter) k() ir.Expr {
	return e.Let("k", ir.Max(ir.Cast(e.value(e.nest.Body.Args[1]), scalar.Index), ir.Int(0)))
}

// greatest writes the k greatest values where they are. The gaps take their share
// of the k before any entry below the fill does.
func (f fiber) greatest() {
	crd, high := f.array("fiber_crd", f.coordinateType(f.Node.Row())), f.Declare("not_below_fill", ir.Int(0))
	kept := f.k()
	values, count := f.gather(func(p, at, value ir.Expr) {
		if f.Store(crd, p, at); f.fill != nil {
			f.Assign(high, ir.Add(high, ir.Cast(ir.Not(precedes(value, f.fill)), scalar.Index)))
		}
	})
	if f.fill != nil {
		kept = f.Let("kept", ir.Min(kept, ir.Max(high, ir.Sub(kept, ir.Sub(f.extent(), count)))))
	}
	f.If(ir.Less(ir.Int(0), kept), func() {
		f.If(ir.Less(kept, count), func() { f.keepGreatest(crd, values, count, kept) })
		f.For("p", ir.Int(0), count, func(p *ir.Var) {
			f.put(f.Declare(f.Node.Row().Name, ir.Cast(&ir.Load{Array: crd, At: p}, scalar.Index)), &ir.Load{Array: values, At: p})
		})
	})
}

// keepGreatest shortens a list to its k greatest values, in their order, and of equal ones the first.
func (f fiber) keepGreatest(crd, values, count *ir.Var, k ir.Expr) {
	threshold, ties := f.threshold(crd, values, count, k)
	out := f.Declare("out", ir.Int(0))
	f.For("p", ir.Int(0), count, func(p *ir.Var) {
		value := f.Declare("value", &ir.Load{Array: values, At: p})
		f.If(ir.Not(precedes(value, threshold)), func() {
			tied := f.Declare("tied", ir.Cast(ir.Not(precedes(threshold, value)), scalar.Index))
			f.If(ir.Apply(scalar.GreaterEqual, ties, tied), func() {
				f.Store(crd, out, &ir.Load{Array: crd, At: p})
				f.Store(values, out, value)
				f.Assign(ties, ir.Sub(ties, tied))
				f.Assign(out, ir.Next(out))
			})
		})
	})
	f.Assign(count, out)
}

// threshold returns the kth greatest of a list's values, and how many of the k greatest equal it.
// It leaves in the list only those that were among the k greatest when they came.
func (f fiber) threshold(crd, values, count *ir.Var, k ir.Expr) (threshold, ties *ir.Var) {
	h := heap{&f.Block, f.array("heap", values.Elem), k}
	f.For("p", ir.Int(0), k, func(p *ir.Var) { f.Store(h.values, p, &ir.Load{Array: values, At: p}) })
	h.build()
	threshold, ties = f.Declare("threshold", h.at(ir.Int(0))), f.Declare("ties", ir.Int(0))
	listed := f.Declare("candidates", k)
	f.For("p", k, count, func(p *ir.Var) {
		value := f.Declare("value", &ir.Load{Array: values, At: p})
		f.If(precedes(threshold, value), func() {
			h.replace(ir.Int(0), value)
			f.Assign(threshold, h.at(ir.Int(0)))
			f.Store(crd, listed, &ir.Load{Array: crd, At: p})
			f.Store(values, listed, value)
			f.Assign(listed, ir.Next(listed))
		})
	})
	f.Assign(count, listed)
	f.For("p", ir.Int(0), k, func(p *ir.Var) {
		f.Assign(ties, ir.Add(ties, ir.Cast(ir.Not(precedes(threshold, h.at(p))), scalar.Index)))
	})
	return threshold, ties
}

// tallyEntries adds to total at least the entries that one of the nest's own loops writes.
func (e *emitter) tallyEntries(total *ir.Var, r request) {
	if !e.nest.RunsAlong(r.Loop) || e.nest.Along.Node.Along.Form != tree.TopK {
		e.tally(total, r)
		return
	}
	k, entries := e.k(), e.Declare("fiber_size", ir.Int(0))
	e.tally(entries, r)
	e.Assign(total, ir.Add(total, ir.Min(entries, k)))
}

// outgrowsFibers reports whether the nest may write more entries than its loops visit, as a scan does.
func (s *step) outgrowsFibers() bool {
	return s.nest.Along != nil && s.nest.Along.Node.Along.Form == tree.Scan && len(s.nest.Body.Args) == 1 && !s.nest.Support.IsAlways()
}

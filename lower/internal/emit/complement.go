package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/nest"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file sifts a workspace's row by a complemented mask. The mask's entries are struck from the row's
// bitmap, and what is left is drained as if there were no mask: it needs no list, and no merge.

// complementedMasks returns the conditions that a loop needs, and that fail only at some of the entries of sparse fibers.
func (e *emitter) complementedMasks(r request) []sparsity.Fact {
	return slices.DeleteFunc(r.support.Atoms(), func(f sparsity.Fact) bool {
		if !f.IsCondition() || !r.support.Needs(f) || f.Node.Loops || e.isKnown(f.Node) || !f.Node.Free.Has(r.Var) || !f.Node.Free.Within(e.bound|tree.Set(r.Var)) {
			return true
		}
		s := e.Sparsity(f.Node)
		return !s.Is(wantedBy(f).Value) || sparsity.Open(s.Support) || e.spaceOf(s.Support, r.Var, e.cursorsFor(r.Var, f.Node)).Holds(region.isSpan)
	})
}

// wantedBy returns the value that a condition has where it holds.
func wantedBy(f sparsity.Fact) ir.Const {
	return ir.Const{Value: scalar.OfBool(f.Kind == sparsity.IsTrue)}
}

// siftOr emits the loop that a filled workspace leads, by sifting where it can, and otherwise by calling merge.
// Masks that are far longer than the row are left to that too, which gallops through them.
func (w workspace) siftOr(r request, merge func()) {
	masks, leads := w.complementedMasks(r), false
	assume := func() {
		for _, f := range masks {
			w.values[f.Node] = wantedBy(f)
		}
	}
	if len(masks) > 0 && !w.isHashed() {
		w.scoped(func() {
			assume()
			leads = w.followsRowAlone(r)
		})
	}
	if !leads {
		merge()
		return
	}
	w.kernels.Sifts = true
	over := func(f sparsity.Fact) request {
		return request{Loop: r.Loop, node: f.Node, support: w.Sparsity(f.Node).Support, body: func() {
			w.provided(ir.Not(w.decide(f)), func() { w.strike(w.coordinates[r.Var]) })
		}}
	}
	entries := w.Declare("mask_size", ir.Int(0))
	for _, f := range masks {
		w.scoped(func() { w.tally(entries, over(f)) })
	}
	limit := w.Declare("mask_limit", ir.Int(nest.SearchedSlack))
	w.If(ir.Less(limit, entries), func() { w.Assign(limit, ir.Mul(ir.Int(nest.StruckBeside), w.countTerms("terms"))) })
	apart := func(build func()) []ir.Stmt { // each way leaves the row in a state of its own
		return w.Nested(func() {
			w.scoped(func() {
				w.rows[w.Node] = new(*w.row())
				build()
			})
		})
	}
	w.Emit(&ir.If{Cond: ir.Less(limit, entries), Then: apart(merge), Else: apart(func() {
		for _, f := range masks {
			w.iterateOver(over(f))
		}
		assume()
		w.drainThrough(r)
	})})
}

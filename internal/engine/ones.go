package engine

import (
	"context"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
)

// This file finds the sparse operands whose values are all 1, as an unweighted graph's are. A kernel
// need not read those. Values may change between runs, so they are looked at in each run, but
// only for a statement that spends far longer than that takes.

// A statement must spend onesRepaid nanoseconds for each byte of the values, and leastForOnes in all.
const (
	onesRepaid   = 1
	leastForOnes = 4e6
)

// onesSeen is what a statement in a loop has found out.
type onesSeen struct {
	spent         float64
	checked, ones uint64 // bits for its invariant operands
}

// forOnes returns a plan that counts on such operands in place of v, if the current statement has any, and a bit for each.
func (f *frame) forOnes(ctx context.Context, s *statement, v *variant, to destination) (_ *variant, ones uint64, err error) {
	seen, eager := &f.onesSeen[f.number], f.engine.config.Debug.Eager || v.lacking
	if seen.spent += v.work; seen.spent < leastForOnes && !eager || to.refill || s != f.statements[f.number] {
		return v, 0, nil
	}
	to.ones = seen.ones
	for n, t := range f.operands[:min(len(f.operands), 64)] {
		bit, spent := uint64(1)<<n, 0.0
		if s.spec.Invariant&bit != 0 {
			spent = seen.spent
		} else if f.joinsSparse(s) {
			spent = v.work
		}
		if seen.checked&bit != 0 || t.Format.IsDense() || !eager && spent < max(leastForOnes, onesRepaid*float64(len(t.Values.Bytes))) || !s.readsValuesOf(s.Reads[n]) {
			continue
		}
		if seen.checked |= s.spec.Invariant & bit; t.Values.AllOnes() {
			to.ones, seen.ones = to.ones|bit, seen.ones|s.spec.Invariant&bit
		}
	}
	if to.ones == 0 {
		return v, 0, nil
	}
	f.runner.Recording.Erase()
	w, err := f.plan(ctx, s, to)
	if err == nil && w.lacking {
		to.ones = 0
		w, err = f.plan(ctx, s, to)
	}
	return w, to.ones, err
}

// joinsSparse reports whether a statement reads more than one sparse tensor, or one twice. Otherwise
// it reads each value about once, however much it does with that, and a look at them costs as much.
func (f *frame) joinsSparse(s *statement) bool {
	sparse := 0
	return s.Body.Any(func(n *tree.Node) bool {
		if at := slices.Index(s.Reads, n.Tensor); n.Reads() && at >= 0 && !f.operands[at].Format.IsDense() {
			sparse++
		}
		return sparse > 1
	})
}

func (s *statement) readsValuesOf(t *tree.Tensor) bool {
	return s.Body.Any(func(n *tree.Node) bool { return n.Kind == tree.Access && n.Tensor == t })
}

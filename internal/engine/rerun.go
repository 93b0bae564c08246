package engine

import (
	"bytes"
	"context"
	"errors"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/internal/storage"
)

// This file lets a short statement in a loop skip the search for its plan, which takes longer than a
// step on a small frontier does. Shapes and formats stay as they are throughout a loop, so the
// plan of the last iteration serves while the operands that change keep their size classes.

// longestRerun is the most work for which that search matters.
const longestRerun = 2e5

// lastRun is how a statement last ran by itself.
type lastRun struct {
	variant  *variant
	to       destination
	operands []*storage.Tensor
	extents  []int64
	guard    []byte
	// It serves left more iterations. Each renewal lasts twice as long as the one before, so
	// that what only a long loop repays is still considered.
	left, term int
}

func (l *lastRun) forget() {
	clear(l.operands)
	*l = lastRun{operands: l.operands[:0], extents: l.extents[:0], guard: l.guard[:0]}
}

// noteRun remembers the current statement's plan, if the next iteration could use it.
func (f *frame) noteRun(s *statement, v *variant, to destination) {
	l := &f.lastRuns[f.number]
	if l.left = 0; s.Loop == nil || s != f.statements[f.number] || v.work > longestRerun || f.hasReach ||
		to.tensor != &f.temporaries[s.Result.Slot] || to.shaped != s.Result.Variable {
		return
	}
	for n, t := range f.operands {
		if !s.isInvariant(s.Reads[n]) && t.Order() > 1 && !t.Format.IsDense() { // whose degrees may call for another plan
			return
		}
	}
	l.variant, l.to, l.left, l.term = v, to, l.term, 2*l.term+1
	l.operands, l.extents = append(l.operands[:0], f.operands...), append(l.extents[:0], f.extents...)
	l.guard = s.appendChanging(l.guard[:0], l.operands)
}

// appendChanging appends a guard for the operands that the loop changes.
func (s *statement) appendChanging(guard []byte, operands []*storage.Tensor) []byte {
	for n, t := range operands {
		if s.spec.Invariant>>n&1 == 0 && s.seesFill(n, t.Format) {
			guard = plan.AppendGuard(guard, t, true)
		}
	}
	return guard
}

// rerun runs the nth statement as it last ran, and reports whether it could.
func (f *frame) rerun(ctx context.Context, n int) (ran bool, err error) {
	s, l := f.statements[n], &f.lastRuns[n]
	if l.left == 0 {
		return false, nil
	}
	for k, ref := range s.Reads {
		if f.tensors[ref.Slot] != l.operands[k] || f.promised(ref) != nil {
			return false, nil
		}
	}
	if f.guard = s.appendChanging(f.guard[:0], l.operands); !bytes.Equal(f.guard, l.guard) {
		return false, nil
	}
	l.left, f.onesSeen[n].spent = l.left-1, f.onesSeen[n].spent+l.variant.work
	f.operands, f.extents = append(f.operands[:0], l.operands...), append(f.extents[:0], l.extents...)
	if err = f.evaluate(ctx, s, l.variant, l.to); err == nil {
		f.finish(n, l.to)
	}
	return !errors.Is(err, exec.ErrNarrow), err
}

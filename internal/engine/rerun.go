package engine

import (
	"context"
	"errors"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/internal/storage"
)

// This file lets a short statement in a loop skip the search for its plan, which takes longer than a
// step on a small frontier does. Shapes stay as they are throughout a loop, so the plan of the last
// iteration serves while the operands that change keep their formats, fills and size classes.

// longestRerun is the most work for which that search matters.
const longestRerun = 2e5

// lastRun is how a statement last ran by itself. Its result is known to the frame already, and stays in the same tensor.
type lastRun struct {
	variant  *variant
	to       destination
	operands []*storage.Tensor
	extents  []int64
	changing []changingOperand
	// It serves left more iterations. Each renewal lasts twice as long as the one before, so
	// that what only a long loop repays is still considered.
	left, term int
	repetition exec.Repetition
	noted      bool // the repetition has seen this plan run
}

// changingOperand is what a plan counts on in an operand that the loop changes.
type changingOperand struct {
	slot    int
	tensor  *storage.Tensor
	format  storage.Format
	fill    scalar.Value // the zero Value if the statement does not see it
	entries plan.Class
}

func (c *changingOperand) isAsItWas(f *frame) bool {
	return f.tensors[c.slot] == c.tensor && f.promises[c.slot].plan == nil &&
		(c.fill.Type == 0 || c.tensor.Fill == c.fill) && plan.ClassOf(c.tensor.Stored()) == c.entries && c.tensor.Format == c.format
}

func (l *lastRun) forget() {
	clear(l.operands)
	clear(l.changing)
	l.repetition.Forget()
	*l = lastRun{operands: l.operands[:0], extents: l.extents[:0], changing: l.changing[:0], repetition: l.repetition}
}

// noteRun remembers the current statement's plan, if the next iteration could use it.
func (f *frame) noteRun(s *statement, v *variant, to destination) {
	l := &f.lastRuns[f.number]
	if l.left = 0; s.Loop == nil || s.invariant || s != f.statements[f.number] || v.work > longestRerun || f.hasReach ||
		to.tensor != &f.temporaries[s.Result.Slot] || to.shaped != s.Result.Variable {
		return
	}
	l.changing = l.changing[:0]
	for n, t := range f.operands {
		switch slot := s.Reads[n].Slot; {
		case t != f.tensors[slot]: // it is gathered each time
			return
		case s.isInvariant(s.Reads[n]):
		case t.Order() > 1 && !t.Format.IsDense(): // whose degrees may call for another plan
			return
		default:
			operand := changingOperand{slot: slot, tensor: t, format: t.Format, entries: plan.ClassOf(t.Stored())}
			if s.seesFill(n, t.Format) {
				operand.fill = t.Fill
			}
			l.changing = append(l.changing, operand)
		}
	}
	l.variant, l.to, l.left, l.term, l.noted = v, to, l.term, 2*l.term+1, false
	l.operands, l.extents = append(l.operands[:0], f.operands...), append(l.extents[:0], f.extents...)
	l.repetition.Forget()
}

// rerun runs the nth statement as it last ran, and reports whether it could.
func (f *frame) rerun(ctx context.Context, n int) (ran bool, err error) {
	l := &f.lastRuns[n]
	for k := 0; l.left > 0 && k < len(l.changing); k++ {
		if !l.changing[k].isAsItWas(f) {
			l.left = 0
		}
	}
	if l.left == 0 {
		return false, nil
	}
	f.countRuns(n, 1)
	written, kernel := l.repetition.Result(), l.variant.kernel.Load()
	if written == nil || !kernel.Pin() {
		f.disturbLap()
		if err = f.evaluateAgain(ctx, f.statements[n], l); errors.Is(err, exec.ErrNarrow) {
			l.left = 0
			return false, nil
		}
		return true, err
	}
	steady, err := l.repetition.Run(f.env.Budget, kernel.Functions)
	if !steady {
		f.disturbLap()
	} else if f.lap.Whole() {
		f.addToLap(n, kernel)
	}
	if kernel.Unpin(); err == nil && written != l.to.tensor {
		l.to.tensor.Swap(written)
	}
	return true, err
}

// countRuns notes that the nth statement has used its last plan so many times more.
func (f *frame) countRuns(n, runs int) {
	f.lastRuns[n].left -= runs
	f.onesSeen[n].spent += float64(runs) * f.lastRuns[n].variant.work
}

// evaluateAgain runs the last plan in the usual way. The first time, its calls are noted.
func (f *frame) evaluateAgain(ctx context.Context, s *statement, l *lastRun) error {
	if !l.noted {
		f.runner.Repetition, l.noted = &l.repetition, true
	}
	f.operands, f.extents = append(f.operands[:0], l.operands...), append(f.extents[:0], l.extents...)
	err := f.evaluate(ctx, s, l.variant, l.to)
	f.runner.Repetition = nil
	return err
}

package engine

import (
	"context"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
)

// This file runs loops. A variable lies in the frame's own memory, and each assignment writes it as
// RunInto would. What no iteration changes is computed in the first.

// looping is a frame's state inside an outermost loop.
type looping struct {
	layouts  []plan.Layout // by slot: what its variables have settled on
	done     []bool        // by statement: whether it has run in the loop
	onesSeen []onesSeen    // by statement
	lastRuns []lastRun     // by statement
	hoisted  exec.Hoisted
	outside  int64 // the bytes that were reserved when the loop began
	lapping
}

// prepareLoop settles an outermost loop's variables, if the nth statement is the first that leads into it.
func (f *frame) prepareLoop(ctx context.Context, n int) error {
	end := f.statements[n].settles
	if end == 0 || !f.isLive(n, end) {
		return nil
	}
	for _, s := range f.statements[n:end] {
		if err := f.supplyMissing(s); err != nil {
			return err
		}
	}
	if err := f.thinFrontiers(f.statements[n:end]); err != nil {
		return err
	}
	return f.settle(ctx, n)
}

// specOf returns what is asked of a statement's result.
func (f *frame) specOf(s *statement) plan.Spec {
	if s.Result.Variable {
		return s.spec.StoredAs(&f.layouts[s.Result.Slot])
	}
	return s.spec
}

// runLoop runs a loop to its end.
func (f *frame) runLoop(ctx context.Context, l *tree.Loop) error {
	if !f.isLive(l.First, l.End) {
		return nil
	}
	if l.Outer == nil {
		f.outside = f.env.Budget.Used()
		clear(f.done)
		defer f.leaveLoop(l)
	}
	if f.trace != nil && f.trace.Plan != nil && !l.Recurs && !slices.Contains(f.done[l.First:l.End], true) {
		f.trace.Plan(l.Heading())
	}
	f.disturbLap()
	defer f.disturbLap()
	count, _ := f.shapes.Size(l.Count)
	for iteration := int64(0); l.Count == nil || iteration < count; iteration++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		played, next := f.playLaps(l, count-iteration)
		iteration += played
		f.recount(l)
		if goesOn, err := f.runBlock(ctx, l, next); !goesOn {
			return err
		}
		f.endIteration()
		f.reportIteration(l, iteration+1, count)
	}
	return nil
}

// leaveLoop lets go of what an outermost loop has kept.
func (f *frame) leaveLoop(l *tree.Loop) {
	f.hoisted.Clear()
	for n := l.First; n < l.End; n++ {
		f.lastRuns[n].forget()
	}
}

// recount sets the budget to what is held. Each statement reserves its result anew, however often it runs.
func (f *frame) recount(l *tree.Loop) {
	for l.Outer != nil {
		l = l.Outer
	}
	held := f.outside + f.hoisted.Bytes()
	for n := l.First; n < l.End; n++ {
		if s := f.statements[n]; s.Result.Variable || s.invariant && f.done[n] {
			held += f.temporaries[s.Result.Slot].Bytes() / s.writers
		}
	}
	f.env.Budget.Release(f.env.Budget.Used() - held)
}

func (f *frame) reportIteration(l *tree.Loop, done, count int64) {
	if f.trace == nil || l.Outer != nil || l.Recurs {
		return
	}
	if f.trace.Iteration != nil {
		f.trace.Iteration(l.Text, done, count)
	}
	if f.trace.Progress != nil {
		const likely = 100 // iterations, for a loop that cannot tell
		share := float64(done) / float64(count)
		if l.Count == nil {
			share = float64(done) / float64(done+likely)
		}
		f.trace.Progress((float64(l.First) + share*float64(l.End-l.First)) / float64(len(f.statements)))
	}
}

// moved gives a move's result the memory of its operand, if that is the frame's own and is stored as the result must be.
func (f *frame) moved(s *statement, spec plan.Spec, to destination) bool {
	from := s.Reads[0]
	source := f.tensors[from.Slot]
	if !spec.Admits(source) || to.shaped || source != &f.temporaries[from.Slot] || s.readsInvariant {
		return false
	}
	to.tensor.Swap(source)
	to.tensor.Dims, source.Dims = source.Dims, to.tensor.Dims
	return true
}

// checkDefined reports a read of a tensor that only a loop assigns to, if that did not run.
func (f *frame) checkDefined(s *statement) error {
	for _, ref := range s.needs {
		if f.shapes[ref.Slot] == nil && f.tensors[ref.Slot] == nil && !ref.Input {
			return tree.Errorf(s.Source, s.Offset, "%v", tree.NoValue(ref.Written()))
		}
	}
	return nil
}

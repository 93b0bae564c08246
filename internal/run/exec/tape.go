package exec

import (
	"context"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/loader"
)

// Tape records the kernel calls of small jobs, with their arguments, so that the same
// jobs on the same arrays can be run again with nothing decided anew. It holds on to
// those arrays, but not to the kernels: whoever plays it must keep them loaded.
type Tape struct {
	calls     []recorded
	recording bool
}

// recorded is one step: a dense result, and the one call that computes it.
type recorded struct {
	blank      storage.Array // set to background first
	background scalar.Value
	function   loader.Function
	arguments
}

// Start erases the tape, and has it record.
func (t *Tape) Start() {
	t.Erase()
	t.recording = true
}

// Erase empties the tape, and stops it. It keeps its own memory for the next recording.
func (t *Tape) Erase() {
	for n := range t.calls {
		t.calls[n].blank = storage.Array{}
		clear(t.calls[n].arrays)
	}
	t.calls, t.recording = t.calls[:0], false
}

// Whole reports whether the tape has every step since Start.
func (t *Tape) Whole() bool { return t.recording }

// Play makes the recorded calls again.
func (t *Tape) Play(ctx context.Context) error {
	for n := range t.calls {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		call := &t.calls[n]
		if call.blank.Bytes != nil {
			call.blank.Fill(call.background)
		}
		call.function.Call(call.list)
	}
	return nil
}

// record adds the step that has just run to the tape, or erases the tape if the step
// cannot be played.
func (r *Runner) record(step plan.Step) {
	t := &r.Tape
	if !t.recording {
		return
	}
	compute, ok := step.(*plan.Compute)
	if !ok || !r.madeOneCall(compute) {
		t.Erase()
		return
	}
	t.calls = slices.Grow(t.calls, 1)[:len(t.calls)+1] // an erased call's memory serves again
	call, made := &t.calls[len(t.calls)-1], r.workers[0].arguments
	call.function, call.background = r.Kernels.Compiled[compute.Run.Number], compute.Background
	if !compute.Covers {
		call.blank = r.tensors[compute.Result.Index].Values
	}
	call.reserve(len(compute.Run.Args))
	copy(call.arrays, made.arrays)
	copy(call.scalars, made.scalars)
}

// madeOneCall reports whether the step that has just run was one short call of a compiled
// kernel, with arguments that no value decides, and no workspace to set first.
func (r *Runner) madeOneCall(step *plan.Compute) bool {
	return r.Kernels.Compiled != nil && step.Method == plan.InPlace && step.Fill == nil && len(step.Workspaces) == 0 &&
		step.Work < serialWork && len(r.cuts) == 2
}

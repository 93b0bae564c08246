package exec

import (
	"context"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/loader"
)

// Recording holds the kernel calls of small jobs, with their arguments, so that the same
// jobs on the same arrays can be run again with nothing decided anew. It holds on to
// those arrays, but not to the kernels: whoever plays it must keep them loaded.
type Recording struct {
	calls   []recordedCall
	running bool
}

// recordedCall is one step: a dense result, and the one call that computes it.
type recordedCall struct {
	blank      storage.Array // set to background first
	background scalar.Value
	function   loader.Function
	arguments
}

// Start erases the recording, and begins a new one.
func (r *Recording) Start() {
	r.Erase()
	r.running = true
}

// Erase empties the recording, and stops it. It keeps its own memory for the next one.
func (r *Recording) Erase() {
	for n := range r.calls {
		r.calls[n].blank = storage.Array{}
		clear(r.calls[n].arrays)
	}
	r.calls, r.running = r.calls[:0], false
}

// Whole reports whether the recording has every step since Start.
func (r *Recording) Whole() bool { return r.running }

// Play makes the recorded calls again.
func (r *Recording) Play(ctx context.Context) error {
	for n := range r.calls {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		call := &r.calls[n]
		if call.blank.Bytes != nil {
			call.blank.Fill(call.background)
		}
		call.function.Call(call.list)
	}
	return nil
}

// record adds the step that has just run to the recording, or erases the recording if the step
// cannot be played.
func (r *Runner) record(step plan.Step) {
	recording := &r.Recording
	if !recording.running {
		return
	}
	compute, ok := step.(*plan.Compute)
	if !ok || !r.madeOneCall(compute) {
		recording.Erase()
		return
	}
	recording.calls = slices.Grow(recording.calls, 1)[:len(recording.calls)+1] // an erased call's memory serves again
	call := &recording.calls[len(recording.calls)-1]
	call.function, call.background = r.Kernels.Compiled[compute.Run.Number], compute.Background
	if compute.NeedsBackground() {
		call.blank = r.tensors[compute.Result.Index].Values
	}
	call.copyFrom(&r.workers[0].arguments, len(compute.Run.Args))
}

// madeOneCall reports whether the step that has just run was one short call of a compiled
// kernel, with arguments that no value decides, and no workspace, whose arrays are only lent.
func (r *Runner) madeOneCall(step *plan.Compute) bool {
	return r.Kernels.Compiled != nil && step.Method == plan.InPlace && step.Fill == nil && len(step.Workspaces) == 0 &&
		step.Work < serialWork && len(r.cuts) == 2
}

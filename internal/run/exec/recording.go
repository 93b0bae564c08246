package exec

import (
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/script"
	"github.com/taco-go/taco/loader"
)

// Recording holds the kernel calls of small jobs, with their arguments, so that the same
// jobs on the same arrays can be run again with nothing decided anew. It holds on to
// those arrays, but not to the kernels: whoever plays it must keep them loaded.
type Recording struct {
	script    script.Script
	player    loader.Function
	arguments []*arguments // one for each call, and then those of erased calls
	calls     int
	running   bool
}

// Start erases the recording, and begins a new one.
func (r *Recording) Start() {
	r.Erase()
	r.running = true
}

// Erase empties the recording, and stops it. It keeps its own memory for the next one.
func (r *Recording) Erase() {
	for _, a := range r.arguments[:r.calls] {
		clear(a.arrays)
	}
	r.script.Erase()
	r.calls, r.running = 0, false
}

// Whole reports whether the recording has every step since Start.
func (r *Recording) Whole() bool { return r.running }

// Play makes the recorded calls again.
func (r *Recording) Play() {
	if r.calls > 0 {
		r.script.Play(r.player, 1)
	}
}

// keep returns a copy of a call's first arguments of either kind, which lasts until the recording is erased.
func (r *Recording) keep(given *arguments, count int) *arguments {
	if r.calls == len(r.arguments) {
		r.arguments = append(r.arguments, new(arguments))
	}
	kept := r.arguments[r.calls]
	kept.copyFrom(given, count)
	r.calls++
	return kept
}

// call adds a call of one of a plan's kernels.
func (r *Recording) call(kernels []loader.Function, number int, kept *arguments) {
	kept.callIn(&r.script, kernels[number])
	r.player = playerAmong(kernels)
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
	if compute.NeedsBackground() {
		values := r.tensors[compute.Result.Index].Values
		recording.script.Fill(values.Bytes, compute.Background.Convert(values.Type))
	}
	recording.call(r.Kernels.Compiled, compute.Run.Number, recording.keep(&r.workers[0].arguments, len(compute.Run.Args)))
}

// madeOneCall reports whether the step that has just run was one short call of a compiled
// kernel, with arguments that no value decides, and no workspace, whose arrays are only lent.
func (r *Runner) madeOneCall(step *plan.Compute) bool {
	return r.Kernels.Compiled != nil && step.Method == plan.InPlace && step.Fill == nil && len(step.Workspaces) == 0 &&
		step.Work < serialWork && len(r.cuts) == 2
}

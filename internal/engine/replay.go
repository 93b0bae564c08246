package engine

import (
	"context"
	"slices"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/kernelcache"
)

// This file lets an iteration skip all that its last run decided. Finding the extents,
// the plan and the arguments takes longer than a small kernel does. So a small run into
// the caller's dense tensors is recorded, and played again while it meets the same arrays.

// maxRecordedBytes bounds the bytes of the caller's that a recording keeps alive. It lies in a
// pool, and so holds them through one more collection than the caller does.
const maxRecordedBytes = 32 << 20

// recordedRun is what a frame needs, beside its runner's kernel calls, to repeat its last run.
type recordedRun struct {
	arguments []*storage.Tensor  // in the present run: the operands, and then the destinations
	inputs    int                // how many of those are operands
	before    []storage.Snapshot // of the tensors given in the recorded one
	named     bool               // its destinations were given by name
	kernels   []*kernelcache.Kernel
}

// listArguments lists the caller's tensors, with nil for each that is missing. It reports whether
// the run is of a kind that can be repeated: a fresh result, or a trace, rules that out.
func (f *frame) listArguments(operands Tensors, to results) bool {
	if f.trace != nil || to.last != nil && opaque.Open(to.last) == nil {
		return false
	}
	for _, ref := range f.tree.Tensors {
		if ref.Input {
			f.arguments = append(f.arguments, opaque.Open(operands[ref.Name]))
		}
	}
	f.inputs = len(f.arguments)
	if to.last != nil {
		f.arguments = append(f.arguments, opaque.Open(to.last))
		return true
	}
	for _, s := range f.statements {
		if s.final {
			given := to.named[s.Result.Name]
			if given != nil && opaque.Open(given) == nil {
				return false
			}
			f.arguments = append(f.arguments, opaque.Open(given))
		}
	}
	return true
}

// unchanged reports whether the caller's tensors are as they were before the recorded run.
func (f *frame) unchanged() bool {
	if len(f.arguments) != len(f.before) {
		return false
	}
	for n, t := range f.arguments {
		if !f.before[n].Matches(t) {
			return false
		}
	}
	return true
}

// replay repeats the recorded run, if that is what is asked and its kernels are still loaded.
func (f *frame) replay(ctx context.Context, to results) (played bool, err error) {
	if !f.runner.Recording.Whole() || f.named != (to.last == nil) || !f.unchanged() {
		return false, nil
	}
	if ctx.Err() != nil {
		return true, context.Cause(ctx)
	}
	return whilePinned(f.kernels, f.runner.Recording.Play), nil
}

// whilePinned calls use if some kernels are all still loaded, and reports whether it did.
func whilePinned(kernels []*kernelcache.Kernel, use func()) bool {
	pinned := 0
	for pinned < len(kernels) && kernels[pinned].Pin() {
		pinned++
	}
	if pinned == len(kernels) {
		use()
	}
	for _, kernel := range kernels[:pinned] {
		kernel.Unpin()
	}
	return pinned == len(kernels)
}

// worthRecording reports whether the caller's tensors are small, and its results dense.
func (f *frame) worthRecording() bool {
	var bytes int64
	for n, t := range f.arguments {
		if t == nil {
			continue
		}
		if bytes += t.Bytes(); bytes > maxRecordedBytes || n >= f.inputs && !t.Format.IsDense() {
			return false
		}
	}
	return true
}

func (f *frame) startRecording(to results) {
	f.runner.Recording.Start()
	f.before = slices.Grow(f.before[:0], len(f.arguments))[:len(f.arguments)]
	for n, t := range f.arguments {
		f.before[n].Set(t)
	}
	f.named = to.last == nil
}

// eraseRecording lets go of the caller's arrays.
func (f *frame) eraseRecording() {
	f.runner.Recording.Erase()
	for n := range f.before {
		f.before[n].Set(nil)
	}
	clear(f.kernels)
	f.before, f.kernels = f.before[:0], f.kernels[:0]
}

package exec

import (
	"slices"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file writes a result whose bound is loose without counting it first, which would
// take more than half as long as computing it. A sample says how much room it needs, and
// the chunks run in batches whose bounds fit in what is left of that.

// expectedRoom returns room enough in each level if the chunks that were counted are like
// the others, or nil if that is too much to ask. The others' sizes are still bounds.
func (r *Runner) expectedRoom(step *plan.Compute) []int64 {
	const fewestChunks, spareShare = 3, 4
	chunks, format := len(r.cuts)-1, step.Written()
	if step.Bound == nil || format.HasBlocks() || chunks < 2*sampleEvery {
		return nil
	}
	expected, room := make([]int64, r.sizes.levels), make([]int64, r.sizes.levels)
	for level := range room {
		var counted, samples, largest int64
		for chunk := range chunks {
			size := r.sizes.row(chunk)[level]
			if largest = max(largest, size); chunk%sampleEvery == 0 {
				counted, samples = memory.Sum(counted, size), samples+1
			}
		}
		expected[level] = memory.Product(counted, int64(chunks)) / samples
		room[level] = memory.Sum(memory.Sum(expected[level], expected[level]/spareShare), memory.Product(fewestChunks, largest))
	}
	bytes := format.Growth(r.dims, step.Result.Type, room)
	if bytes > r.Budget.Left()/2 || bytes/looseBeyond > format.Growth(r.dims, step.Result.Type, expected) {
		return nil
	}
	return room
}

// fillInBatches runs every chunk, or reports that there is no room for that and leaves t empty.
func (r *Runner) fillInBatches(step *plan.Compute, t *storage.Tensor, workers int) (done bool, err error) {
	room := r.expectedRoom(step)
	if room == nil {
		return false, nil
	}
	if err := r.reserveFor(step, t, room); err != nil {
		return false, err
	}
	c, chunks := &r.compactor, len(r.cuts)-1
	r.starts.reset(chunks+1, t.Order())
	c.ends, c.vacant = append(c.ends[:0], r.starts.row(0)...), c.vacant[:0]
	for first, last := 0, 0; first < chunks; first = last {
		copy(r.starts.row(first), c.ends)
		for last < chunks && slices.EqualFunc(r.placeAfter(step, last), room, func(end, limit int64) bool { return end <= limit }) {
			last++
		}
		if last == first {
			r.Budget.Release(t.Bytes())
			return false, nil
		}
		if err = r.fillChunks(step, t, workers, first, last); err != nil {
			break
		}
	}
	trim(r.Budget, t, c.ends)
	return true, err
}

package exec

import (
	"slices"
	"sync"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// compactor closes the gaps that chunks leave, in order, while later ones still run.
//
// A chunk can always be written at its upper-bound offset. But that touches memory
// that is cold, and then its final position as well. So it is written, if it can be,
// straight at its final position, or else in one of a few staging buffers at the arrays'
// end, which are used again and again and stay in the cache.
type compactor struct {
	sync.Mutex
	next     int     // the first chunk that is not in its final position
	ends     []int64 // of each level, before that chunk
	finished []bool
	busy     bool
	gaps     bool // some chunk fell short of its bound; until then, every offset is final

	buffers    table   // where each starts, and last where they end
	bufferSize []int64 // in each level
	vacant     []int
	occupied   []int // by chunk: its buffer plus one, or 0
}

// addBuffers adds staging buffers after the room of so many chunks, and returns where they end.
func (r *Runner) addBuffers(step *plan.Compute, first, chunks, workers int) []int64 {
	end := r.starts.row(first + chunks)
	const perWorker, roomier = 2, 2 // than the mean chunk
	c, count := &r.compactor, min(perWorker*workers, chunks/16)
	if workers == 1 {
		count = 0
	}
	c.buffers.reset(count+1, len(end))
	c.bufferSize, c.vacant = c.bufferSize[:0], c.vacant[:0]
	for level, last := range end {
		c.bufferSize = append(c.bufferSize, (last-r.starts.row(first)[level])/int64(chunks)*roomier)
	}
	copy(c.buffers.row(0), end)
	for buffer := range count {
		for level, size := range c.bufferSize {
			c.buffers.row(buffer + 1)[level] = memory.Sum(c.buffers.row(buffer)[level], size)
		}
		allowOvershoot(step, c.buffers.row(buffer+1))
		c.vacant = append(c.vacant, buffer)
	}
	return c.buffers.row(count)
}

// chooseStart sets where a chunk of the given size is written. The lock is held.
func (c *compactor) chooseStart(chunk int, start, size []int64) {
	if c.next == chunk {
		copy(start, c.ends)
		return
	}
	if last := len(c.vacant) - 1; c.gaps && last >= 0 && slices.EqualFunc(size, c.bufferSize, func(needed, room int64) bool { return needed <= room }) {
		copy(start, c.buffers.row(c.vacant[last]))
		c.occupied[chunk], c.vacant = c.vacant[last]+1, c.vacant[:last]
	}
}

func (w *worker) fillChunk(step *plan.Compute, t *storage.Tensor, chunk int) error {
	c, start := &w.compactor, w.starts.row(chunk)
	c.Lock()
	c.chooseStart(chunk, start, w.sizes.row(chunk))
	c.Unlock()
	copy(w.counts, start)
	if err := w.runChunk(step.Run, chunk); err != nil {
		return err
	}
	c.Lock()
	defer c.Unlock()
	for level, end := range w.counts {
		size := &w.sizes.row(chunk)[level]
		c.gaps, *size = c.gaps || end-start[level] < *size, end-start[level]
	}
	if c.finished[chunk] = true; c.busy {
		return nil
	}
	for c.busy = true; c.finished[c.next]; c.next++ {
		c.Unlock()
		w.moveDown(t, c.next)
		c.Lock()
		if buffer := c.occupied[c.next]; buffer > 0 {
			c.vacant = append(c.vacant, buffer-1)
		}
	}
	c.busy = false
	return nil
}

// moveDown moves a finished chunk down to the end of those before it.
func (r *Runner) moveDown(t *storage.Tensor, chunk int) {
	ends, sizes := r.compactor.ends, r.sizes.row(chunk)
	t.MoveDown(r.cuts[chunk], r.cuts[chunk+1], r.starts.row(chunk), ends, sizes)
	for level, size := range sizes {
		ends[level] += size
	}
}

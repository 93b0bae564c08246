package exec

import (
	"slices"
	"sync/atomic"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// appendTo computes a sparse result whose entries come in order.
func (r *Runner) appendTo(step *plan.Compute, result *storage.Tensor) error {
	r.cut(step, r.chunkCount(step))
	workers, err := r.acquireWorkers(step, len(r.cuts)-1, 0)
	if err != nil {
		return err
	}
	defer r.releaseWorkers(workers)
	if shares, err := r.shareIndex(step, result, workers); shares || err != nil {
		return err
	}
	before := cap(result.Values.Bytes)
	if err := r.measureAndFill(step, result, workers); err != nil {
		return err
	}
	// Memory that the caller handed back stays with the result, for the next time.
	if room := cap(result.Values.Bytes); !r.Iterates && room != before && room > 4*len(result.Values.Bytes)+4096 {
		result.ShrinkToFit()
	}
	return nil
}

// shareIndex computes only the values of a result that has an operand's pattern, and reports whether that was enough.
func (r *Runner) shareIndex(step *plan.Compute, result *storage.Tensor, workers int) (bool, error) {
	if step.Map == nil {
		return false, nil
	}
	lender := r.tensors[step.Pattern.Index]
	if !lender.CanLendIndex() || !slices.Equal(lender.Dims, result.Dims) || 2*lender.Bytes() > r.Budget.Left() {
		return false, nil
	}
	if err := result.Values.Resize(r.Budget, step.Result.Type, lender.Stored()); err != nil {
		return false, err
	}
	r.Budget.Release(int64(len(result.Values.Bytes))) // since the whole result is counted later
	var drops atomic.Bool
	err := r.each(workers, len(r.cuts)-1, func(w *worker, chunk int) error {
		if drops.Load() {
			return nil
		}
		err := w.runChunk(step.Map, chunk)
		drops.CompareAndSwap(false, w.counts[0] != 0)
		return err
	})
	if err != nil || drops.Load() {
		return false, err
	}
	result.BorrowIndex(lender)
	return true, r.Budget.Reserve(result.Bytes())
}

func (r *Runner) measureAndFill(step *plan.Compute, result *storage.Tensor, workers int) error {
	usable, err := r.bound(step, workers)
	if err != nil {
		return err
	}
	if !usable {
		if done, err := r.fillInBatches(step, result, workers); done || err != nil {
			return err
		}
		if err := r.count(step, workers); err != nil {
			return err
		}
	}
	chunks := len(r.cuts) - 1
	if err := r.makeRoom(step, result, workers, 0, chunks, 0); err != nil {
		return err
	}
	return r.fill(step, result, workers, 0, chunks)
}

// makeRoom allocates t for chunks [first, last) after kept entries. It sets
// r.starts to where each chunk may write, and r.compactor.ends to where the first does.
func (r *Runner) makeRoom(step *plan.Compute, t *storage.Tensor, workers, first, last int, kept int64) error {
	r.starts.reset(last+1, t.Order())
	r.starts.row(first)[0] = kept
	for chunk := first; chunk < last; chunk++ {
		r.placeAfter(step, chunk)
	}
	r.compactor.ends = append(r.compactor.ends[:0], r.starts.row(first)...)
	return r.reserveFor(step, t, r.addBuffers(step, first, last-first, workers))
}

// placeAfter sets the next chunk's start to the end of this one's room, and returns it.
func (r *Runner) placeAfter(step *plan.Compute, chunk int) []int64 {
	next := r.starts.row(chunk + 1)
	for level, size := range r.sizes.row(chunk) {
		next[level] = memory.Sum(r.starts.row(chunk)[level], size)
	}
	allowOvershoot(step, next)
	return next
}

// allowOvershoot adds to the end of a chunk's room the entry that its kernel may write and not keep.
func allowOvershoot(step *plan.Compute, end []int64) {
	if step.Overshoots {
		last := step.Written().LastCounted()
		end[last] = memory.Sum(end[last], 1)
	}
}

// fill runs chunks [first, last), and trims t to what they wrote.
func (r *Runner) fill(step *plan.Compute, t *storage.Tensor, workers, first, last int) error {
	defer trim(r.Budget, t, r.compactor.ends)
	return r.fillChunks(step, t, workers, first, last)
}

func (r *Runner) fillChunks(step *plan.Compute, t *storage.Tensor, workers, first, last int) error {
	r.compactor.next, r.compactor.busy, r.compactor.gaps = first, false, step.Overshoots
	r.compactor.finished = append(r.compactor.finished[:0], make([]bool, last+1)...)
	r.compactor.occupied = append(r.compactor.occupied[:0], make([]int, last+1)...)
	if last-first == 1 {
		return r.workers[0].fillChunk(step, t, first)
	}
	return r.each(workers, last-first, func(w *worker, task int) error { return w.fillChunk(step, t, first+task) })
}

// trim shortens t to so many nodes, and gives the rest back to the budget.
func trim(budget *memory.Budget, t *storage.Tensor, counts []int64) {
	allocated := t.Bytes()
	t.Trim(counts)
	budget.Release(allocated - t.Bytes())
}

// refill computes the values of a result whose index is built.
func (r *Runner) refill(step *plan.Compute, result *storage.Tensor) error {
	r.cut(step, r.chunkCount(step))
	workers, err := r.acquireWorkers(step, len(r.cuts)-1, 0)
	if err != nil {
		return err
	}
	defer r.releaseWorkers(workers)
	return r.each(workers, len(r.cuts)-1, func(w *worker, chunk int) error {
		last := result.Format.LastCounted()
		w.counts[last] = result.NodesBefore(last, r.cuts[chunk])
		return w.runChunk(step.Values, chunk)
	})
}

package exec

import (
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// appendTo computes a sparse result whose entries come in order.
func (r *Runner) appendTo(step *plan.Compute, result *storage.Tensor) error {
	r.cut(step, r.chunkCount(step))
	chunks := len(r.cuts) - 1
	workers, err := r.hire(step, chunks, 0)
	if err != nil {
		return err
	}
	defer r.dismiss(workers)
	if err := r.measure(step, workers); err != nil {
		return err
	}
	before := cap(result.Values.Bytes)
	if err := r.makeRoom(step, result, workers, 0, chunks, 0); err != nil {
		return err
	}
	if err := r.fill(step, result, workers, 0, chunks); err != nil {
		return err
	}
	// Memory that the caller handed back stays with the result, for the next time.
	if room := cap(result.Values.Bytes); room != before && room > 4*len(result.Values.Bytes)+4096 {
		result.Compact()
	}
	return nil
}

// makeRoom allocates t for chunks [first, last) after kept entries. It sets
// r.starts to where each chunk may write, and r.slider.ends to where the first does.
func (r *Runner) makeRoom(step *plan.Compute, t *storage.Tensor, workers, first, last int, kept int64) error {
	r.starts.reset(last+1, t.Order())
	r.starts.row(first)[0] = kept
	for chunk := first; chunk < last; chunk++ {
		next := r.starts.row(chunk + 1)
		for level, size := range r.sizes.row(chunk) {
			next[level] = memory.Sum(r.starts.row(chunk)[level], size)
		}
		allowOvershoot(step, next)
	}
	r.slider.ends = append(r.slider.ends[:0], r.starts.row(first)...)
	return t.Reserve(r.Budget, step.Result.Type, r.layBays(step, first, last-first, workers))
}

// allowOvershoot adds to the end of a chunk's room the entry that its kernel may write and not keep.
func allowOvershoot(step *plan.Compute, end []int64) {
	if step.Overshoots {
		last := lastCounted(step.Written())
		end[last] = memory.Sum(end[last], 1)
	}
}

// fill runs chunks [first, last), and trims t to what they wrote.
func (r *Runner) fill(step *plan.Compute, t *storage.Tensor, workers, first, last int) (err error) {
	r.slider.next, r.slider.busy, r.slider.gaps = first, false, step.Overshoots
	r.slider.finished = append(r.slider.finished[:0], make([]bool, last+1)...)
	r.slider.occupied = append(r.slider.occupied[:0], make([]int, last+1)...)
	if last-first == 1 {
		err = r.workers[0].fillChunk(step, t, first)
	} else {
		err = r.each(workers, last-first, func(w *worker, task int) error { return w.fillChunk(step, t, first+task) })
	}
	allocated := t.Bytes()
	t.Trim(r.slider.ends)
	r.Budget.Release(allocated - t.Bytes())
	return err
}

// refill computes the values of a result whose index is built.
func (r *Runner) refill(step *plan.Compute, result *storage.Tensor) error {
	r.cut(step, r.chunkCount(step))
	workers, err := r.hire(step, len(r.cuts)-1, 0)
	if err != nil {
		return err
	}
	defer r.dismiss(workers)
	return r.each(workers, len(r.cuts)-1, func(w *worker, chunk int) error {
		last := lastCounted(result.Format)
		w.counts[last] = result.NodesBefore(last, r.cuts[chunk])
		return w.runChunk(step.Values, chunk)
	})
}

package exec

import (
	"slices"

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
		compact(result)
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
		if leaf := leafLevel(t.Format); step.Overshoots {
			next[leaf] = memory.Sum(next[leaf], 1)
		}
	}
	r.slider.ends = append(r.slider.ends[:0], r.starts.row(first)...)
	nodes, room := int64(1), r.layBays(first, last-first, workers, r.starts.row(last))
	for level := range t.Levels {
		var err error
		switch l, kind := &t.Levels[level], t.Format.Kind(level); {
		case kind.Locates():
			nodes = t.Extent(level)
			continue
		case kind.HasPos():
			if l.Pos, err = memory.Resize(r.Budget, l.Pos, memory.Sum(nodes, 1)); err != nil {
				return err
			}
			l.Pos[0], nodes = 0, room[level]
		}
		if err = t.Levels[level].Crd.Resize(r.Budget, storage.CoordinateType(t.Extent(level)), nodes); err != nil {
			return err
		}
	}
	return t.Values.Resize(r.Budget, step.Result.Type, nodes)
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
	allocated, nodes := t.Bytes(), int64(1)
	for level := range t.Levels {
		switch l, kind := &t.Levels[level], t.Format.Kind(level); {
		case kind.Locates():
			nodes = t.Extent(level)
			continue
		case kind.HasPos():
			l.Pos = l.Pos[:nodes+1]
			nodes = r.slider.ends[level]
			l.Pos[len(l.Pos)-1] = nodes
		}
		t.Levels[level].Crd = t.Levels[level].Crd.Slice(0, int(nodes))
	}
	t.Values = t.Values.Slice(0, int(nodes))
	r.Budget.Release(allocated - t.Bytes())
	return err
}

// compact gives t arrays with no spare room.
func compact(t *storage.Tensor) {
	exact := func(a *storage.Array) { // whole words keep it aligned
		a.Bytes = append(make([]byte, 0, (len(a.Bytes)+7)&^7), a.Bytes...)
	}
	for level := range t.Levels {
		t.Levels[level].Pos = slices.Clone(t.Levels[level].Pos)
		exact(&t.Levels[level].Crd)
	}
	exact(&t.Values)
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
		w.counts[leafLevel(result.Format)] = result.EntriesBefore(r.cuts[chunk])
		return w.runChunk(step.Values, chunk)
	})
}

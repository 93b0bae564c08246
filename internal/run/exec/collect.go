package exec

import (
	"slices"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// leastBatch is the fewest entries that are worth a sort of their own.
const leastBatch = 1 << 22

// collect computes a sparse result whose entries come in any order, and repeat. It
// takes chunks in batches about as large as the result so far, so that memory
// follows the result and not the number of terms.
func (r *Runner) collect(step *plan.Compute, result *storage.Tensor) error {
	r.cut(step, r.chunkCount(step))
	chunks := len(r.cuts) - 1
	workers, err := r.acquireWorkers(step, chunks, 0)
	if err != nil {
		return err
	}
	defer r.releaseWorkers(workers)
	if err := r.measure(step, workers); err != nil {
		return err
	}
	var list *storage.Tensor
	for first, last := 0, 0; first < chunks; first = last {
		var kept int64
		if list != nil {
			kept = list.Stored()
		}
		batch := r.sizes.row(first)[0]
		for last = first + 1; last < chunks && memory.Sum(batch, r.sizes.row(last)[0]) <= max(kept, leastBatch); last++ {
			batch += r.sizes.row(last)[0]
		}
		longer := &storage.Tensor{Fill: result.Fill}
		longer.Reshape(result.Dims, step.Written())
		if err := r.makeRoom(step, longer, workers, first, last, kept); err != nil {
			return err
		}
		if list != nil {
			for n, a := range entriesOf(list).Arrays() {
				copy(entriesOf(longer).Arrays()[n].Bytes, a.Bytes)
			}
			r.Budget.Release(list.Bytes())
		}
		list, r.tensors[step.Result.Index] = longer, longer
		if err := r.fill(step, list, workers, first, last); err != nil {
			return err
		}
		if err := r.combine(step, list); err != nil {
			return err
		}
	}
	r.tensors[step.Result.Index] = result
	entries := entriesOf(list)
	if step.Drops {
		entries.Drop(result.Fill)
	}
	packed, err := entries.Pack(r.Env, result.Format, result.Fill)
	if err != nil {
		return err
	}
	if result.Take(packed); cap(result.Values.Bytes) > 2*len(result.Values.Bytes) {
		result.ShrinkToFit()
	}
	if r.Maps && result == r.Result {
		return r.mapSlots(step, result, workers)
	}
	return nil
}

// entriesOf returns the arrays of a list of coordinates as Entries.
func entriesOf(list *storage.Tensor) *storage.Entries {
	e := &storage.Entries{Dims: slices.Clone(list.Dims), Coords: make([]storage.Array, list.Order()), Values: list.Values}
	for level, l := range list.Levels {
		e.Coords[list.Format.Mode(level)] = l.Crd
	}
	return e
}

// combine sorts the list, and joins its repeats.
func (r *Runner) combine(step *plan.Compute, list *storage.Tensor) error {
	entries, before := entriesOf(list), list.Bytes()
	adopt := func() {
		for level := range list.Levels {
			list.Levels[level].Crd = entries.Coords[list.Format.Mode(level)]
		}
		list.Values = entries.Values
	}
	if err := entries.Sort(r.Env, list.Format.Modes()); err != nil {
		return err
	}
	adopt()
	w := r.workers[0]
	w.counts[0] = list.Stored()
	err := w.call(step.Combine, 0, 0)
	entries.Truncate(int(w.counts[0]))
	adopt()
	r.Budget.Release(before - list.Bytes())
	return err
}

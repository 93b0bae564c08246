package exec

import (
	"sync/atomic"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// table holds a number for each chunk and each level of a result.
type table struct {
	cells  []int64
	levels int
}

func (t table) row(chunk int) []int64 { return t.cells[chunk*t.levels:][:t.levels] }

func (t *table) reset(chunks, levels int) {
	t.cells, t.levels = append(t.cells[:0], make([]int64, chunks*levels)...), levels
}

// leafLevel returns the level whose count is that of the entries.
func leafLevel(format storage.Format) int {
	level := format.Order() - 1
	for !format.Kind(level).HasPos() {
		level--
	}
	return level
}

// measure fills r.sizes with room enough for each chunk. A bound costs next to
// nothing, and is used unless memory forbids or a sample shows it to be loose.
func (r *Runner) measure(step *plan.Compute, workers int) error {
	const sampleEvery, looseBeyond = 16, 2
	chunks, leaf := len(r.cuts)-1, leafLevel(step.Written())
	r.sizes.reset(chunks, len(step.Vars))
	if step.Bound == nil {
		_, err := r.tally(step.Count, workers, 1, leaf, step.Method == plan.Append)
		return err
	}
	bound, err := r.tally(step.Bound, workers, 1, leaf, false)
	if err != nil {
		return err
	}
	bytes := memory.Product(bound, entryBytes(step))
	count := bytes > r.Budget.Left()/2
	if !count && bytes > 2*r.operandBytes() && chunks > 1 {
		var sampledBound int64
		for chunk := 0; chunk < chunks; chunk += sampleEvery {
			sampledBound += r.sizes.row(chunk)[leaf]
		}
		sampled, err := r.tally(step.Count, workers, sampleEvery, leaf, false)
		if err != nil {
			return err
		}
		count = sampledBound > looseBeyond*sampled
	}
	if count {
		_, err = r.tally(step.Count, workers, 1, leaf, step.Method == plan.Append)
	}
	return err
}

func entryBytes(step *plan.Compute) int64 { return int64(step.Result.Type.Size() + 4) }

// tally runs a counting kernel on every nth chunk, and returns the entries counted.
// With mustFit, it gives up as soon as those are too many for the budget.
func (r *Runner) tally(call *plan.Call, workers, every, leaf int, mustFit bool) (int64, error) {
	chunks := len(r.cuts) - 1
	if chunks == 1 {
		err := r.workers[0].tally(call, 0)
		return r.sizes.row(0)[leaf], err
	}
	var total atomic.Int64
	err := r.each(workers, (chunks+every-1)/every, func(w *worker, task int) error {
		if err := w.tally(call, task*every); err != nil {
			return err
		}
		const countless = 1 << 48 // and no sum of them overflows
		if bytes := memory.Product(total.Add(min(w.counts[leaf], countless)), entryBytes(w.step)); mustFit && bytes > r.Budget.Left() {
			return r.Budget.Reserve(bytes)
		}
		return nil
	})
	return total.Load(), err
}

func (w *worker) tally(call *plan.Call, chunk int) error {
	clear(w.counts)
	err := w.call(call, w.cuts[chunk], w.cuts[chunk+1])
	copy(w.sizes.row(chunk), w.counts)
	return err
}

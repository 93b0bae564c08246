package exec

import (
	"sync/atomic"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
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

const (
	sampleEvery = 16 // chunks
	looseBeyond = 2  // times the room that is needed
)

// measure fills r.sizes with room enough for each chunk. A bound costs next to nothing, and is
// used unless it may waste much.
func (r *Runner) measure(step *plan.Compute, workers int) error {
	if usable, err := r.bound(step, workers); usable || err != nil {
		return err
	}
	return r.count(step, workers)
}

// bound fills r.sizes with a bound for each chunk, if the step has one, and reports whether
// to allocate by that. To tell, it may count a sample of the chunks in place of their bounds.
func (r *Runner) bound(step *plan.Compute, workers int) (usable bool, err error) {
	r.sizes.reset(len(r.cuts)-1, len(step.Vars))
	if r.takesWholeVector(step) {
		return true, nil
	}
	if step.Bound == nil {
		return false, nil
	}
	if err := r.tally(step.Bound, workers, 1, false); err != nil {
		return false, err
	}
	// Room for entries is at worst in step with the work, but room for blocks is not.
	const negligible = 64 << 10
	blocks, bytes := step.Written().HasBlocks(), r.roomFor(step, 1)
	affordable := bytes <= r.Budget.Left()/2
	switch {
	case affordable && bytes <= 2*r.operandBytes():
		return true, nil
	case len(r.cuts) == 2:
		return affordable && (!blocks || bytes <= negligible), nil
	}
	loose, err := r.boundIsLoose(step, workers)
	return affordable && !loose, err
}

// takesWholeVector gives a short step of a loop room for every coordinate, if its result is a
// vector no larger than its operands. That room serves every iteration, and none need be measured.
func (r *Runner) takesWholeVector(step *plan.Compute) bool {
	if !r.Iterates || len(r.cuts) != 2 || len(step.Vars) != 1 || step.Method != plan.Append {
		return false
	}
	r.sizes.row(0)[0] = r.dims[0]
	return r.roomFor(step, 1) <= min(r.operandBytes(), r.Budget.Left()/8)
}

func (r *Runner) count(step *plan.Compute, workers int) error {
	return r.tally(step.Count, workers, 1, step.Method == plan.Append)
}

// boundIsLoose counts a sample of the chunks, and compares that with their bounds.
func (r *Runner) boundIsLoose(step *plan.Compute, workers int) (bool, error) {
	slack := int64(looseBeyond)
	if step.Written().HasBlocks() {
		slack = 1
	}
	bound := r.roomFor(step, sampleEvery)
	err := r.tally(step.Count, workers, sampleEvery, step.Method == plan.Append)
	return bound == 0 || bound > memory.Product(slack, r.roomFor(step, sampleEvery)), err // an empty sample tells nothing
}

// roomFor returns the bytes that the nodes of every nth chunk take.
func (r *Runner) roomFor(step *plan.Compute, every int) (bytes int64) {
	format := step.Written()
	for chunk := 0; chunk < len(r.cuts)-1; chunk += every {
		bytes = memory.Sum(bytes, format.Growth(r.dims, step.Result.Type, r.sizes.row(chunk)))
	}
	return bytes
}

// tally runs a counting kernel on every nth chunk. With mustFit, it gives up as soon as
// the nodes counted are too many for the budget.
func (r *Runner) tally(call *plan.Call, workers, every int, mustFit bool) error {
	chunks := len(r.cuts) - 1
	if chunks == 1 {
		return r.workers[0].tally(call, 0)
	}
	var total atomic.Int64
	return r.each(workers, (chunks+every-1)/every, func(w *worker, task int) error {
		if err := w.tally(call, task*every); err != nil || !mustFit {
			return err
		}
		const countless = 1 << 48 // and no sum of them overflows
		own := w.step.Result.Format.Growth(r.dims, w.step.Result.Type, w.counts)
		if bytes := total.Add(min(own, countless)); bytes > r.Budget.Left() {
			return r.Budget.Reserve(max(bytes, own))
		}
		return nil
	})
}

func (w *worker) tally(call *plan.Call, chunk int) error {
	clear(w.counts)
	err := w.call(call, w.cuts[chunk], w.cuts[chunk+1])
	copy(w.sizes.row(chunk), w.counts)
	return err
}

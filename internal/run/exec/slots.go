package exec

import (
	"context"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file refills a collected result through a map from each term to its slot.

// mapSlots gives a result that has just been collected its map, unless there is no room for one.
func (r *Runner) mapSlots(step *plan.Compute, result *storage.Tensor, workers int) error {
	if err := r.count(step, workers); err != nil {
		return err
	}
	m := &storage.SlotMap{Cuts: slices.Clone(r.cuts), Firsts: []int64{0}}
	for chunk := range len(r.cuts) - 1 {
		m.Firsts = append(m.Firsts, memory.Sum(m.Firsts[chunk], r.sizes.row(chunk)[0]))
	}
	terms := m.Firsts[len(m.Firsts)-1]
	if result.Stored() > math.MaxInt32 || terms > r.Budget.Left()/8 {
		return nil
	}
	var err error
	if m.Slots, err = memory.Make[int32](r.Budget, terms); err != nil {
		return err
	}
	result.Map = m
	err = r.each(workers, len(r.cuts)-1, func(w *worker, chunk int) error {
		w.counts[0] = m.Firsts[chunk]
		return w.call(step.Slots, r.cuts[chunk], r.cuts[chunk+1])
	})
	m.Shares, m.Contested = shareOut(m, workers)
	return err
}

// shareOut divides the chunks among so many threads. A chunk that may write one of another
// share's slots is contested, and runs afterwards. In a mesh, those are only the few at the borders.
func shareOut(m *storage.SlotMap, threads int) (shares [][]int, contested []int) {
	type reach struct{ lo, hi int32 }
	chunks, nothing := len(m.Cuts)-1, reach{math.MaxInt32, -1}
	own, hulls := slices.Repeat([]reach{nothing}, chunks), slices.Repeat([]reach{nothing}, threads)
	for chunk := range chunks {
		if slots := m.Slots[m.Firsts[chunk]:m.Firsts[chunk+1]]; len(slots) > 0 {
			own[chunk] = reach{slices.Min(slots), slices.Max(slots)}
		}
		hull := &hulls[chunk*threads/chunks]
		*hull = reach{min(hull.lo, own[chunk].lo), max(hull.hi, own[chunk].hi)}
	}
	shares = make([][]int, threads)
	for chunk, r := range own {
		share, meets := chunk*threads/chunks, func(hull reach) bool { return r.lo <= hull.hi && hull.lo <= r.hi }
		if slices.ContainsFunc(hulls[:share], meets) || slices.ContainsFunc(hulls[share+1:], meets) {
			contested = append(contested, chunk)
		} else {
			shares[share] = append(shares[share], chunk)
		}
	}
	return shares, contested
}

// refillSlots computes the values of a result that has its map.
func (r *Runner) refillSlots(step *plan.Compute, result *storage.Tensor) error {
	m, values := result.Map, result.Values
	r.cuts = append(r.cuts[:0], m.Cuts...)
	workers, err := r.acquireWorkers(step, len(m.Shares), 0)
	if err != nil {
		return err
	}
	defer r.releaseWorkers(workers)
	fillInParts(values, result.Fill, workers)
	run := func(w *worker, chunks []int) (err error) {
		for n := 0; n < len(chunks) && err == nil; n++ {
			if w.counts[0], err = m.Firsts[chunks[n]], context.Cause(r.ctx); err == nil {
				err = w.runChunk(step.Values, chunks[n])
			}
		}
		return err
	}
	if err := r.each(workers, len(m.Shares), func(w *worker, share int) error { return run(w, m.Shares[share]) }); err != nil {
		return err
	}
	return run(r.workers[0], m.Contested)
}

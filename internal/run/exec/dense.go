package exec

import (
	"context"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/storage"
)

// inPlace computes a dense result.
func (r *Runner) inPlace(step *plan.Compute, result *storage.Tensor, background scalar.Value) error {
	if err := result.Values.Resize(r.Budget, step.Result.Type, memory.Product(result.Dims...)); err != nil {
		return err
	}
	chunks, private := r.chunkCount(step), int64(0)
	if step.Split == plan.Private {
		private = int64(len(result.Values.Bytes))
	}
	workers, err := r.acquireWorkers(step, chunks, private)
	if err != nil {
		return err
	}
	defer r.releaseWorkers(workers)
	if chunks > 1 && step.Split == plan.Private {
		return r.privately(step, result, background, workers, chunks)
	}
	r.cut(step, chunks)
	if chunks > 1 && step.Part != nil {
		return r.sharingRows(step, result, background, workers)
	}
	if chunks > 1 {
		return r.disjointly(step, result, background, workers)
	}
	if step.NeedsBackground() {
		result.Values.Fill(background)
	}
	return r.workers[0].runChunk(step.Run, 0)
}

func (r *Runner) disjointly(step *plan.Compute, result *storage.Tensor, background scalar.Value, workers int) error {
	// Where a chunk owns whole rows it sets them itself, while they are in its cache.
	values, ownsRows := result.Values, step.Outer == step.Vars[result.Format.Mode(0)]
	if step.NeedsBackground() && !ownsRows {
		fillInParts(values, background, workers)
	}
	return r.team().Shares(workers, len(r.cuts)-1, func(worker, chunk int) error {
		if r.ctx.Err() != nil {
			return context.Cause(r.ctx)
		}
		if step.NeedsBackground() && ownsRows {
			values.Slice(int(result.EntriesBefore(r.cuts[chunk])), int(result.EntriesBefore(r.cuts[chunk+1]))).Fill(background)
		}
		return r.workers[worker].runChunk(step.Run, chunk)
	})
}

func fillInParts(values storage.Array, v scalar.Value, workers int) {
	parallel.Ranges(parallel.Parts(workers, values.Len()), values.Len(), func(_, begin, end int) { values.Slice(begin, end).Fill(v) })
}

// privately gives each share of the chunks a result of its own, and merges those
// in order. The shares do not depend on timing, so neither do the result's bits.
func (r *Runner) privately(step *plan.Compute, result *storage.Tensor, background scalar.Value, workers, chunks int) error {
	values, shares := result.Values, workers
	if step.Covers { // the kernel overwrites, as it does a scalar
		shares = chunks
	}
	perShare := chunks / shares
	r.cut(step, shares*perShare)
	for len(r.shares) < shares {
		r.shares = append(r.shares, storage.Array{})
	}
	for share := 1; share < shares; share++ {
		if err := resizeApart(r.Budget, &r.shares[share], values.Type, int64(values.Len())); err != nil {
			return err
		}
		defer memory.Free(r.Budget, r.shares[share].Bytes)
	}
	touched := func(share int) (begin, end int) {
		return r.touchedBy(step, result, r.cuts[share*perShare], r.cuts[(share+1)*perShare])
	}
	err := r.each(workers, shares, func(w *worker, share int) error {
		output := values
		if share > 0 {
			output = r.shares[share]
			output.Slice(touched(share)).Fill(background)
		} else {
			output.Fill(background)
		}
		w.output = output.Bytes
		defer func() { w.output = nil }()
		for chunk := share * perShare; chunk < (share+1)*perShare && r.ctx.Err() == nil; chunk++ {
			if err := w.runChunk(step.Run, chunk); err != nil {
				return err
			}
		}
		return context.Cause(r.ctx)
	})
	if err != nil {
		return err
	}
	parts := parallel.Parts(workers, values.Len())
	if step.Band != nil { // whose shares each touch a few of the parts
		parts *= 2
	}
	return r.each(min(parts, workers), parts, func(w *worker, part int) error {
		for share := 1; share < shares; share++ {
			begin, end := touched(share)
			w.partial = r.shares[share].Bytes
			if err := w.call(step.Merge, int64(max(begin, values.Len()*part/parts)), int64(min(end, values.Len()*(part+1)/parts))); err != nil {
				return err
			}
		}
		return nil
	})
}

// touchedBy returns the positions in the result that a range of the outermost loop may add to.
func (r *Runner) touchedBy(step *plan.Compute, result *storage.Tensor, begin, end int64) (int, int) {
	if step.Band == nil {
		return 0, result.Values.Len()
	}
	margin := r.tensors[step.Band.Index].Bandwidth()
	return int(result.EntriesBefore(begin - margin)), int(result.EntriesBefore(end + margin))
}

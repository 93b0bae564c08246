package exec

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file shares among threads a row that holds more than a chunk's entries.

// piece is a range of rows, or a range of the reduction in one row.
type piece struct {
	begin, end int64
	part       [2]int64 // both 0 for whole rows
	share      int      // the private row that it writes, from 1; or 0 for the result
}

// sharingRows is disjointly for a step that has a Part kernel.
func (r *Runner) sharingRows(step *plan.Compute, result *storage.Tensor, background scalar.Value, workers int) error {
	shares, size := r.cutPieces(step), int64(result.Type().Size())
	for len(r.shares) <= shares {
		r.shares = append(r.shares, storage.Array{})
	}
	identity, _ := step.Body.Op.Identity(result.Type())
	for share := 1; share <= shares; share++ {
		if err := resizeApart(r.Budget, &r.shares[share], result.Type(), result.EntriesBefore(1)); err != nil {
			return err
		}
		defer memory.Free(r.Budget, r.shares[share].Bytes)
		r.shares[share].Fill(identity) // which stays if the row is passed by
	}
	if step.NeedsBackground() {
		fillInParts(result.Values, background, workers)
	}
	err := r.each(workers, len(r.pieces), func(w *worker, n int) error {
		p := r.pieces[n]
		if p.part[1] == 0 {
			defer w.reportChunk()
			return w.call(step.Run, p.begin, p.end)
		}
		if w.part = p.part; p.share > 0 {
			w.output, w.privateOrigin = r.shares[p.share].Bytes, result.EntriesBefore(p.begin)*size
		}
		defer func() { w.output, w.privateOrigin = nil, 0 }()
		return w.call(step.Part, p.begin, p.end)
	})
	w := r.workers[0]
	for _, p := range r.pieces {
		if p.share > 0 && err == nil {
			w.partial, w.privateOrigin = r.shares[p.share].Bytes, result.EntriesBefore(p.begin)*size
			err = w.call(step.Merge, result.EntriesBefore(p.begin), result.EntriesBefore(p.end))
		}
	}
	w.privateOrigin = 0
	return err
}

// cutPieces divides the chunks that end in a heavy row, and returns how many private rows that takes.
func (r *Runner) cutPieces(step *plan.Compute) (shares int) {
	driver, extent := r.tensors[step.Driver.Index], r.Extents[step.Body.Vars[0].ID]
	chunks := int64(len(r.cuts) - 1)
	r.pieces = r.pieces[:0]
	for chunk := range chunks {
		begin, end := r.cuts[chunk], r.cuts[chunk+1]
		row := max(begin, end-1)
		first, last := driver.NodesBefore(1, row), driver.NodesBefore(1, end)
		parts := min((driver.EntriesBefore(end)-driver.EntriesBefore(row))/(driver.Stored()/chunks+1), last-first)
		if parts < 2 {
			row, parts = end, 0
		}
		r.pieces = append(r.pieces, piece{begin: begin, end: row})
		for part, lo := int64(0), int64(0); part < parts; part++ {
			p := piece{begin: row, end: end, part: [2]int64{lo, extent}}
			if part < parts-1 {
				p.part[1] = driver.Levels[1].Crd.Int(int(first+(last-first)/parts*(part+1)-1)) + 1
			}
			if lo = p.part[1]; part > 0 {
				shares++
				p.share = shares
			}
			r.pieces = append(r.pieces, p)
		}
	}
	return shares
}

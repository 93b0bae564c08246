package distribute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Write writes the file that files.Write would. The first rank creates it under a
// temporary name, and gives it its own only once every rank has done its part.
func (r *Rank) Write(ctx context.Context, path string, t *Tensor, options files.WriteOptions) error {
	if t.spans == nil {
		if err := r.Group.Barrier(); err != nil || r.Group.Rank > 0 {
			return err
		}
		return files.Write(ctx, r.env(), path, cmp.Or(t.structured, t.local), options)
	}
	if files.IsFolder(path) {
		return files.WriteError(path, r.writeFolder(ctx, path, t))
	}
	h := files.Header{Dims: t.dims, Type: t.local.Type(), Fill: t.local.Fill, Count: t.stored()}
	pieces, err := files.NewPieces(ctx, r.env(), path, h, t.local.Format, options)
	switch {
	case err != nil:
		return err
	case pieces == nil:
		return r.writeThroughFirst(ctx, path, t, h, options)
	}
	return files.WriteError(path, r.writePieces(ctx, pieces, t))
}

// unshared explains why a rank cannot find what the first one has just made.
func (r *Rank) unshared(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("rank %d does not see the file that rank 0 has started; write to a file system that all ranks share", r.Group.Rank)
	}
	return err
}

func (r *Rank) writeFolder(ctx context.Context, path string, t *Tensor) error {
	slab, spans, err := r.ordered(t)
	if err != nil {
		return err
	}
	counts, err := ranks.Gather(r.Group, positionsOf(slab))
	if err != nil {
		return err
	}
	sum := func(counts [][]int64) []int64 {
		sums := make([]int64, slab.Order())
		for _, positions := range counts {
			for level, count := range positions {
				sums[level] += count
			}
		}
		return sums
	}
	folder := new(files.Folder)
	if r.Group.Rank == 0 {
		if folder, err = files.CreateFolder(ctx, path); err != nil {
			return err
		}
		defer folder.Discard()
		if err := binsparse.Reserve(ctx, folder.Path, t.dims, slab.Format, slab.Fill, sum(counts)); err != nil {
			return err
		}
	}
	temporary, err := ranks.FromFirst(r.Group, folder.Path)
	if err != nil {
		return err
	}
	if err := binsparse.WriteSlab(ctx, temporary, t.dims, slab, r.Group.Rank, spans[r.Group.Rank].begin, sum(counts[:r.Group.Rank])); err != nil {
		return r.unshared(err)
	}
	if err := r.Group.Barrier(); err != nil || r.Group.Rank > 0 {
		return err
	}
	return folder.Commit()
}

// writeThroughFirst serves a format that only one process can write: the slabs visit
// the first rank in turn.
func (r *Rank) writeThroughFirst(ctx context.Context, path string, t *Tensor, h files.Header, options files.WriteOptions) error {
	slab, spans, err := r.ordered(t)
	if err != nil {
		return err
	}
	var w *files.Writer
	if r.Group.Rank == 0 {
		if w, err = files.NewWriter(ctx, r.env(), path, h, slab.Format, options); err != nil {
			return err
		}
		defer w.Discard()
		if size := int64(t.bytes()); w.Holds() && size >= r.Large {
			r.Warn(fmt.Sprintf("%s cannot be written in pieces, so rank 0 gathers all %s of it; .bspnpy, .npy, .mtx and .tns can", path, memory.Size(size)))
		}
	}
	for sender, s := range spans {
		pieces := make([]*storage.Tensor, len(spans))
		if sender == r.Group.Rank {
			pieces[0] = slab
		}
		if pieces, err = r.exchange(r.env().Budget, pieces, slab.Format); err == nil && w != nil {
			err = w.WriteSlab(pieces[0], s.begin)
		}
		if err != nil {
			return err
		}
	}
	if w == nil {
		return nil
	}
	return w.Commit()
}

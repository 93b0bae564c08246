package binsparse

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// This file lets several processes fill one folder, each with a slab of the first level.

// Reserve writes all of a folder but its arrays' elements, for a tensor with so many
// positions in each level.
func Reserve(ctx context.Context, folder string, dims []int64, format storage.Format, fill scalar.Value, positions []int64) error {
	w, err := NewWriter(ctx, folder, dims, format, fill)
	if err != nil {
		return err
	}
	for level, count := range positions {
		if pos := w.pointers[level]; pos != nil {
			pos.appendIndex(0)
			pos.count += positions[level-1]
		}
		if crd := w.indices[level]; crd != nil {
			crd.count = count
		}
		w.values.count = count
	}
	return w.Close()
}

// WriteSlab fills a slab's part of a reserved folder. Its first level counts from
// origin, and the slabs before it have so many positions in each level.
//
// A file system lets one writer at a time into a file, so each slab, by its number,
// starts with a different array.
func WriteSlab(ctx context.Context, folder string, dims []int64, slab *storage.Tensor, number int, origin int64, before []int64) error {
	var runs []func() error
	write := func(name string, t scalar.Type, first int64, a storage.Array, shift int64) {
		if a.Len() > 0 {
			runs = append(runs, func() error { return writeRun(ctx, filepath.Join(folder, name+".npy"), t, first, a, shift) })
		}
	}
	for level, l := range slab.Levels {
		if hasPointers(slab.Format, level) {
			write(pointersName(level), scalar.Int64, before[level-1]+1, l.Pos.Slice(1, l.Pos.Len()), before[level])
		}
		write(indicesName(level), storage.CoordinateType(dims[slab.Format.Mode(level)]), before[level], l.Crd, origin)
		origin = 0
	}
	write("values", slab.Type(), before[len(dims)-1], slab.Values, 0)
	slices.Reverse(runs) // the largest are now first
	for n := range runs {
		if err := runs[(number+n)%len(runs)](); err != nil {
			return err
		}
	}
	return nil
}

// writeRun writes elements of an array from first on.
func writeRun(ctx context.Context, path string, t scalar.Type, first int64, a storage.Array, shift int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	c := &column{t: t}
	c.out = bufio.NewWriterSize(io.NewOffsetWriter(file, int64(len(c.header()))+first*int64(t.Size())), 256<<10)
	c.appendArray(ctx, a, shift)
	return cmp.Or(ctx.Err(), c.out.Flush(), file.Close())
}

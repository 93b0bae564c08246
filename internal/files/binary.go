package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sort"
	"strings"

	"github.com/taco-go/taco/internal/binsparse"
	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/npy"
	"github.com/taco-go/taco/internal/storage"
)

// This file fits the binary formats, which have packages of their own, into the table.

func openArray(s *Source) (*content, error) {
	h, err := npy.ReadHeader(s)
	if err != nil {
		return nil, err
	}
	c := &content{Header: Header{Dims: h.Shape, Count: h.Count(), Dense: true}}
	c.load = func() (*storage.Tensor, error) {
		values, err := h.Elements(s.env.Budget, s, h.Count(), s.present())
		return storage.NewDense(h.Shape, h.Format(), values), err
	}
	c.scan = located(h.Shape, h.Format(), func(yield yield) error {
		for left := h.Count(); left > 0; left -= batchLength {
			values, err := h.Elements(memory.NewBudget(0), s, min(left, batchLength), 0)
			if err == nil {
				err = yield(&storage.Entries{Values: values})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	c.Type, err = h.Type()
	return c, err
}

func writeArray(s *sink, t *storage.Tensor) error {
	return s.toFile(func(w io.Writer) error { return npy.Write(s.env, w, t) })
}

func openArchive(s *Source) (*content, error) {
	whole, size, err := s.Whole()
	if err != nil {
		return nil, err
	}
	held, err := npy.ReadArchive(s.env, whole, size)
	if err != nil {
		return nil, err
	}
	if e := held.Entries; e != nil {
		return &content{Header: Header{Dims: e.Dims, Type: e.Values.Type, Fill: held.Fill, Count: int64(e.Len())}, entries: e}, nil
	}
	t := held.Tensor
	h := Header{Dims: t.Dims, Type: t.Type(), Fill: held.Fill, Count: t.Stored(), Dense: t.Format.IsDense()}
	return &content{Header: h, kept: !h.Dense, load: func() (*storage.Tensor, error) { return t, nil }}, nil
}

func writeArchive(s *sink, t *storage.Tensor) error {
	return s.toFile(func(w io.Writer) error { return npy.WriteArchive(s.env, w, t) })
}

// structures maps Binsparse's words for a symmetry, less the triangle's name.
var structures = map[string]symmetry{"": general, "symmetric": symmetric, "skew_symmetric": skew, "hermitian": hermitian}

func openFolder(s *Source) (*content, error) {
	if _, err := os.Stat(filepath.Join(s.path, binsparse.DescriptorName)); err != nil || !s.folder {
		return nil, errors.New("expected a tensor's file, or a folder that holds " + binsparse.DescriptorName)
	}
	f, err := binsparse.Open(s.env.Budget, s.path)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, f.Close)
	structure, known := structures[strings.TrimSuffix(strings.TrimSuffix(f.Structure, "_lower"), "_upper")]
	if !known || structure != general && f.Format.IsDense() {
		return nil, fmt.Errorf("%s: the structure %.40q is not known for format %s", binsparse.DescriptorName, f.Structure, f.Format)
	}
	c := &content{symmetry: structure, kept: true, load: func() (*storage.Tensor, error) { return f.Tensor(s.env) }}
	if c.Header = (Header{Dims: f.Dims, Type: f.Type, Fill: f.Fill, Count: f.Stored, Dense: f.Format.IsDense()}); len(f.Dims) > 0 {
		c.scan = func(yield yield) error { return scanSlabs(s.env, f, yield) }
	}
	return c, nil
}

// scanSlabs reads a folder in slabs of a few batches, so that its pages need not all be in memory.
func scanSlabs(env storage.Env, f *binsparse.File, yield yield) error {
	const entries, fibers = 4 * batchLength, 8 * batchLength
	mode := f.Format.Mode(0)
	var room scratch
	for begin, extent := int64(0), f.Dims[mode]; begin < extent && f.Stored > 0; {
		span, enough := extent-begin, f.EntriesBefore(begin)+entries
		if f.Format.Kind(0).Locates() {
			span = min(span, fibers)
		}
		end := begin + max(1, int64(sort.Search(int(span), func(n int) bool { return f.EntriesBefore(begin+int64(n)+1) > enough })))
		slab, err := f.Slab(storage.Env{Budget: memory.NewBudget(max(env.Budget.Left(), 16<<20)), Threads: env.Threads}, begin, end)
		if err != nil {
			return err
		}
		err = room.scan(slab, func(batch *storage.Entries) error {
			shift(batch.Coords[mode], begin)
			return yield(batch)
		})
		if err != nil {
			return err
		}
		begin = end
	}
	return nil
}

// folderStream writes a .bspnpy.
type folderStream struct {
	folder *Folder
	writer *binsparse.Writer
}

func newFolderStream(s *sink, h Header, layout storage.Format) (*folderStream, error) {
	folder, err := CreateFolder(s.ctx, s.path)
	if err != nil {
		return nil, err
	}
	writer, err := binsparse.NewWriter(s.ctx, folder.Path, h.Dims, layout, h.Fill)
	if err != nil {
		folder.Discard()
	}
	return &folderStream{folder, writer}, err
}

func streamFolder(s *sink, h Header, layout storage.Format) (stream, error) {
	return newFolderStream(s, h, layout)
}

func writeFolder(s *sink, t *storage.Tensor) error {
	f, err := newFolderStream(s, s.header(t), t.Format)
	if err != nil {
		return err
	}
	defer f.discard()
	if err := f.writer.WriteTensor(t); err != nil {
		return err
	}
	return f.commit()
}

func (f *folderStream) write(batch *storage.Entries) error { return f.writer.Write(batch) }

func (f *folderStream) commit() error {
	if err := f.writer.Close(); err != nil {
		return err
	}
	return f.folder.Commit()
}

func (f *folderStream) discard() {
	f.writer.Abandon()
	f.folder.Discard()
}

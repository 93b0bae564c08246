package files

import (
	"fmt"
	"io"

	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/files/npy"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file joins package npy to the table of formats.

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
	archive, err := npy.OpenArchive(s.env, whole, size)
	if err != nil {
		return nil, err
	}
	if archive.Has(binsparse.Key) && archive.Has("values") {
		return openBinsparseArchive(s, archive)
	}
	held, err := archive.Tensor()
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

func openBinsparseArchive(s *Source, archive *npy.Archive) (*content, error) {
	descriptor, err := archive.Text(binsparse.Key, binsparse.LongestDescriptor)
	if err != nil {
		return nil, err
	}
	container := func(name string) (*binsparse.Array, error) {
		t, err := archive.Array(name)
		if err != nil {
			return nil, err
		}
		if err := binsparse.CheckVector(t.Dims); err != nil {
			return nil, fmt.Errorf("%s.npy: %w", name, err)
		}
		read := func(_ *memory.Budget, begin, end int64) (storage.Array, error) {
			return t.Values.Slice(int(begin), int(end)), nil
		}
		return &binsparse.Array{Name: name + ".npy", Type: t.Type(), Length: t.Stored(), Read: read}, nil
	}
	f, err := binsparse.OpenIn(s.env.Budget, container, binsparse.Key+".npy", descriptor)
	if err != nil {
		return nil, err
	}
	c, err := binsparseContent(s, f)
	if err == nil {
		c.scan = nil // the arrays are held already, and a slab would change them
	}
	return c, err
}

func writeArchive(s *sink, t *storage.Tensor) error {
	return s.toFile(func(w io.Writer) error { return npy.WriteArchive(s.env, w, t) })
}

package files

import (
	"io"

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

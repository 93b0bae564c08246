package taco

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/taco-go/taco/formats"
	_ "github.com/taco-go/taco/frostt" // for the names of its data sets
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/datasets"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
	_ "github.com/taco-go/taco/suitesparse" // for the names of its matrices
)

// ReadOption says something about a tensor that its file does not.
type ReadOption struct{ apply func(*reading) }

type reading struct {
	files.ReadOptions
	format string
	fill   scalar.Value
}

// ReadFormat stores the tensor in a format, such as "ds" or "csc". Without it, a file
// that lists coordinates gives a sparse tensor, and an array a dense one.
func ReadFormat(format string) ReadOption {
	return ReadOption{func(r *reading) { r.format = format }}
}

// ReadType gives the tensor an element type. An integer type gets every digit, and a
// value that it cannot hold is an error. Without it, text is read as float64 or
// complex128, and a binary file keeps its own type.
func ReadType(t formats.Type) ReadOption {
	return ReadOption{func(r *reading) { r.Type = scalar.Type(t) }}
}

// ReadFill sets the value of the entries that the file does not list.
func ReadFill[T formats.Element](value T) ReadOption {
	return ReadOption{func(r *reading) { r.fill = scalar.Of(value) }}
}

// ReadOrder states the number of modes. A matrix of one column or one row is then
// read as a vector, and a file of any other order is an error that wraps [ErrShape].
func ReadOrder(order int) ReadOption {
	return ReadOption{func(r *reading) { r.Order = &order }}
}

// ReadWarnings has warn told of each guess that someone should check, such as that a
// .tns file counts from 0.
func ReadWarnings(warn func(message string)) ReadOption {
	return ReadOption{func(r *reading) { r.Warn = warn }}
}

// Read reads a tensor from a file, whose format and compression are told from its
// content: Matrix Market, Rutherford-Boeing, .tns, .npy, .npz, a .bspnpy folder, HDF5,
// LIBSVM, PNG, JPEG, a table in CSV, TSV or Parquet, or a bundle of the SuiteSparse Matrix
// Collection. The path "-" is standard input, one such as "cells.h5ad/layers/counts" leads
// into an HDF5 file, and a name such as "suitesparse:HB/west0067" is downloaded if need be.
func Read(path string, options ...ReadOption) (*Tensor, error) {
	return ReadContext(context.Background(), path, options...)
}

// ReadContext is like [Read], and gives up when ctx ends.
func ReadContext(ctx context.Context, path string, options ...ReadOption) (*Tensor, error) {
	r, err := readingOf(options)
	if err != nil {
		return nil, err
	}
	if path, err = (datasets.Store{}).Locate(ctx, path); err != nil {
		return nil, err
	}
	return r.read(ctx, path, path)
}

// ReadFrom is like [ReadContext] for a stream, which holds one tensor. The name, such as
// "upload.csv" or just ".csv", tells the format where the content does not; with none,
// that is .tns. Every format but a folder can be read so. A call of r.Read that blocks is not
// interrupted when ctx ends.
func ReadFrom(ctx context.Context, r io.Reader, name string, options ...ReadOption) (*Tensor, error) {
	asked, err := readingOf(options)
	if err != nil {
		return nil, err
	}
	if asked.Input = r; r == nil {
		return nil, errors.New("the reader is nil")
	}
	return asked.read(ctx, files.StreamPath(name), "input")
}

// read reads a path, which errors call name.
func (r reading) read(ctx context.Context, path, name string) (*Tensor, error) {
	env := storage.NewEnv(0, 0)
	data, err := files.Read(ctx, env, path, r.ReadOptions)
	if err != nil {
		return nil, err
	}
	t, err := r.pack(env, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return opaque.Seal[Tensor](t), nil
}

func readingOf(options []ReadOption) (r reading, err error) {
	for _, o := range options {
		if o.apply != nil {
			o.apply(&r)
		}
	}
	switch {
	case r.Type != 0 && !slices.Contains(scalar.Types(), r.Type):
		err = fmt.Errorf("there is no element type %d", r.Type)
	case r.Order != nil && (*r.Order < 0 || *r.Order > storage.MaxOrder):
		err = fmt.Errorf("%w: a tensor has 0 to %d modes, not %d", ErrShape, storage.MaxOrder, *r.Order)
	}
	return r, err
}

func (r reading) pack(env storage.Env, data *files.Data) (*storage.Tensor, error) {
	if r.Order != nil && len(data.Dims) != *r.Order {
		return nil, fmt.Errorf("%w: expected %d modes, found the shape %s", ErrShape, *r.Order, storage.Shape(data.Dims))
	}
	options := files.PackOptions{Fill: r.fill}
	if r.format != "" {
		format, err := storage.ParseFormat(r.format, len(data.Dims))
		if err != nil {
			return nil, err
		}
		options.Format = &format
	}
	return data.Pack(env, options)
}

// WriteOption says how to write a file.
type WriteOption struct{ recordFill bool }

// RecordFill lets a text file record a fill other than zero in a comment, which
// [Read] honours and other tools do not. Without it, such a file lists every entry.
func RecordFill() WriteOption { return WriteOption{recordFill: true} }

// Write writes a tensor in the format that path's extension names: .mtx, .ttx, .tns,
// .rb, .npy, .npz, .bspnpy, .h5, .csv, .tsv or .parquet, perhaps followed by .gz or .zst.
// The file appears whole or not at all. The path "-" is standard output, as .tns or as in "-.mtx".
// Label files that an earlier tensor left beside the path get ".old" added to their names.
func Write(path string, t *Tensor, options ...WriteOption) error {
	return WriteContext(context.Background(), path, t, options...)
}

// WriteContext is like [Write], and gives up when ctx ends.
func WriteContext(ctx context.Context, path string, t *Tensor, options ...WriteOption) error {
	if err := write(ctx, path, nil, t, options); err != nil {
		return err
	}
	return files.RetireLabels(path, nil)
}

// WriteTo writes to a stream what [WriteContext] would to a file with the name, such as
// "result.npz" or just ".mtx.gz"; with none, that is .tns. Every format but a folder can be
// written so. After an error, w may have been given a part of the tensor.
func WriteTo(ctx context.Context, w io.Writer, name string, t *Tensor, options ...WriteOption) error {
	if w == nil {
		return errors.New("the writer is nil")
	}
	return write(ctx, files.StreamPath(name), w, t, options)
}

func write(ctx context.Context, path string, stream io.Writer, t *Tensor, options []WriteOption) error {
	inner := opaque.Open(t)
	if inner == nil {
		return errors.New("writing " + path + ": the tensor is nil or has no shape")
	}
	asked := files.WriteOptions{RecordFill: slices.Contains(options, RecordFill()), Output: stream}
	return files.Write(ctx, storage.NewEnv(0, 0), path, inner, asked)
}

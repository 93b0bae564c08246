package npy

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Sparse is what an archive holds: a valid tensor, or else checked entries.
type Sparse struct {
	Tensor  *storage.Tensor
	Entries *storage.Entries
	Fill    scalar.Value
}

// Archive reads members by name. After a failure it returns empty arrays and keeps
// the first error, so that a layout reads as a list of its members.
type Archive struct {
	env     storage.Env
	size    int64
	members map[string]*zip.File
	err     error

	dims []int64
	data *storage.Tensor
}

// OpenArchive reads a .npz file's directory.
func OpenArchive(env storage.Env, r io.ReaderAt, size int64) (*Archive, error) {
	directory, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	directory.RegisterDecompressor(zip.Deflate, flate.NewReader)
	a := &Archive{env: env, size: size, members: map[string]*zip.File{}}
	for _, file := range directory.File {
		if name, ok := strings.CutSuffix(file.Name, ".npy"); ok {
			a.members[name] = file
		}
	}
	return a, nil
}

// Array returns a member as a dense tensor.
func (a *Archive) Array(name string) (*storage.Tensor, error) {
	t := a.array(name)
	return t, a.err
}

// Text returns a member that is a string, or its first bytes.
func (a *Archive) Text(name string, most int64) (string, error) {
	text := a.text(name, most)
	return text, a.err
}

// Tensor reads an archive of SciPy's or pydata/sparse's, or one that holds a single dense array.
func (a *Archive) Tensor() (Sparse, error) {
	names := slices.Sorted(maps.Keys(a.members))
	switch {
	case len(names) == 1:
		t := a.array(names[0])
		return Sparse{Tensor: t}, a.err
	case !a.Has("shape") || !a.Has("data"):
		return Sparse{}, fmt.Errorf("expected a sparse tensor or one array in the archive, found the arrays %.200q", strings.Join(names, " "))
	}
	return a.sparse()
}

func (a *Archive) sparse() (Sparse, error) {
	a.dims, a.data = a.integers("shape"), a.array("data")
	layout := a.layout()
	if a.fail(storage.CheckDims(a.dims)) {
		return Sparse{}, a.err
	}
	read, known := layouts[layout]
	switch {
	case !known:
		return Sparse{}, fmt.Errorf("expected the format csr, csc, coo, bsr or dia, found %q", layout)
	case read.order != 0 && read.order != len(a.dims):
		return Sparse{}, fmt.Errorf("a %s matrix cannot have the shape %s", layout, storage.Shape(a.dims))
	case a.data.Order() != read.dataOrder:
		return Sparse{}, fmt.Errorf("the data of a %s tensor cannot have the shape %s", layout, storage.Shape(a.data.Dims))
	}
	s := read.build(a)
	if s.Fill = scalar.Zero(a.data.Type()); a.Has("fill_value") {
		if fill := a.array("fill_value"); fill.Stored() == 1 {
			s.Fill = fill.Values.At(0).Convert(a.data.Type())
		}
	}
	if a.err == nil && s.Entries != nil {
		a.fail(s.Entries.Check())
	}
	return s, a.err
}

// layout returns the name of a row of layouts.
func (a *Archive) layout() string {
	switch {
	case a.Has("format"):
		return a.text("format", 16)
	case a.Has("indptr"):
		return "gcxs"
	}
	return "coo"
}

// Has reports whether the archive holds an array.
func (a *Archive) Has(name string) bool { return a.members[name] != nil }

// fail records an error, and reports whether there has been one.
func (a *Archive) fail(err error) bool {
	if a.err == nil {
		a.err = err
	}
	return a.err != nil
}

// member calls read with a member's content, and the bytes that it can be trusted to have.
func (a *Archive) member(name string, read func(r io.Reader, present int64) error) {
	file := a.members[name]
	if a.err != nil || file == nil {
		a.fail(fmt.Errorf("the archive has no array %q", name))
		return
	}
	r, err := file.Open()
	if err == nil {
		defer r.Close()
		err = read(r, int64(min(file.CompressedSize64, uint64(a.size))))
	}
	if err == nil {
		_, err = io.Copy(io.Discard, io.LimitReader(r, 1)) // the checksum is compared at the end
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the archive is damaged or cut short")
	}
	if err != nil {
		a.fail(fmt.Errorf("%s.npy: %w", name, err))
	}
}

func (a *Archive) array(name string) (t *storage.Tensor) {
	a.member(name, func(r io.Reader, present int64) (err error) {
		t, err = readArray(a.env.Budget, r, present)
		return err
	})
	if a.err != nil {
		return storage.NewDense([]int64{0}, storage.NewFormat("d"), storage.Array{Type: scalar.Int64})
	}
	return t
}

// text reads a string of bytes or of Unicode, up to so many bytes of UTF-8.
func (a *Archive) text(name string, most int64) (text string) {
	a.member(name, func(r io.Reader, _ int64) error {
		h, err := ReadHeader(r)
		if err != nil {
			return err
		}
		if h.kind != 'S' && h.kind != 'U' {
			return errors.New("expected a string")
		}
		if h.kind == 'U' {
			order := map[bool]utf32.Endianness{false: utf32.LittleEndian, true: utf32.BigEndian}[h.swapped]
			r = utf32.UTF32(order, utf32.IgnoreBOM).NewDecoder().Reader(r)
		}
		bytes, err := io.ReadAll(io.LimitReader(r, most))
		text = strings.ReplaceAll(string(bytes), "\x00", "")
		return err
	})
	return text
}

func (a *Archive) integers(name string) []int64 {
	return storage.View[int64](a.indices(name, storage.MaxExtent))
}

// indices reads a member in the type that suits an extent.
func (a *Archive) indices(name string, extent int64) storage.Array {
	read := a.array(name).Values
	indices, err := read.AsIndices(a.env.Budget, storage.CoordinateType(extent))
	if err != nil {
		a.fail(fmt.Errorf("%s.npy: %w", name, err))
		return storage.Array{Type: storage.CoordinateType(extent)}
	}
	if indices.Type != read.Type {
		memory.Discard(a.env.Budget, read.Bytes)
	}
	return indices
}

// rowMajor returns an array's elements with the last index running fastest.
func (a *Archive) rowMajor(t *storage.Tensor) storage.Array {
	if converted, err := t.As(a.env, storage.Uniform(storage.Dense, t.Order())); !a.fail(err) {
		return converted.Values
	}
	return t.Values
}

package files

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/files/hdf5"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file holds the ways in which an HDF5 object is a tensor.

// hdf5Reader returns the function that reads an object, or nil for a group that is no tensor.
func hdf5Reader(o *hdf5.Object) func(*Source, *hdf5.Object) (*content, error) {
	switch {
	case o.IsDataset:
		return openDataset
	case o.HasAttribute(binsparse.Key):
		return openBinsparseGroup
	case o.Has("indptr") && o.Has("indices") && o.Has("data"):
		return openCompressedGroup
	}
	return nil
}

func openDataset(s *Source, o *hdf5.Object) (*content, error) {
	d, err := o.Dataset()
	if err != nil {
		return nil, err
	}
	format := storage.Uniform(storage.Dense, len(d.Shape))
	c := &content{Header: Header{Dims: d.Shape, Type: d.Type, Count: memory.Product(d.Shape...), Dense: true}}
	c.load = func() (*storage.Tensor, error) {
		values, err := d.Read(s.ctx, s.env.Budget, 0, d.Rows())
		return storage.NewDense(d.Shape, format, values), err
	}
	c.scan = located(d.Shape, format, func(yield yield) error { return scanDataset(s, d, yield) })
	return c, nil
}

// scanDataset reads many rows at a time, since a compressed chunk is expanded whenever one of its rows is read.
func scanDataset(s *Source, d *hdf5.Dataset, yield yield) error {
	rowSize := memory.Product(d.RowLength(), int64(d.Type.Size()))
	step := max(min(s.env.Budget.Left()/8, 32<<20)/max(rowSize, 1), 1)
	for begin := int64(0); begin < d.Rows() && rowSize > 0; begin += step {
		values, err := d.Read(s.ctx, slabBudget(s.env), begin, min(begin+step, d.Rows()))
		for n := 0; err == nil && n < values.Len(); n += batchLength {
			err = yield(&storage.Entries{Values: values.Slice(n, min(n+batchLength, values.Len()))})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// groupContainer finds a group's vectors.
func groupContainer(s *Source, group *hdf5.Object) binsparse.Container {
	return func(name string) (*binsparse.Array, error) {
		o, err := group.Member(name)
		if err != nil {
			return nil, err
		}
		d, err := o.Dataset()
		if err != nil {
			return nil, err
		}
		if err := binsparse.CheckVector(d.Shape); err != nil {
			return nil, fmt.Errorf("%s: %w", o.Path, err)
		}
		read := func(budget *memory.Budget, begin, end int64) (storage.Array, error) {
			return d.Read(s.ctx, budget, begin, end)
		}
		return &binsparse.Array{Name: o.Path, Type: d.Type, Length: d.Rows(), Read: read}, nil
	}
}

func openBinsparseGroup(s *Source, group *hdf5.Object) (*content, error) {
	descriptor, err := group.Text(binsparse.Key)
	if err != nil {
		return nil, err
	}
	f, err := binsparse.OpenIn(s.env.Budget, groupContainer(s, group), "the attribute "+binsparse.Key, descriptor)
	if err != nil {
		return nil, err
	}
	return binsparseContent(s, f)
}

// openCompressedGroup reads SciPy's three arrays, as AnnData and Cell Ranger keep them.
func openCompressedGroup(s *Source, group *hdf5.Object) (*content, error) {
	container := groupContainer(s, group)
	pointers, pointersFault := container("indptr")
	indices, indicesFault := container("indices")
	values, valuesFault := container("data")
	dims, shapeFault := groupShape(group, container)
	if err := cmp.Or(pointersFault, indicesFault, valuesFault, shapeFault); err != nil {
		return nil, err
	}
	format, err := groupFormat(s, group, dims, pointers.Length-1)
	if err != nil {
		return nil, err
	}
	f, err := binsparse.OpenCompressed(dims, format, pointers, indices, values)
	if err != nil {
		return nil, err
	}
	return binsparseContent(s, f)
}

// AnnData has these attributes since its version 0.7, and had h5sparse's before.
const annDataKind, annDataShape = "encoding-type", "shape"

func groupShape(group *hdf5.Object, container binsparse.Container) ([]int64, error) {
	for _, name := range []string{annDataShape, "h5sparse_shape"} {
		if group.HasAttribute(name) {
			return group.Integers(name)
		}
	}
	shape, err := container("shape")
	if err != nil {
		return nil, err
	}
	budget := memory.NewBudget(0)
	extents, err := shape.Read(budget, 0, min(shape.Length, storage.MaxOrder))
	if err == nil {
		extents, err = extents.Converted(budget, scalar.Int64)
	}
	return storage.View[int64](extents), err
}

// groupFormat tells CSR from CSC, in a group with so many fibers.
func groupFormat(s *Source, group *hdf5.Object, dims []int64, fibers int64) (storage.Format, error) {
	csr, csc := storage.NewFormat("ds"), storage.NewFormat("ds", 1, 0)
	for _, name := range []string{annDataKind, "h5sparse_format"} {
		if group.HasAttribute(name) {
			kind, err := group.Text(name)
			format, known := map[string]storage.Format{"csr": csr, "csr_matrix": csr, "csc": csc, "csc_matrix": csc}[kind]
			if err == nil && !known {
				err = fmt.Errorf("%s: expected a csr_matrix or a csc_matrix, found %.40q", group.Path, kind)
			}
			return format, err
		}
	}
	if group.Has("barcodes") || slices.Index(dims, fibers) == 1 { // Cell Ranger has a column for each barcode
		return csc, nil
	}
	if slices.Equal(dims, []int64{fibers, fibers}) {
		s.warn("%s does not say whether it is CSR or CSC, and is read as CSR; if it is not, this is its transpose", group.Path)
	}
	return csr, nil
}

package npy

import (
	"fmt"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// layouts lists the ways in which an archive holds a sparse tensor.
var layouts = map[string]struct {
	order     int // of the tensor, or 0 for any
	dataOrder int // of the array of values
	build     func(*Archive) Sparse
}{
	"coo":  {0, 1, (*Archive).coordinates},
	"csr":  {0, 1, func(a *Archive) Sparse { return a.compressed(a.leadingModes()) }},
	"csc":  {2, 1, func(a *Archive) Sparse { return a.compressed([]int64{1}) }},
	"gcxs": {0, 1, (*Archive).generalized},
	"bsr":  {2, 3, (*Archive).blocks},
	"dia":  {2, 2, (*Archive).diagonals},
}

func (a *Archive) coordinates() Sparse {
	e := &storage.Entries{Dims: a.dims, Values: a.data.Values}
	if !a.Has("coords") && len(a.dims) == 2 {
		e.Coords = []storage.Array{a.indices("row", a.dims[0]), a.indices("col", a.dims[1])}
		return Sparse{Entries: e}
	}
	coords := a.array("coords")
	if want := []int64{int64(len(a.dims)), int64(e.Len())}; !slices.Equal(coords.Dims, want) {
		a.fail(fmt.Errorf("expected coords of shape %s, found %s", storage.Shape(want), storage.Shape(coords.Dims)))
		return Sparse{}
	}
	all := a.rowMajor(coords)
	for mode, extent := range a.dims {
		row := all.Slice(mode*e.Len(), (mode+1)*e.Len())
		crd, err := row.AsIndices(a.env.Budget, storage.CoordinateType(extent))
		if e.Coords = append(e.Coords, crd); !a.fail(err) && crd.Type != row.Type {
			memory.Discard(a.env.Budget, row.Bytes)
		}
	}
	return Sparse{Entries: e}
}

// leadingModes returns the modes that select a row of a CSR array: none for a vector.
func (a *Archive) leadingModes() []int64 { return []int64{0}[:min(1, len(a.dims)/2)] }

func (a *Archive) generalized() Sparse {
	if len(a.dims) == 1 { // a vector's other members are empty or pickled
		crd := a.indices("indices", a.dims[0])
		return Sparse{Entries: &storage.Entries{Dims: a.dims, Coords: []storage.Array{crd}, Values: a.data.Values}}
	}
	return a.compressed(a.integers("compressed_axes"))
}

// compressed reads a tensor kept as a CSR matrix, whose rows run through rowModes
// and whose columns run through the other modes.
func (a *Archive) compressed(rowModes []int64) Sparse {
	var groups [2][]int
	for _, mode := range rowModes {
		if mode < 0 || mode >= int64(len(a.dims)) || slices.Contains(groups[0], int(mode)) {
			a.fail(fmt.Errorf("the compressed axes %v do not suit %d modes", rowModes, len(a.dims)))
			return Sparse{}
		}
		groups[0] = append(groups[0], int(mode))
	}
	sizes := []int64{1, 1}
	for mode, extent := range a.dims {
		if slices.Contains(groups[0], mode) {
			sizes[0] = memory.Product(sizes[0], extent)
		} else {
			groups[1], sizes[1] = append(groups[1], mode), memory.Product(sizes[1], extent)
		}
	}
	matrix, err := a.matrix(sizes, a.data.Values).Checked(a.env)
	switch {
	case a.fail(err):
		return Sparse{}
	case len(groups[0]) == 1 && len(groups[1]) == 1:
		return Sparse{Tensor: matrix.Permuted([]int{groups[0][0], groups[1][0]})}
	}
	return a.unravel(matrix, groups)
}

// matrix returns the CSR matrix that the members describe, not yet validated.
func (a *Archive) matrix(dims []int64, values storage.Array) *storage.Tensor {
	columns := storage.Level{Pos: a.indices("indptr", int64(values.Len())), Crd: a.indices("indices", dims[1])}
	return &storage.Tensor{Dims: dims, Format: storage.NewFormat("ds"), Levels: []storage.Level{{}, columns}, Values: values, Fill: scalar.Zero(values.Type)}
}

// unravel spreads a matrix's rows and columns over two groups of modes.
func (a *Archive) unravel(matrix *storage.Tensor, groups [2][]int) Sparse {
	e, err := storage.NewEntries(a.env.Budget, a.dims, matrix.Type(), matrix.Stored())
	if a.fail(err) {
		return Sparse{}
	}
	copy(e.Values.Bytes, matrix.Values.Bytes)
	for coords, entry := range matrix.All() {
		for side, flat := range coords {
			for _, mode := range slices.Backward(groups[side]) {
				e.Coords[mode].SetInt(entry, flat%a.dims[mode])
				flat /= a.dims[mode]
			}
		}
	}
	return Sparse{Entries: e}
}

// blocks reads a CSR matrix of dense blocks, which is a tensor of four levels.
func (a *Archive) blocks() Sparse {
	height, width := a.data.Dims[1], a.data.Dims[2]
	if height == 0 || width == 0 || a.dims[0]%height != 0 || a.dims[1]%width != 0 {
		a.fail(fmt.Errorf("blocks of %d×%d do not tile a %s matrix", height, width, storage.Shape(a.dims)))
		return Sparse{}
	}
	t := a.matrix([]int64{a.dims[0] / height, a.dims[1] / width, height, width}, a.rowMajor(a.data))
	t.Format, t.Levels = storage.NewFormat("dsdd"), append(t.Levels, storage.Level{}, storage.Level{})
	t, err := t.Checked(a.env)
	if a.fail(err) {
		return Sparse{}
	}
	if sizes := []int{int(height), int(width)}; storage.CanBeBlock(sizes...) && !a.Has("fill_value") && t.Levels[1].Crd.Type == scalar.Int32 {
		t.Dims, t.Format, t.Levels = a.dims, storage.NewFormat("ds"), t.Levels[:2]
		return Sparse{Tensor: t.Restructured(a.env, storage.Structure{NoFill: true}.WithBlocks(sizes...))}
	}
	return a.nonzeros(t, func(c []int64) (int64, int64) { return c[0]*height + c[2], c[1]*width + c[3] })
}

func (a *Archive) diagonals() Sparse {
	offsets := a.integers("offsets")
	if int64(len(offsets)) != a.data.Dims[0] {
		a.fail(fmt.Errorf("there are %d offsets for %d diagonals", len(offsets), a.data.Dims[0]))
		return Sparse{}
	}
	if t := a.wholeDiagonals(offsets); t != nil {
		return Sparse{Tensor: t}
	}
	return a.nonzeros(a.data, func(c []int64) (int64, int64) { return c[1] - offsets[c[0]], c[1] })
}

// wholeDiagonals returns the matrix in format dia, or nil if that cannot hold it in about as many bytes.
// SciPy places a diagonal's values by their columns, and dia by their rows.
func (a *Archive) wholeDiagonals(offsets []int64) *storage.Tensor {
	rows, length, sorted := a.dims[0], a.data.Dims[1], slices.Compact(slices.Sorted(slices.Values(offsets)))
	if len(offsets) == 0 || len(sorted) < len(offsets) || rows > 2*length || max(rows, a.dims[1]) > math.MaxInt32 || a.Has("fill_value") ||
		sorted[0] <= -rows || sorted[len(sorted)-1] >= a.dims[1] {
		return nil
	}
	t, err := storage.Allocate(a.env.Budget, a.dims, storage.Diagonals().Plain(), scalar.Zero(a.data.Type()), []int64{int64(len(sorted)), 0})
	if a.fail(err) {
		return nil
	}
	data := a.rowMajor(a.data)
	for n, offset := range offsets {
		place, _ := slices.BinarySearch(sorted, offset)
		t.Levels[0].Crd.SetInt(place, offset)
		if lo, hi := max(offset, 0), min(length, a.dims[1], rows+offset); lo < hi {
			copy(t.Values.Slice(int(int64(place)*rows+lo-offset), t.Values.Len()).Bytes, data.Slice(int(int64(n)*length+lo), int(int64(n)*length+hi)).Bytes)
		}
	}
	t.Levels[0].Pos.SetInt(1, int64(len(sorted)))
	s := storage.Diagonals().Structure()
	s.NoFill = true
	return t.Restructured(a.env, s)
}

// nonzeros lists t's values at the places in a matrix that locate gives. Zeros and
// places outside the matrix are a layout's padding.
func (a *Archive) nonzeros(t *storage.Tensor, locate func(coords []int64) (row, column int64)) Sparse {
	e, err := storage.NewEntries(a.env.Budget, a.dims, t.Type(), t.Stored())
	if a.fail(err) {
		return Sparse{}
	}
	count := 0
	for coords, entry := range t.All() {
		row, column := locate(coords)
		if value := t.Values.At(entry); value.Bool() && row >= 0 && row < a.dims[0] && column < a.dims[1] {
			e.Coords[0].SetInt(count, row)
			e.Coords[1].SetInt(count, column)
			e.Values.Set(count, value)
			count++
		}
	}
	e.Truncate(count)
	return Sparse{Entries: e}
}

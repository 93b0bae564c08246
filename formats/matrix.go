package formats

import (
	"iter"

	"gonum.org/v1/gonum/mat"
)

// This file makes a Tensor one of gonum's matrices.

var _ interface {
	mat.Matrix
	mat.NonZeroDoer
	mat.RowNonZeroDoer
	mat.ColNonZeroDoer
} = (*Tensor)(nil)

// Dims returns the shape as gonum's mat.Matrix sees it: a vector is one column, a
// scalar is 1×1, and a tensor with more than two modes is empty.
func (t *Tensor) Dims() (rows, columns int) {
	inner, extents := t.orUnset(), [2]int{1, 1}
	if inner == &unset || inner.Order() > 2 {
		return 0, 0
	}
	appendAs(extents[:0], inner.Dims)
	return extents[0], extents[1]
}

// At returns an element of the matrix, cast to float64. As mat.Matrix requires, it
// panics outside [Tensor.Dims]. The function [At] returns an error instead.
func (t *Tensor) At(i, j int) float64 {
	t.check(0, i)
	t.check(1, j)
	inner := t.orUnset()
	return inner.At([]int64{int64(i), int64(j)}).Float()
}

// check panics as gonum's matrices do on a row or a column that does not exist.
func (t *Tensor) check(mode, coordinate int) {
	rows, columns := t.Dims()
	if coordinate < 0 || coordinate >= [...]int{rows, columns}[mode] {
		panic([...]error{mat.ErrRowAccess, mat.ErrColAccess}[mode])
	}
}

// T returns gonum's implicit transpose. [Tensor.Transpose] returns a Tensor.
func (t *Tensor) T() mat.Matrix { return mat.Transpose{Matrix: t} }

// DoNonZero calls visit for each element of the matrix that is not zero. Its work
// follows the stored entries if the fill is zero.
func (t *Tensor) DoNonZero(visit func(i, j int, value float64)) {
	rows, columns := t.Dims()
	switch {
	case rows == 0 || columns == 0:
	case Fill[float64](t) == 0:
		t.doStored(t.orUnset().All(), visit)
	default:
		for i := range rows {
			t.doLine(0, i, visit)
		}
	}
}

// DoRowNonZero is like DoNonZero for row i. It is fastest if rows are stored first.
func (t *Tensor) DoRowNonZero(i int, visit func(i, j int, value float64)) { t.doLine(0, i, visit) }

// DoColNonZero is like DoNonZero for column j. It is fastest if columns are stored first.
func (t *Tensor) DoColNonZero(j int, visit func(i, j int, value float64)) { t.doLine(1, j, visit) }

// doLine visits the elements that have one coordinate in a mode.
func (t *Tensor) doLine(mode, coordinate int, visit func(i, j int, value float64)) {
	t.check(mode, coordinate)
	inner := t.orUnset()
	rows, columns := t.Dims()
	length := [...]int{columns, rows}[mode]
	switch sparse := Fill[float64](t) == 0; {
	case sparse && inner.Order() > 0 && (inner.Format.Mode(0) == mode || inner.Format.IsMapped()):
		t.doStored(inner.Slice(newEnv(), mode, int64(coordinate)), visit)
	case sparse && t.Stored() < length:
		t.DoNonZero(func(i, j int, value float64) {
			if [...]int{i, j}[mode] == coordinate {
				visit(i, j, value)
			}
		})
	default:
		at := [2]int{coordinate, coordinate}
		for n := range length {
			at[1-mode] = n
			if value := t.At(at[0], at[1]); value != 0 {
				visit(at[0], at[1], value)
			}
		}
	}
}

func (t *Tensor) doStored(entries iter.Seq2[[]int64, int], visit func(i, j int, value float64)) {
	inner := t.orUnset()
	for coords, position := range entries {
		var at [2]int64
		copy(at[:], coords)
		if value := inner.Value(position).Float(); value != 0 {
			visit(int(at[0]), int(at[1]), value)
		}
	}
}

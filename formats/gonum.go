package formats

import (
	"errors"
	"fmt"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// This file carries matrices and vectors to and from gonum, over one memory where it can.

var errNilGonum = errors.New("the gonum value is nil")

// FromMatrix returns m as a matrix of float64. A *mat.Dense, a *mat.VecDense or the
// transpose of one is shared: the tensor sees its changes, and a result written to the
// tensor arrives in it. If it is a strided view, each run copies it in or out.
//
// Any other matrix is copied once: to CSR if it is a mat.NonZeroDoer, else densely.
// A Tensor of two modes is returned as it is, whatever its type.
func FromMatrix(m mat.Matrix) (*Tensor, error) {
	if isNil(m) {
		return nil, errNilGonum
	}
	rows, columns := m.Dims()
	if t, ok := m.(*Tensor); ok {
		switch inner := opaque.Open(t); {
		case inner == nil:
			return nil, errUnset
		case inner.Order() == 2:
			return t, nil
		case inner.Order() > 2:
			return nil, fmt.Errorf("%w: the shape %s is not a matrix's", storage.ErrShape, storage.Shape(inner.Dims))
		}
	}
	switch m := m.(type) {
	case mat.RawMatrixer:
		return strided(m.RawMatrix().Data, columns, m.RawMatrix().Stride, rows, columns)
	case *mat.VecDense:
		return strided(m.RawVector().Data, 1, m.RawVector().Inc, rows, columns)
	case mat.Untransposer:
		t, err := FromMatrix(m.Untranspose())
		if err != nil {
			return nil, err
		}
		return t.Transpose()
	case mat.NonZeroDoer:
		entries := NewBuilder[float64](rows, columns)
		if rows > 0 { // an empty triangular matrix panics when asked for its entries
			m.DoNonZero(func(i, j int, value float64) { entries.Add(value, i, j) })
		}
		return entries.Build("csr")
	}
	return tabulate(func(n int) float64 { return m.At(n/columns, n%columns) }, rows, columns)
}

// FromVector returns v as a dense vector. It shares a *mat.VecDense as [FromMatrix]
// does, and copies any other vector.
func FromVector(v mat.Vector) (*Tensor, error) {
	if isNil(v) {
		return nil, errNilGonum
	}
	switch v := v.(type) {
	case mat.RawVectorer:
		raw := v.RawVector()
		return strided(raw.Data, 1, raw.Inc, raw.N)
	case mat.TransposeVec:
		return FromVector(v.Vector)
	}
	return tabulate(v.AtVec, v.Len())
}

// isNil also sees a nil pointer inside an interface, whose methods would panic.
func isNil[T comparable](x T) bool {
	value := reflect.ValueOf(x)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
}

// strided returns a dense tensor over runs of data that start stride apart.
func strided(data []float64, run, stride int, shape ...int) (*Tensor, error) {
	runs := shape[0]
	if runs <= 0 || run <= 0 {
		return Dense([]float64{}, shape...)
	}
	if len(data) < run || runs > 1 && (stride < run || (len(data)-run)/stride < runs-1) {
		return nil, fmt.Errorf("%w: %d values at a stride of %d do not make the shape %v", storage.ErrShape, len(data), stride, shape)
	}
	if runs == 1 || stride == run {
		return Dense(data[:runs*run], shape...)
	}
	t, err := Zeros[float64]("dense", shape...)
	if err == nil {
		opaque.Open(t).Home = &storage.Strided{Data: storage.ArrayOf(data), Run: run, Stride: stride}
	}
	return t, err
}

func tabulate(at func(position int) float64, shape ...int) (*Tensor, error) {
	t, err := Zeros[float64]("dense", shape...)
	values := storage.View[float64](t.orUnset().Values)
	for n := range values {
		values[n] = at(n)
	}
	return t, err
}

// ToDense returns a matrix as gonum's. It shares the memory of a dense, row-major
// tensor of float64, and copies any other.
func (t *Tensor) ToDense() (*mat.Dense, error) {
	values, stride, err := t.rowMajor(2)
	if err != nil {
		return nil, err
	}
	var m mat.Dense
	if len(values) > 0 {
		raw := m.RawMatrix()
		raw.Rows, raw.Cols = t.Dims()
		raw.Data, raw.Stride = values, stride
		m.SetRawMatrix(raw)
	}
	return &m, nil
}

// ToVecDense returns a vector as gonum's. It shares the memory of a dense tensor of
// float64, and copies any other.
func (t *Tensor) ToVecDense() (*mat.VecDense, error) {
	values, stride, err := t.rowMajor(1)
	if err != nil {
		return nil, err
	}
	var v mat.VecDense
	if len(values) > 0 {
		raw := v.RawVector()
		raw.N, _ = t.Dims()
		raw.Data, raw.Inc = values, stride
		v.SetRawVector(raw)
	}
	return &v, nil
}

// rowMajor returns every element as a float64, and the distance between rows.
func (t *Tensor) rowMajor(order int) (values []float64, stride int, err error) {
	inner := opaque.Open(t)
	if inner == nil {
		return nil, 0, errUnset
	}
	if inner.Order() != order {
		return nil, 0, fmt.Errorf("%w: the shape %s does not have %d modes", storage.ErrShape, storage.Shape(inner.Dims), order)
	}
	_, stride = t.Dims()
	switch {
	case inner.Type() != scalar.Float64:
		t, err = t.AsType(Float64)
	case inner.Format != storage.Uniform(storage.Dense, order):
		t, err = t.Convert("dense")
	case inner.Home != nil:
		return storage.View[float64](inner.Home.Data), inner.Home.Stride, nil
	default:
		return storage.View[float64](inner.Values), stride, nil
	}
	if err != nil {
		return nil, 0, err
	}
	return t.rowMajor(order)
}

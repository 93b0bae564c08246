package formats

import (
	"fmt"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Scalar returns a tensor with no modes.
func Scalar[T Element](value T) *Tensor { return opaque.Seal[Tensor](denseOver([]T{value})) }

// Vector returns a dense vector that shares values.
func Vector[T Element](values []T) *Tensor {
	return opaque.Seal[Tensor](denseOver(values, len(values)))
}

// Dense returns a dense tensor that shares values, in which the last mode runs fastest.
func Dense[T Element](values []T, shape ...int) (*Tensor, error) {
	dims, err := dimsOf(shape)
	if err != nil {
		return nil, err
	}
	if memory.Product(dims...) != int64(len(values)) {
		return nil, fmt.Errorf("%w: %d values do not make the shape %s", storage.ErrShape, len(values), storage.Shape(dims))
	}
	return opaque.Seal[Tensor](denseOver(values, shape...)), nil
}

func denseOver[T Element](values []T, shape ...int) *storage.Tensor {
	return storage.NewDense(appendAs[int64](nil, shape), storage.Uniform(storage.Dense, len(shape)), storage.ArrayOf(values))
}

func dimsOf(shape []int) ([]int64, error) {
	dims := appendAs[int64](nil, shape)
	return dims, storage.CheckDims(dims)
}

// Zeros returns a tensor that is zero everywhere. A sparse one stores nothing.
func Zeros[T Element](format string, shape ...int) (*Tensor, error) {
	return Full(*new(T), format, shape...)
}

// Full returns a tensor that has value everywhere, and as its fill.
func Full[T Element](value T, format string, shape ...int) (*Tensor, error) {
	return pack(format, shape, make([][]int, len(shape)), nil, value)
}

// FromEntries returns a tensor whose entry n lies at coords[0][n], coords[1][n] and
// so on, and has values[n]. Entries may come in any order, and repeats are summed.
func FromEntries[T Element](format string, shape []int, coords [][]int, values []T) (*Tensor, error) {
	return pack(format, shape, coords, values, *new(T))
}

func pack[T Element](formatName string, shape []int, coords [][]int, values []T, fill T) (*Tensor, error) {
	dims, err := dimsOf(shape)
	if err != nil {
		return nil, err
	}
	format, err := formatFor(formatName, dims, int64(len(values)))
	if err != nil {
		return nil, err
	}
	env := newEnv()
	entries, err := storage.NewEntries(env.Budget, dims, scalar.TypeOf[T](), int64(len(values)))
	if err != nil {
		return nil, err
	}
	if err := copyCoordinates(entries, coords); err != nil {
		return nil, err
	}
	copy(storage.View[T](entries.Values), values)
	return seal(entries.Pack(env, format, scalar.Of(fill)))
}

func formatFor(name string, dims []int64, entries int64) (storage.Format, error) {
	if name == "" {
		return storage.Usual(dims, entries), nil
	}
	return storage.ParseFormat(name, len(dims))
}

func copyCoordinates(to *storage.Entries, coords [][]int) error {
	if len(coords) != len(to.Dims) {
		return fmt.Errorf("%w: %d lists of coordinates for %d modes", storage.ErrShape, len(coords), len(to.Dims))
	}
	for mode, list := range coords {
		if len(list) != to.Len() {
			return fmt.Errorf("%w: mode %d has %d coordinates for %d values", storage.ErrShape, mode, len(list), to.Len())
		}
		for n, coordinate := range list {
			if coordinate < 0 || int64(coordinate) >= to.Dims[mode] {
				return fmt.Errorf("%w: entry %d has the coordinate %d in mode %d, outside the shape %s", storage.ErrShape, n, coordinate, mode, storage.Shape(to.Dims))
			}
			to.Coords[mode].SetInt(n, int64(coordinate))
		}
	}
	return nil
}

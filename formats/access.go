package formats

import (
	"fmt"
	"iter"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// At returns the value at the coordinates, stored or not, cast to T as the notation
// casts. A scalar takes no coordinates.
func At[T Element](t *Tensor, coords ...int) (value T, err error) {
	position, stored, err := t.find(coords)
	if err != nil {
		return value, err
	}
	if !stored {
		return Fill[T](t), nil
	}
	return scalar.As[T](opaque.Open(t).Value(position)), nil
}

// Set changes the value of a stored entry. It is an error if t stores none there, or
// if its type or its format cannot hold the value. In a symmetric format, the entry's mirror image changes too.
func Set[T Element](t *Tensor, value T, coords ...int) error {
	position, stored, err := t.find(coords)
	if err != nil {
		return err
	}
	if !stored {
		return fmt.Errorf("no entry is stored at %v, and a pattern cannot change in place", appendAs[int](nil, coords))
	}
	fitted, err := storage.Fit(scalar.Of(value), opaque.Open(t).Type())
	switch inner := opaque.Open(t); {
	case err != nil:
	case inner.Format.IsPattern() && !fitted.Same(inner.Value(position)):
		err = fmt.Errorf("in format %s one value stands for all entries; convert the tensor to change one", inner.Format)
	case inner.Format.Structure().NoFill && fitted.Same(inner.Fill):
		err = fmt.Errorf("in format %s no entry may equal the fill; convert the tensor to store one", inner.Format)
	default:
		inner.Expose()
		inner.SetValue(position, fitted)
	}
	return err
}

func (t *Tensor) find(coords []int) (position int, stored bool, err error) {
	inner := opaque.Open(t)
	if inner == nil {
		return 0, false, errUnset
	}
	inside := len(coords) == inner.Order()
	for mode := 0; inside && mode < len(coords); mode++ {
		inside = 0 <= coords[mode] && int64(coords[mode]) < inner.Dims[mode]
	}
	if !inside {
		// Formatting a copy lets the caller's coordinates stay on its stack.
		return 0, false, fmt.Errorf("%w: %v is not within the shape %s", storage.ErrShape, appendAs[int](nil, coords), storage.Shape(inner.Dims))
	}
	position, stored = inner.Find(appendAs(make([]int64, 0, 8), coords))
	return position, stored, nil
}

// Fill returns the value of every entry that t does not store, cast to T.
func Fill[T Element](t *Tensor) T { return scalar.As[T](t.orUnset().Fill) }

// All yields the coordinates and the value, cast to T, of each stored entry in
// storage order. It reuses the slice of coordinates.
func All[T Element](t *Tensor) iter.Seq2[[]int, T] {
	return func(yield func([]int, T) bool) {
		inner := t.orUnset()
		coords := make([]int, inner.Order())
		for wide, position := range inner.All() {
			if !yield(appendAs(coords[:0], wide), scalar.As[T](inner.Value(position))) {
				return
			}
		}
	}
}

// Values returns the stored values in storage order. T must be the element type. They
// are t's own, so changing them changes t; only a strided gonum view gives a copy.
// A format with parts has them as it keeps them: one triangle, one value, or blocks with their padding, which must stay as it is.
func Values[T Element](t *Tensor) ([]T, error) {
	inner, _, err := t.packed()
	if err != nil {
		return nil, err
	}
	if want := scalar.TypeOf[T](); inner.Type() != want {
		return nil, fmt.Errorf("the tensor holds %v, not %v; AsType converts it", inner.Type(), want)
	}
	inner.Expose()
	return storage.View[T](inner.Values), nil
}

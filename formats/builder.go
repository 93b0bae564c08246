package formats

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Builder collects a tensor's entries one at a time, or a batch of changes to one.
type Builder[T Element] struct {
	// Fill is the value wherever no entry is added.
	Fill T
	// Combine gives the value of an entry that is added again, such as math.Min for parallel edges,
	// or its second argument to replace the value. If it is nil, repeats are summed.
	Combine func(earlier, later T) T

	shape   []int
	coords  [][]int
	values  []T
	deletes []int // the places in those lists that are deletions, in order
	err     error
}

// NewBuilder returns a Builder with no entries.
func NewBuilder[T Element](shape ...int) *Builder[T] {
	return &Builder[T]{shape: append([]int{}, shape...), coords: make([][]int, len(shape))}
}

// Add adds an entry, in any order. Build and Apply report any mistake.
func (b *Builder[T]) Add(value T, coords ...int) {
	if len(coords) != len(b.shape) {
		b.err = cmp.Or(b.err, fmt.Errorf("%w: entry %d has %d coordinates for %d modes", storage.ErrShape, len(b.values), len(coords), len(b.shape)))
		return
	}
	for mode, coordinate := range coords {
		b.coords[mode] = append(b.coords[mode], coordinate)
	}
	b.values = append(b.values, value)
}

// Delete takes away the entry at some coordinates, if there is one by then.
func (b *Builder[T]) Delete(coords ...int) {
	b.deletes = append(b.deletes, len(b.values))
	b.Add(b.Fill, coords...)
}

// Build returns a tensor of the entries so far, as [FromEntries] does.
func (b *Builder[T]) Build(format string) (*Tensor, error) {
	if b.err != nil {
		return nil, b.err
	}
	if b.Combine == nil && len(b.deletes) == 0 {
		return pack(format, b.shape, b.coords, b.values, b.Fill)
	}
	dims, err := dimsOf(b.shape)
	if err != nil {
		return nil, err
	}
	parsed, err := formatFor(format, dims, int64(len(b.values)))
	if err != nil {
		return nil, err
	}
	env := newEnv()
	e, err := storage.NewEntries(env.Budget, dims, scalar.TypeOf[T](), 0)
	if err == nil {
		e, err = b.edit(env, e, parsed)
	}
	if err != nil {
		return nil, err
	}
	return seal(e.Pack(env, parsed, scalar.Of(b.Fill)))
}

// Apply returns a copy of t, with its format and its fill, after the additions and deletions so far, in their
// order. t has the Builder's shape and type. Where its last level is dense, what equals the fill is no entry.
func (b *Builder[T]) Apply(t *Tensor) (*Tensor, error) {
	inner, env, err := t.packed()
	switch {
	case err != nil || b.err != nil:
		return nil, cmp.Or(err, b.err)
	case !slices.Equal(t.Shape(), b.shape):
		return nil, fmt.Errorf("%w: changes for the shape %s do not apply to %s; Resize changes it",
			storage.ErrShape, storage.Shape(appendAs[int64](nil, b.shape)), storage.Shape(inner.Dims))
	case inner.Type() != scalar.TypeOf[T]():
		return nil, fmt.Errorf("the tensor holds %v, not %v; AsType converts it", inner.Type(), scalar.TypeOf[T]())
	}
	e, err := inner.ListedFor(env, inner)
	if err == nil {
		e, err = b.edit(env, e, inner.Format)
	}
	if err != nil {
		return nil, err
	}
	return seal(inner.Repacked(env, e))
}

// edit returns some entries after the changes, in the order of a format.
func (b *Builder[T]) edit(env storage.Env, e *storage.Entries, format storage.Format) (*storage.Entries, error) {
	changes, err := storage.NewEntries(env.Budget, e.Dims, scalar.Bool, int64(len(b.values)))
	if err == nil {
		err = copyCoordinates(changes, b.coords)
	}
	if err != nil {
		return nil, err
	}
	return e.Edited(env, format.Modes(), changes, b.change)
}

// change is a storage.Edit.
func (b *Builder[T]) change(n int, before scalar.Value) scalar.Value {
	switch _, deletes := slices.BinarySearch(b.deletes, n); {
	case deletes:
		return scalar.Value{}
	case before.Type == 0:
		return scalar.Of(b.values[n])
	case b.Combine == nil:
		return scalar.Add.Eval(before, scalar.Of(b.values[n]))
	}
	return scalar.Of(b.Combine(scalar.As[T](before), b.values[n]))
}

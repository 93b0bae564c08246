package formats

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Append returns t followed along a mode by more tensors, in t's format. Each has t's type and its
// other extents, and may lack that mode, as a row of a matrix does. If both are sparse, it has t's fill too.
//
// Along the first level of a format with no parts, such as the rows of CSR, the result grows as a
// slice does under append: it costs the new entries, amortised, and may share t's values. Otherwise,
// and if t has been appended to before, it is a copy. Either way t stays as it is, and may be read meanwhile.
func (t *Tensor) Append(mode int, more ...*Tensor) (*Tensor, error) {
	inner, env, err := t.packedWith(mode)
	if err != nil {
		return nil, err
	}
	dims, parts := slices.Clone(inner.Dims), make([]*storage.Tensor, len(more))
	for n, other := range more {
		if parts[n], _, err = other.packed(); err != nil {
			return nil, err
		}
		length, err := lengthAlong(inner, mode, parts[n])
		if err != nil {
			return nil, err
		}
		dims[mode] = memory.Sum(dims[mode], length)
	}
	if err := storage.CheckDims(dims); err != nil {
		return nil, err
	}
	if len(parts) == 0 || !isFirstLevel(inner, mode) {
		return seal(joined(env, dims, mode, append([]*storage.Tensor{inner}, parts...)))
	}
	for _, part := range parts {
		if part, err = asSlab(env, inner, part); err != nil {
			return nil, err
		}
		if inner, err = inner.Appended(env.Budget, part); err != nil {
			return nil, err
		}
	}
	return seal(inner, nil)
}

// packedWith is packed for a tensor that must have a mode.
func (t *Tensor) packedWith(mode int) (*storage.Tensor, storage.Env, error) {
	inner, env, err := t.packed()
	if err == nil && (mode < 0 || mode >= inner.Order()) {
		err = fmt.Errorf("%w: there is no mode %d in the shape %s", storage.ErrShape, mode, storage.Shape(inner.Dims))
	}
	return inner, env, err
}

// isFirstLevel reports whether t's arrays can be cut and joined along a mode.
func isFirstLevel(t *storage.Tensor, mode int) bool {
	return t.Format.IsPlain() && !t.Auto && t.Format.Mode(0) == mode
}

// lengthAlong returns what part adds to t's extent in a mode, if it can be appended there.
func lengthAlong(t *storage.Tensor, mode int, part *storage.Tensor) (int64, error) {
	dims := part.Dims
	if part.Order() == t.Order()-1 {
		dims = slices.Insert(slices.Clone(dims), mode, 1)
	}
	switch {
	case len(dims) != t.Order() || !slices.Equal(dims[:mode], t.Dims[:mode]) || !slices.Equal(dims[mode+1:], t.Dims[mode+1:]):
		return 0, fmt.Errorf("%w: the shape %s cannot follow %s along mode %d; Resize changes the other extents",
			storage.ErrShape, storage.Shape(part.Dims), storage.Shape(t.Dims), mode)
	case part.Type() != t.Type():
		return 0, fmt.Errorf("a tensor of %v cannot follow one of %v; AsType converts it", part.Type(), t.Type())
	case !part.Fill.Same(t.Fill) && !part.Format.IsDense() && !t.Format.IsDense():
		return 0, fmt.Errorf("a tensor with the fill %v cannot follow one with the fill %v; WithFill changes it", part.Fill, t.Fill)
	}
	return dims[mode], nil
}

// entriesBeside lists the entries of a part as t would hold them.
func entriesBeside(env storage.Env, t *storage.Tensor, mode int, part *storage.Tensor) (e *storage.Entries, err error) {
	if !part.Fill.Same(t.Fill) && t.Format.IsDense() {
		if part, err = part.As(env, storage.Uniform(storage.Dense, part.Order())); err != nil {
			return nil, err
		}
	}
	if e, err = part.ListedFor(env, t); err == nil && part.Order() < t.Order() {
		err = e.InsertMode(env, mode)
	}
	return e, err
}

// asSlab returns a part in t's format.
func asSlab(env storage.Env, t, part *storage.Tensor) (*storage.Tensor, error) {
	if part.Format == t.Format {
		return part, nil
	}
	e, err := entriesBeside(env, t, t.Format.Mode(0), part)
	if err != nil {
		return nil, err
	}
	return t.Repacked(env, e)
}

func joined(env storage.Env, dims []int64, mode int, parts []*storage.Tensor) (_ *storage.Tensor, err error) {
	lists := make([]*storage.Entries, len(parts))
	for n, part := range parts {
		if lists[n], err = entriesBeside(env, parts[0], mode, part); err != nil {
			return nil, err
		}
	}
	e, err := storage.JoinEntries(env, dims, mode, lists)
	if err != nil {
		return nil, err
	}
	return parts[0].Repacked(env, e)
}

// Resize returns t with other extents. Entries outside them are left out, and new coordinates have
// the fill. If only the first level and sparse ones grow, it costs and shares as [Tensor.Append] does.
func (t *Tensor) Resize(shape ...int) (*Tensor, error) {
	inner, env, err := t.packed()
	if err != nil {
		return nil, err
	}
	dims, err := dimsOf(shape)
	if err != nil {
		return nil, err
	}
	if len(dims) != inner.Order() {
		return nil, fmt.Errorf("%w: the shapes %s and %s differ in their number of modes", storage.ErrShape, storage.Shape(inner.Dims), storage.Shape(dims))
	}
	if wide := inner.Widened(dims); wide != nil {
		return seal(wide, nil)
	}
	if mode := inner.Format.Mode(0); isFirstLevel(inner, mode) && dims[mode] > inner.Dims[mode] {
		old, added := slices.Clone(dims), slices.Clone(dims)
		old[mode], added[mode] = inner.Dims[mode], dims[mode]-inner.Dims[mode]
		if wide := inner.Widened(old); wide != nil {
			slab, err := storage.Empty(env, added, inner.Format, inner.Fill)
			if err != nil {
				return nil, err
			}
			return seal(wide.Appended(env.Budget, slab))
		}
	}
	e, err := window(env, inner, dims, make([]int64, len(dims)))
	if err != nil {
		return nil, err
	}
	return seal(inner.Repacked(env, e))
}

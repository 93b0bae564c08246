package formats

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/storage"
)

// Range returns the part of t whose coordinates in a mode lie from lo up to hi. They count from lo in it.
//
// Along the first level of a format with no parts, such as the rows of CSR, it is a view: it shares t's
// values and the coordinates below that level, and has only the bounds of its fibers and its first level to itself.
// Otherwise it is a copy, in t's format if that has no parts.
func (t *Tensor) Range(mode, lo, hi int) (*Tensor, error) {
	inner, env, err := t.packedWith(mode)
	if err != nil {
		return nil, err
	}
	return seal(cut(env, inner, mode, lo, hi))
}

// Slice returns the part of t at one coordinate of a mode, without that mode: a row of a matrix
// is a vector. It is a view where [Tensor.Range] is.
func (t *Tensor) Slice(mode, coordinate int) (*Tensor, error) {
	inner, env, err := t.packedWith(mode)
	if err != nil {
		return nil, err
	}
	slab, err := cut(env, inner, mode, coordinate, coordinate+1)
	if err != nil {
		return nil, err
	}
	if slab.Format.Mode(0) == mode {
		fiber, err := slab.Fiber(env)
		if err != nil {
			return nil, err
		}
		return seal(fiber.Lend(), nil)
	}
	e, err := slab.ListedFor(env, slab)
	if err != nil {
		return nil, err
	}
	e.RemoveMode(mode)
	format := storage.Usual(e.Dims, int64(e.Len()))
	if slab.Format.IsDense() {
		format = storage.Uniform(storage.Dense, len(e.Dims))
	}
	return seal(e.Pack(env, format, slab.Fill))
}

func cut(env storage.Env, t *storage.Tensor, mode, lo, hi int) (*storage.Tensor, error) {
	if lo < 0 || hi < lo || int64(hi) > t.Dims[mode] {
		return nil, fmt.Errorf("%w: %d:%d is not within mode %d of the shape %s", storage.ErrShape, lo, hi, mode, storage.Shape(t.Dims))
	}
	if t.Format.IsPlain() && t.Format.Mode(0) == mode {
		view, err := t.Lend().Slab(env.Budget, int64(lo), int64(hi))
		if err != nil {
			return nil, err
		}
		view.ReadOnly, view.Reused = t.ReadOnly, true
		return view.Lend(), nil
	}
	dims, shifts := slices.Clone(t.Dims), make([]int64, t.Order())
	dims[mode], shifts[mode] = int64(hi-lo), -int64(lo)
	e, err := window(env, t, dims, shifts)
	if err != nil {
		return nil, err
	}
	if t.Format.IsPlain() {
		return e.Pack(env, t.Format, t.Fill)
	}
	return e.Pack(env, storage.Usual(dims, int64(e.Len())), t.Fill)
}

// window lists those of t's entries that the shifts bring within dims.
func window(env storage.Env, t *storage.Tensor, dims, shifts []int64) (*storage.Entries, error) {
	e, err := t.ListedFor(env, t)
	if err != nil {
		return nil, err
	}
	return e.Moved(env, dims, shifts)
}

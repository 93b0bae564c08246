package formats

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Clone returns a copy that shares nothing with t.
func (t *Tensor) Clone() (*Tensor, error) {
	inner, env, err := t.packed()
	if err != nil {
		return nil, err
	}
	return seal(inner.Clone(env.Budget))
}

// Convert returns a copy in another format. A sparse tensor's explicit zeros stay.
// Where t's last level is dense, a sparse copy leaves out what equals the fill.
func (t *Tensor) Convert(format string) (*Tensor, error) {
	inner, env, err := t.packed()
	if err != nil {
		return nil, err
	}
	parsed, err := formatFor(format, inner.Dims, inner.Stored())
	if err != nil {
		return nil, err
	}
	if parsed == inner.Format && !inner.Auto {
		return seal(inner.Clone(env.Budget))
	}
	return seal(inner.Convert(env, parsed))
}

// AsType returns a copy with another element type. A value that the type cannot hold,
// beyond a float's rounding, is an error. Any value converts to a bool.
func (t *Tensor) AsType(to Type) (*Tensor, error) {
	if !to.valid() {
		return nil, fmt.Errorf("%v is no element type", to)
	}
	inner, env, err := t.packed()
	if err != nil {
		return nil, err
	}
	if inner.Type() == scalar.Type(to) {
		return seal(inner.Clone(env.Budget))
	}
	if inner.Format.Structure().NoFill { // a value may become the fill
		return unpadded(inner, env, func(plain *Tensor) (*Tensor, error) { return plain.AsType(to) })
	}
	// An index never changes once it is lent, so sharing one is as good as copying it.
	converted := inner.Lend().Share()
	if converted.Fill, err = storage.Fit(inner.Fill, scalar.Type(to)); err != nil {
		return nil, fmt.Errorf("the fill: %w", err)
	}
	converted.Values, err = inner.Values.Converted(env.Budget, scalar.Type(to))
	return seal(converted, err)
}

// Transpose returns a tensor over t's memory whose mode n is t's mode modes[n]. With
// no modes it reverses them. Nothing moves, so CSR becomes CSC.
func (t *Tensor) Transpose(modes ...int) (*Tensor, error) {
	inner := opaque.Open(t)
	if inner == nil {
		return nil, errUnset
	}
	ascending := storage.Uniform(storage.Dense, inner.Order()).Modes()
	if len(modes) == 0 {
		slices.Reverse(ascending)
		modes = ascending
	} else if !slices.Equal(slices.Sorted(slices.Values(modes)), ascending) {
		return nil, fmt.Errorf("%w: %v does not name each of the %d modes once", storage.ErrShape, modes, inner.Order())
	}
	return opaque.Seal[Tensor](inner.Lend().Permuted(modes)), nil
}

// WithFill returns a tensor over t's memory that has fill wherever it stores no entry,
// such as +Inf for the missing edges of a graph. If t's format is nofill, it returns a copy.
func WithFill[T Element](t *Tensor, fill T) (filled *Tensor, err error) {
	inner := opaque.Open(t)
	if inner == nil {
		return nil, errUnset
	}
	if inner.Format.Structure().NoFill {
		return unpadded(inner, newEnv(), func(plain *Tensor) (*Tensor, error) { return WithFill(plain, fill) })
	}
	view := inner.Lend().Share()
	view.Fill, err = storage.Fit(scalar.Of(fill), inner.Type())
	return seal(view, err)
}

// unpadded applies a change to a plain copy of a tensor whose padding is told by its fill, and stores that as the tensor was.
func unpadded(t *storage.Tensor, env storage.Env, change func(*Tensor) (*Tensor, error)) (*Tensor, error) {
	plain, err := seal(t.Expanded(env))
	if err == nil {
		plain, err = change(plain)
	}
	if err != nil {
		return nil, err
	}
	return seal(opaque.Open(plain).Convert(env, t.AskedFormat()))
}

package storage

import (
	"errors"
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// This file helps a reader to make a tensor of the arrays that a binary file holds.

// AsIndices returns a's integers in type t, which is int32 or int64, or a itself
// if they have it. A number that t cannot hold is an error.
func (a Array) AsIndices(budget *memory.Budget, t scalar.Type) (Array, error) {
	switch {
	case a.Type == t:
		return a, nil
	case !a.Type.IsInteger() && a.Len() > 0:
		return a, fmt.Errorf("expected integers for indices, found %v", a.Type)
	case a.Type != scalar.Int32 && a.Type != scalar.Int64:
		return a.Converted(budget, t)
	}
	result, err := NewArray(budget, t, int64(a.Len()))
	if err == nil && !result.CopyIndices(a) {
		err = fmt.Errorf("an index is beyond the extent, and does not fit %v", t)
	}
	return result, err
}

// CopyIndices copies coordinates of either width into a, and reports whether all fitted.
func (a Array) CopyIndices(from Array) bool {
	switch a.Type {
	case from.Type:
		copy(a.Bytes, from.Bytes)
		return true
	case scalar.Int32:
		return copyIndices(View[int32](a), View[int64](from))
	}
	return copyIndices(View[int64](a), View[int32](from))
}

func copyIndices[To, From Coordinate](to []To, from []From) bool {
	var lost From
	to = to[:len(from)]
	for n, index := range from {
		to[n] = To(index)
		lost |= From(To(index)) ^ index
	}
	return lost == 0
}

// Checked validates arrays that come from outside. It returns t after NarrowPositions, or a
// sorted copy with repeats summed if that is all that t lacks.
func (t *Tensor) Checked(env Env) (*Tensor, error) {
	err := t.Validate()
	if errors.Is(err, errUnsorted) {
		sorted := new(Tensor)
		return sorted, t.ConvertInto(env, sorted, Conversion{Format: t.Format})
	}
	if err == nil {
		t.NarrowPositions(env.Budget)
	}
	return t, err
}

// Check tells whether entries that come from outside are safe to sort and pack.
func (e *Entries) Check() error {
	for mode, crd := range e.Coords {
		if crd.Len() != e.Len() {
			return fmt.Errorf("mode %d has %d coordinates for %d values", mode, crd.Len(), e.Len())
		}
		if least, greatest := crd.Bounds(); least < 0 {
			return fmt.Errorf("mode %d has the negative coordinate %d", mode, least)
		} else if greatest >= e.Dims[mode] {
			return fmt.Errorf("mode %d has the coordinate %d, outside the extent %d", mode, greatest, e.Dims[mode])
		}
	}
	return nil
}

// Bounds returns the least and the greatest of an array of coordinates, or 0 and -1 if it is empty.
func (a Array) Bounds() (least, greatest int64) {
	switch {
	case a.Len() == 0:
		return 0, -1
	case a.Type == scalar.Int32:
		return bounds(View[int32](a))
	}
	return bounds(View[int64](a))
}

func bounds[C Coordinate](coords []C) (int64, int64) {
	least, greatest := coords[0], coords[0]
	for _, c := range coords {
		least, greatest = min(least, c), max(greatest, c)
	}
	return int64(least), int64(greatest)
}

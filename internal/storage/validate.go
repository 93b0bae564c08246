package storage

import (
	"errors"
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// ErrShape is wrapped by every error about extents or coordinates that do not agree.
var ErrShape = errors.New("shape mismatch")

// errUnsorted is wrapped by Validate's error when the only fault that it found is
// a fiber out of order or with a repeat. Converting such a tensor to its own format
// mends it; a transpose would keep the repeats.
var errUnsorted = errors.New("coordinates must ascend within a fiber, without repeats")

// CheckDims checks a shape that comes from outside.
func CheckDims(dims []int64) error {
	if len(dims) > MaxOrder {
		return fmt.Errorf("a tensor has at most %d modes, not %d", MaxOrder, len(dims))
	}
	for _, extent := range dims {
		if extent < 0 || extent > MaxExtent {
			return fmt.Errorf("the extent %d is not between 0 and 2^62", extent)
		}
	}
	return nil
}

// Validate checks arrays that come from outside, before a kernel trusts them. The format is plain.
func (t *Tensor) Validate() error { return t.validate(t.validateValues) }

// ValidateIndex is Validate for a tensor that has no values yet.
func (t *Tensor) ValidateIndex() error { return t.validate(func() error { return nil }) }

func (t *Tensor) validate(values func() error) error {
	if err := CheckDims(t.Dims); err != nil {
		return err
	}
	if t.Format.Order() != t.Order() || len(t.Levels) != t.Order() {
		return fmt.Errorf("format %s and %d levels do not suit %d modes", t.Format, len(t.Levels), t.Order())
	}
	for level := range t.Levels {
		if err := t.validateBounds(level); err != nil {
			return fmt.Errorf("level %d: %w", level, err)
		}
	}
	if err := values(); err != nil {
		return err
	}
	for level := range t.Levels {
		if err := t.layout(level).validateOrder(t, level); err != nil {
			return fmt.Errorf("level %d: %w", level, err)
		}
	}
	return nil
}

func (t *Tensor) validateValues() error {
	if want := t.Positions(t.Order() - 1); t.Stored() != want {
		return fmt.Errorf("there are %d values for %d positions", t.Stored(), want)
	}
	for n := 0; t.Type() == scalar.Bool && n < len(t.Values.Bytes); n++ {
		if t.Values.Bytes[n] > 1 {
			return fmt.Errorf("value %d is the byte %d, which is not a bool", n, t.Values.Bytes[n])
		}
	}
	return nil
}

// validateBounds checks the lengths of a level's arrays, and that their numbers lead nowhere outside.
func (t *Tensor) validateBounds(level int) error {
	kind, pos, crd := t.Format.Kind(level), t.Levels[level].Pos, t.Levels[level].Crd
	parents, nodes := t.Positions(level-1), int64(crd.Len())
	switch {
	case !kind.HasCrd() && nodes > 0, !kind.HasPos() && pos.Len() > 0:
		return fmt.Errorf("it has an array that a level of kind %c does not keep", kind)
	case !kind.HasCrd():
		return nil
	case crd.Type != scalar.Int32 && crd.Type != scalar.Int64:
		return fmt.Errorf("coordinates are int32 or int64, not %v", crd.Type)
	case nodes != kind.Nodes(parents, nodes, t.Extent(level)):
		return fmt.Errorf("%d coordinates for %d parents", nodes, parents)
	case kind.HasPos() && int64(pos.Len())-1 != parents:
		return fmt.Errorf("%d positions for %d fibers, which need one more", pos.Len(), parents)
	case kind.HasPos() && (pos.Int(0) != 0 || pos.Int(int(parents)) != nodes):
		return fmt.Errorf("positions run from %d to %d, not from 0 to the %d coordinates", pos.Int(0), pos.Int(int(parents)), nodes)
	}
	for n := 1; n < pos.Len(); n++ {
		if pos.Int(n) < pos.Int(n-1) {
			return fmt.Errorf("position %d falls from %d to %d", n, pos.Int(n-1), pos.Int(n))
		}
	}
	if least, greatest := crd.Bounds(); nodes > 0 && (least < 0 || greatest >= t.Extent(level)) {
		if least >= 0 {
			least = greatest
		}
		return fmt.Errorf("coordinate %d is outside the extent %d", least, t.Extent(level))
	}
	return nil
}

package binsparse

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// LayOut passes each of a whole tensor's arrays to add, for a container to write, and returns
// their descriptor. A complex array comes as its parts.
func LayOut(budget *memory.Budget, t *storage.Tensor, add func(name string, elements storage.Array)) (descriptor string, err error) {
	stored := int64(1)
	for level, l := range t.Levels {
		if hasPointers(t.Format, level) {
			pos, err := l.Pos.AsIndices(budget, scalar.Int64)
			if err != nil {
				return "", err
			}
			add(pointersName(level), pos)
		}
		if t.Format.Kind(level).HasCrd() {
			crd, err := l.Crd.AsIndices(budget, storage.CoordinateType(t.Dims[t.Format.Mode(level)]))
			if err != nil {
				return "", err
			}
			add(indicesName(level), crd)
		}
		stored = t.Positions(level)
	}
	add("values", storage.Array{Type: t.Type().Real(), Bytes: t.Values.Bytes})
	if hasFill(t.Fill) {
		fill, err := storage.NewArray(budget, t.Type(), 1)
		if err != nil {
			return "", err
		}
		fill.Set(0, t.Fill)
		add("fill_value", storage.Array{Type: t.Type().Real(), Bytes: fill.Bytes})
	}
	return string(describe(t.Dims, t.Format, t.Type(), t.Fill, stored)), nil
}

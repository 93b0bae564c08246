package formats

import (
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Level holds the raw arrays of one level. A dense level has none, a singleton level
// has coordinates, and a compressed level has both positions and coordinates.
type Level struct {
	// Pos bounds the fibers: the children of the parent's position p are at [Pos[p], Pos[p+1]).
	Pos []int64
	// The coordinate at each position is in one of these. The narrow ones are faster.
	Crd32 []int32
	Crd64 []int64
}

// FromLevels returns a tensor that shares the caller's arrays, one Level for each of
// the format's, once it has checked them all. It keeps a copy of the positions in 32 bits, if they fit.
// Coordinates must ascend within each fiber. Positions and coordinates must not change afterwards; values may.
func FromLevels[T Element](format string, shape []int, levels []Level, values []T) (*Tensor, error) {
	dims, err := dimsOf(shape)
	if err != nil {
		return nil, err
	}
	t := &storage.Tensor{Dims: dims, Values: storage.ArrayOf(values), Fill: scalar.Of(*new(T))}
	if t.Format, err = storage.ParseFormat(format, len(shape)); err != nil {
		return nil, err
	}
	if !t.Format.IsPlain() {
		return nil, fmt.Errorf("format %q has more than levels; build the tensor in those alone, and Convert it", format)
	}
	t.ReadOnly = !t.Format.IsDense()
	for n, level := range levels {
		if len(level.Crd32) > 0 && len(level.Crd64) > 0 {
			return nil, fmt.Errorf("level %d has both Crd32 and Crd64", n)
		}
		t.Levels = append(t.Levels, level.stored())
	}
	if err = t.Validate(); err == nil {
		t.NarrowPositionsBeside(memory.NewBudget(0))
	}
	return seal(t, err)
}

func (l Level) stored() storage.Level {
	level := storage.Level{Crd: storage.ArrayOf(l.Crd32)}
	if l.Crd64 != nil && len(l.Crd32) == 0 {
		level.Crd = storage.ArrayOf(l.Crd64)
	}
	if len(l.Pos) > 0 {
		level.Pos = storage.ArrayOf(l.Pos)
	}
	return level
}

// Levels returns the tensor's own arrays, in storage order. They must not be changed,
// and the library never changes them either. [Values] returns the values beneath them.
// In a format with parts they hold what those leave, such as the numbers of blocks. Narrow coordinates are copied into Crd32.
// Positions that were made in 32 bits are widened by the first call, and kept.
func (t *Tensor) Levels() []Level {
	inner := t.orUnset().Lend()
	levels := make([]Level, len(inner.Levels))
	for n, level := range inner.Levels {
		switch levels[n].Pos = inner.WidePositions(n); level.Crd.Type {
		case scalar.Int8, scalar.Int16:
			for p := range level.Crd.Len() {
				levels[n].Crd32 = append(levels[n].Crd32, int32(level.Crd.Int(p)))
			}
		case scalar.Int32:
			levels[n].Crd32 = storage.View[int32](level.Crd)
		default:
			levels[n].Crd64 = storage.View[int64](level.Crd)
		}
	}
	return levels
}

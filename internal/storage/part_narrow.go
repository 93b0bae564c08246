package storage

import (
	"errors"
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// The last level that has coordinates may keep them in 8 or 16 bits, with a sign.

func narrowPart() part {
	return part{name: "narrow", compact: narrowCoordinates,
		parse: func(s *Structure, numbers []int, _ int) error {
			if len(numbers) != 1 || numbers[0] != 8 && numbers[0] != 16 {
				return errors.New("expected narrow(8) or narrow(16)")
			}
			s.Narrow = numbers[0]
			return nil
		},
		numbers: func(s Structure, _ int) ([]int, bool) { return []int{s.Narrow}, s.Narrow != 0 },
	}
}

// CoordinateType returns the type of the coordinates in a level of a tensor of some shape.
func (f Format) CoordinateType(level int, dims []int64) scalar.Type {
	if bits := f.Structure().Narrow; bits != 0 && level == f.lastWithCoordinates() {
		return scalar.Sized(scalar.Signed, bits/8)
	}
	return CoordinateType(f.Extent(level, dims))
}

func (f Format) lastWithCoordinates() int {
	level := f.Order() - 1
	for !f.Kind(level).HasCrd() {
		level--
	}
	return level
}

func narrowCoordinates(env Env, t *Tensor) error {
	level := t.Format.lastWithCoordinates()
	wide, bits := t.Levels[level].Crd, t.Format.Structure().Narrow
	least, greatest := wide.Bounds()
	if limit := int64(1) << (bits - 1); greatest >= limit || least < -limit {
		if greatest < limit {
			greatest = least
		}
		return fmt.Errorf("mode %d needs the coordinate %d, which %d bits do not hold; make it relative, or wider", t.Format.Mode(level), greatest, bits)
	}
	narrow, err := NewArray(env.Budget, t.Format.CoordinateType(level, t.Dims), int64(wide.Len()))
	for n := 0; err == nil && n < wide.Len(); n++ {
		narrow.Set(n, scalar.Of(wide.Int(n)))
	}
	memory.Free(env.Budget, wide.Bytes)
	t.Levels[level].Crd = narrow
	return err
}

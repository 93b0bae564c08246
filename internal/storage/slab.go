package storage

import (
	"slices"

	"github.com/taco-go/taco/internal/run/memory"
)

// This file cuts tensors into slabs along their first level, and joins them.

// Slab returns the part of t whose first level's coordinates lie in [lo, hi). They count
// from lo in it. It shares t's arrays, except those whose numbers change.
func (t *Tensor) Slab(budget *memory.Budget, lo, hi int64) (slab *Tensor, err error) {
	slab = &Tensor{Dims: slices.Clone(t.Dims), Format: t.Format, Levels: make([]Level, t.Order()), Fill: t.Fill, ReadOnly: true}
	slab.Dims[t.Format.Mode(0)] = hi - lo
	begin, end := t.NodesBefore(0, lo), t.NodesBefore(0, hi)
	if t.Format.Kind(0).HasPos() {
		slab.Levels[0].Pos = []int64{0, end - begin}
	}
	if crd := &slab.Levels[0].Crd; t.Format.Kind(0).HasCrd() {
		if *crd, err = NewArray(budget, CoordinateType(hi-lo), end-begin); err != nil {
			return nil, err
		}
		crd.CopyShifted(t.Levels[0].Crd.Slice(int(begin), int(end)), -lo)
	}
	for level := 1; level < t.Order(); level++ {
		from, to, kind := t.Levels[level], &slab.Levels[level], t.Format.Kind(level)
		if kind.HasPos() {
			if to.Pos, err = memory.Make[int64](budget, end-begin+1); err != nil {
				return nil, err
			}
			ArrayOf(to.Pos).CopyShifted(ArrayOf(from.Pos[begin:end+1]), -from.Pos[begin])
		}
		if begin, end = t.Children(level, begin, end); kind.HasCrd() {
			to.Crd = from.Crd.Slice(int(begin), int(end))
		}
	}
	slab.Values = t.Values.Slice(int(begin), int(end))
	return slab, nil
}

// Concatenate joins slabs that follow one another along their first level.
func Concatenate(budget *memory.Budget, slabs []*Tensor) (*Tensor, error) {
	first := slabs[0]
	if len(slabs) == 1 {
		return first, nil
	}
	mode, dims, counts := first.Format.Mode(0), slices.Clone(first.Dims), make([]int64, first.Order())
	dims[mode] = 0
	for _, slab := range slabs {
		dims[mode] += slab.Dims[mode]
		for level := range counts {
			counts[level] += slab.Positions(level)
		}
	}
	t, err := Allocate(budget, dims, first.Format, first.Fill, counts)
	if err != nil {
		return nil, err
	}
	before, origin := make([]int64, len(dims)), int64(0)
	for _, slab := range slabs {
		t.insert(slab, origin, before)
		for level := range before {
			before[level] += slab.Positions(level)
		}
		origin += slab.Dims[mode]
	}
	t.Trim(counts)
	return t, nil
}

// insert copies a slab that starts at a coordinate, after so many nodes in each level.
func (t *Tensor) insert(slab *Tensor, origin int64, before []int64) {
	for level, from := range slab.Levels {
		to, kind := t.Levels[level], t.Format.Kind(level)
		if level > 0 && kind.HasPos() {
			ArrayOf(to.Pos[before[level-1]:]).CopyShifted(ArrayOf(from.Pos), before[level])
		}
		if kind.HasCrd() {
			to.Crd.Slice(int(before[level]), to.Crd.Len()).CopyShifted(from.Crd, origin)
		}
		origin = 0
	}
	copy(t.Values.Slice(int(before[len(before)-1]), t.Values.Len()).Bytes, slab.Values.Bytes)
}

package storage

import (
	"slices"

	"github.com/taco-go/taco/internal/run/memory"
)

// This file cuts tensors into slabs along their first level, and joins them.

// Slab returns the part of t whose first level's coordinates lie in [lo, hi). They count
// from lo in it. It shares t's arrays, except those whose numbers change.
func (t *Tensor) Slab(budget *memory.Budget, lo, hi int64) (slab *Tensor, err error) {
	slab = &Tensor{Dims: slices.Clone(t.Dims), Format: t.Format, Levels: make([]Level, t.Order()), Fill: t.Fill, ReadOnly: true, lineage: t.lineage}
	slab.Dims[t.Format.Mode(0)] = hi - lo
	begin, end := t.NodesBefore(0, lo), t.NodesBefore(0, hi)
	if t.Format.Kind(0).HasPos() {
		slab.Levels[0].Pos = OneFiber(end - begin)
	}
	if crd := &slab.Levels[0].Crd; t.Format.Kind(0).HasCrd() {
		if *crd, err = NewArray(budget, CoordinateType(hi-lo), end-begin); err != nil {
			return nil, err
		}
		crd.CopyShifted(t.Levels[0].Crd.Slice(int(begin), int(end)), -lo)
	}
	for level := 1; level < t.Order(); level++ {
		from, to, kind := t.Levels[level], &slab.Levels[level], t.Format.Kind(level)
		first, last := t.Children(level, begin, end)
		if kind.HasPos() {
			if to.Pos, err = NewArray(budget, PositionType(last-first), end-begin+1); err != nil {
				return nil, err
			}
			to.Pos.CopyShifted(from.Pos.clipped(begin, end+1), -first)
		}
		if begin, end = first, last; kind.HasCrd() {
			to.Crd = from.Crd.clipped(begin, end)
		}
	}
	slab.Values = t.Values.clipped(begin, end)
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

// insert copies a slab that starts at a coordinate, after so many nodes in each level. It writes nothing of theirs.
func (t *Tensor) insert(slab *Tensor, origin int64, before []int64) {
	for level, from := range slab.Levels {
		to, kind := t.Levels[level], t.Format.Kind(level)
		if level > 0 && kind.HasPos() {
			to.Pos.Slice(int(before[level-1]+1), to.Pos.Len()).CopyShifted(from.Pos.Slice(1, from.Pos.Len()), before[level])
		}
		if kind.HasCrd() {
			to.Crd.Slice(int(before[level]), to.Crd.Len()).CopyShifted(from.Crd, origin)
		}
		origin = 0
	}
	copy(t.Values.Slice(int(before[len(before)-1]), t.Values.Len()).Bytes, slab.Values.Bytes)
}

// Fiber returns what lies under the one coordinate of a slab's first level, as a tensor
// without that mode. It shares the slab's arrays, unless the coordinate is not stored.
func (t *Tensor) Fiber(env Env) (*Tensor, error) {
	first, kinds, modes := t.Format.Mode(0), []byte(t.Format.Letters()[1:]), t.Format.Modes()[1:]
	for level, mode := range modes {
		if mode > first {
			modes[level]--
		}
	}
	fiber := &Tensor{Dims: slices.Delete(slices.Clone(t.Dims), first, first+1), Levels: slices.Clone(t.Levels[1:]), Values: t.Values, Fill: t.Fill, ReadOnly: t.ReadOnly, lineage: t.lineage}
	if t.Format.Kind(0).Repeats() { // the next level takes over its positions
		kinds[0], fiber.Levels[0].Pos = byte(Compressed), t.Levels[0].Pos
		if t.Format.Kind(1).Repeats() {
			kinds[0] = byte(CompressedRepeated)
		}
	}
	if fiber.Format = NewFormat(string(kinds), modes...); fiber.Format.IsDense() { // which a result is written over
		fiber.Expose()
	}
	if t.Positions(0) > 0 {
		return fiber, nil
	}
	return Empty(env, fiber.Dims, fiber.Format, t.Fill)
}

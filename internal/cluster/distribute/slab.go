package distribute

import (
	"slices"

	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file cuts tensors and joins them, within one process.

// cut returns the slab of t in a span of any mode.
func cut(env storage.Env, t *storage.Tensor, mode int, s span) (*storage.Tensor, error) {
	switch {
	case s == span{0, t.Dims[mode]}:
		return t, nil
	case mode == t.Format.Mode(0):
		return cutFirst(env.Budget, t, s)
	}
	var count int64
	for coords := range t.All() {
		if s.begin <= coords[mode] && coords[mode] < s.end {
			count++
		}
	}
	dims := slices.Clone(t.Dims)
	dims[mode] = s.length()
	entries, err := storage.NewEntries(env.Budget, dims, t.Type(), count)
	if err != nil {
		return nil, err
	}
	n := 0
	for coords, entry := range t.All() {
		if s.begin <= coords[mode] && coords[mode] < s.end {
			for m, crd := range entries.Coords {
				crd.SetInt(n, coords[m])
			}
			entries.Coords[mode].SetInt(n, coords[mode]-s.begin)
			entries.Values.Set(n, t.Values.At(entry))
			n++
		}
	}
	return entries.Pack(env, t.Format, t.Fill)
}

// cutFirst returns the slab in a span of the first level. It shares t's arrays,
// except those whose numbers change.
func cutFirst(budget *memory.Budget, t *storage.Tensor, s span) (slab *storage.Tensor, err error) {
	slab = &storage.Tensor{Dims: slices.Clone(t.Dims), Format: t.Format, Levels: make([]storage.Level, t.Order()), Fill: t.Fill, ReadOnly: true}
	slab.Dims[t.Format.Mode(0)] = s.length()
	begin, end := t.Seek(0, 0, t.Positions(0), s.begin), t.Seek(0, 0, t.Positions(0), s.end)
	if first := &slab.Levels[0]; !t.Format.Kind(0).Locates() {
		first.Pos = []int64{0, end - begin}
		if first.Crd, err = storage.NewArray(budget, storage.CoordinateType(s.length()), end-begin); err != nil {
			return nil, err
		}
		copyShifted(first.Crd, t.Levels[0].Crd.Slice(int(begin), int(end)), -s.begin)
	}
	for level := 1; level < t.Order(); level++ {
		from, to := t.Levels[level], &slab.Levels[level]
		if t.Format.Kind(level).HasPos() {
			if to.Pos, err = memory.Make[int64](budget, end-begin+1); err != nil {
				return nil, err
			}
			copyShifted(storage.ArrayOf(to.Pos), storage.ArrayOf(from.Pos[begin:end+1]), -from.Pos[begin])
		}
		if begin, end = t.Children(level, begin, end); !t.Format.Kind(level).Locates() {
			to.Crd = from.Crd.Slice(int(begin), int(end))
		}
	}
	slab.Values = t.Values.Slice(int(begin), int(end))
	return slab, nil
}

// copyShifted copies integers of either width to the start of to, and adds shift to them.
func copyShifted(to, from storage.Array, shift int64) {
	if shift == 0 && to.Type == from.Type {
		copy(to.Bytes, from.Bytes)
		return
	}
	for n := range from.Len() {
		to.SetInt(n, from.Int(n)+shift)
	}
}

// concatenate joins slabs that follow one another along their first level.
func concatenate(budget *memory.Budget, slabs []*storage.Tensor) (*storage.Tensor, error) {
	if len(slabs) == 1 {
		return slabs[0], nil
	}
	first, mode := slabs[0], slabs[0].Format.Mode(0)
	dims, positions := slices.Clone(first.Dims), positionsOf(first)
	for _, slab := range slabs[1:] {
		dims[mode] += slab.Dims[mode]
		for level := range positions {
			positions[level] += slab.Positions(level)
		}
	}
	t, err := allocate(budget, dims, first.Format, first.Fill, positions)
	if err != nil {
		return nil, err
	}
	done, origin := make([]int64, len(dims)), int64(0)
	for _, slab := range slabs {
		copy(t.Values.Bytes[int(done[len(dims)-1])*t.Type().Size():], slab.Values.Bytes)
		for level := len(dims) - 1; level >= 0; level-- {
			from, to, shift := slab.Levels[level], t.Levels[level], origin
			if level > 0 {
				if shift = 0; to.Pos != nil {
					copyShifted(storage.ArrayOf(to.Pos[done[level-1]:]), storage.ArrayOf(from.Pos), done[level])
				}
			}
			if !t.Format.Kind(level).Locates() {
				copyShifted(to.Crd.Slice(int(done[level]), to.Crd.Len()), from.Crd, shift)
			}
			done[level] += slab.Positions(level)
		}
		origin += slab.Dims[mode]
	}
	if pos := t.Levels[0].Pos; pos != nil {
		pos[1] = positions[0]
	}
	return t, nil
}

package storage

import (
	"iter"
	"slices"
)

// All yields the coordinates, by mode, and the position of each stored entry, in
// storage order. It reuses the slice of coordinates.
func (t *Tensor) All() iter.Seq2[[]int64, int] {
	if !t.Format.IsPlain() {
		return t.allStructured
	}
	return t.Range(0, t.Values.Len())
}

// Range is like All for the entries at positions [begin, end), in a format that is not mapped.
func (t *Tensor) Range(begin, end int) iter.Seq2[[]int64, int] {
	return func(yield func([]int64, int) bool) {
		const longest = 256 // short, since the caller may stop at any entry
		order, length := t.Order(), max(min(longest, end-begin), 0)
		room := make([]int64, order+(order+1)*length)
		coords, positions, found := room[:order:order], room[order:][:length], room[order+length:]
		for first := begin; first < end; first += length {
			count := min(length, end-first)
			countFrom(first, positions[:count])
			for level := order - 1; level >= 0; level-- {
				t.layout(level).climb(t, level, positions[:count], found[t.Format.Mode(level)*length:][:count])
			}
			for n := range count {
				for mode := range coords {
					coords[mode] = found[mode*length+n]
				}
				if !yield(coords, first+n) {
					return
				}
			}
		}
	}
}

// countFrom numbers positions consecutively.
func countFrom(first int, positions []int64) {
	for n := range positions {
		positions[n] = int64(first + n)
	}
}

// Locate fills coords, which are by mode, with the coordinates of the entries from
// position first on. It does not look at the values.
func (t *Tensor) Locate(coords []Array, first int) {
	if len(coords) == 0 {
		return
	}
	count := coords[0].Len()
	room := make([]int64, 2*min(blockLength, count))
	for begin := 0; begin < count; begin += blockLength {
		length := min(blockLength, count-begin)
		positions, found := room[:length], room[length:][:length]
		countFrom(first+begin, positions)
		for level := t.Order() - 1; level >= 0; level-- {
			t.layout(level).climb(t, level, positions, found)
			coords[t.Format.Mode(level)].Slice(begin, begin+length).CopyIndices(ArrayOf(found))
		}
	}
}

// Slice is like All for the entries that have one coordinate in a mode, which is that of the first
// level unless the format is mapped. Such a tensor keeps an index for that, if there is room.
func (t *Tensor) Slice(env Env, mode int, coordinate int64) iter.Seq2[[]int64, int] {
	within := func(t *Tensor) iter.Seq2[[]int64, int] {
		return t.Range(int(t.EntriesBefore(coordinate)), int(t.EntriesBefore(coordinate+1)))
	}
	if !t.Format.IsMapped() {
		return within(t)
	}
	return func(yield func([]int64, int) bool) {
		modes := slices.DeleteFunc(Uniform(Dense, t.Order()).Modes(), func(other int) bool { return other == mode })
		index, err := t.Reindexed(env, Uniform(Compressed, t.Order(), append([]int{mode}, modes...)...))
		if err != nil {
			t.All()(func(coords []int64, position int) bool { return coords[mode] != coordinate || yield(coords, position) })
			return
		}
		within(index)(func(coords []int64, entry int) bool { return yield(coords, int(index.Values.Int(entry))) })
	}
}

package storage

import "iter"

// All yields the coordinates, by mode, and the position of each stored entry, in
// storage order. It reuses the slice of coordinates.
func (t *Tensor) All() iter.Seq2[[]int64, int] { return t.Range(0, t.Values.Len()) }

// Range is like All for the entries at positions [begin, end).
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

package storage

import (
	"iter"
	"sort"
)

// All yields the coordinates, by mode, and the position of each stored entry, in
// storage order. It reuses the slice of coordinates.
func (t *Tensor) All() iter.Seq2[[]int64, int] { return t.Range(0, t.Values.Len()) }

// Range is like All for the entries at positions [begin, end).
func (t *Tensor) Range(begin, end int) iter.Seq2[[]int64, int] {
	return func(yield func([]int64, int) bool) {
		if begin >= end {
			return
		}
		coords, path := make([]int64, t.Order()), t.pathTo(int64(begin))
		for entry := begin; entry < end; entry++ {
			t.advance(path, coords, int64(entry), entry == begin)
			if !yield(coords, entry) {
				return
			}
		}
	}
}

// pathTo returns the position, at each level, of the node above an entry.
func (t *Tensor) pathTo(entry int64) []int64 {
	path := make([]int64, t.Order())
	for level, position := t.Order()-1, entry; level >= 0; level-- {
		path[level] = position
		position = int64(sort.Search(int(t.Positions(level-1)), func(parent int) bool {
			_, end := t.Children(level, int64(parent), int64(parent)+1)
			return end > position
		}))
	}
	return path
}

// advance moves path forward to an entry, and updates the coordinates that change.
func (t *Tensor) advance(path, coords []int64, position int64, fresh bool) {
	for level := t.Order() - 1; level >= 0 && (fresh || path[level] != position); level-- {
		path[level] = position
		parent := int64(0)
		if level > 0 {
			parent = path[level-1]
		}
		first, end := t.Children(level, parent, parent+1)
		for end <= position {
			parent++
			first, end = t.Children(level, parent, parent+1)
		}
		if t.Format.Kind(level).Locates() {
			coords[t.Format.Mode(level)] = position - first
		} else {
			coords[t.Format.Mode(level)] = t.Levels[level].Crd.Int(int(position))
		}
		position = parent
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
		for n := range positions {
			positions[n] = int64(first + begin + n)
		}
		for level := t.Order() - 1; level >= 0; level-- {
			t.climb(level, positions, found)
			coords[t.Format.Mode(level)].Slice(begin, begin+length).CopyIndices(ArrayOf(found))
		}
	}
}

// climb finds the coordinates at some of a level's positions, which are in order,
// and replaces the positions by their parents'.
func (t *Tensor) climb(level int, positions, coords []int64) {
	l := &t.Levels[level]
	switch {
	case level == 0 && t.Format.Kind(0).Locates():
		copy(coords, positions)
	case t.Format.Kind(level).Locates():
		extent := t.Extent(level)
		for n, position := range positions {
			positions[n], coords[n] = position/extent, position%extent
		}
	default:
		for n, position := range positions {
			coords[n] = l.Crd.Int(int(position))
		}
	}
	if pos := l.Pos; len(pos) > 0 && level > 0 {
		parent := sort.Search(len(pos)-1, func(n int) bool { return pos[n+1] > positions[0] })
		for n, position := range positions {
			for pos[parent+1] <= position {
				parent++
			}
			positions[n] = int64(parent)
		}
	}
}

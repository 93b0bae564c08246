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

package storage

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// This file holds what it takes for kernels to append to a tensor, several at once.
// Each slice of counts has an element for each level, and only those of levels with a Pos
// array are read: any other level's size follows from the level above.

// Reserve sizes t's arrays for so many nodes. Their content is unspecified.
func (t *Tensor) Reserve(budget *memory.Budget, elem scalar.Type, counts []int64) (err error) {
	nodes := int64(1)
	for level := range t.Levels {
		switch l, kind := &t.Levels[level], t.Format.Kind(level); {
		case kind.Locates():
			nodes = memory.Product(nodes, t.Extent(level))
			continue
		case kind.HasPos():
			if l.Pos, err = memory.Resize(budget, l.Pos, memory.Sum(nodes, 1)); err != nil {
				return err
			}
			l.Pos[0], nodes = 0, counts[level]
		}
		if err = t.Levels[level].Crd.Resize(budget, CoordinateType(t.Extent(level)), nodes); err != nil {
			return err
		}
	}
	return t.Values.Resize(budget, elem, nodes)
}

// Growth returns the bytes that so many nodes add to an empty tensor.
func (f Format) Growth(dims []int64, elem scalar.Type, counts []int64) (bytes int64) {
	var nodes int64
	for level := range f.Order() {
		extent := dims[f.Mode(level)]
		switch kind := f.Kind(level); {
		case kind.Locates():
			nodes = memory.Product(nodes, extent)
			continue
		case kind.HasPos():
			bytes, nodes = memory.Sum(bytes, memory.Product(nodes, 8)), counts[level]
		}
		bytes = memory.Sum(bytes, memory.Product(nodes, int64(CoordinateType(extent).Size())))
	}
	return memory.Sum(bytes, memory.Product(nodes, int64(elem.Size())))
}

// Slide moves down what was appended for the first level's coordinates [begin, end):
// so many nodes in each level, from one position to another.
func (t *Tensor) Slide(begin, end int64, from, to, counts []int64) {
	var old, moved, count int64 // the nodes of the level above, and then of this one
	for level := range t.Levels {
		switch l, kind := &t.Levels[level], t.Format.Kind(level); {
		case kind.Locates() && level == 0:
			old, moved, count = begin, begin, end-begin
			continue
		case kind.Locates():
			old, moved, count = old*t.Extent(level), moved*t.Extent(level), count*t.Extent(level)
			continue
		case kind.HasPos():
			if bounds, gap := l.Pos[moved+1:][:count], from[level]-to[level]; old != moved || gap != 0 {
				for n, position := range l.Pos[old+1:][:count] {
					bounds[n] = position - gap
				}
			}
			old, moved, count = from[level], to[level], counts[level]
		}
		t.Levels[level].Crd.move(moved, old, count)
	}
	t.Values.move(moved, old, count)
}

func (a Array) move(to, from, count int64) {
	if to != from {
		copy(a.Slice(int(to), int(to+count)).Bytes, a.Slice(int(from), int(from+count)).Bytes)
	}
}

// Trim shortens t's arrays to so many nodes, and closes the last fiber of each level.
func (t *Tensor) Trim(counts []int64) {
	nodes := int64(1)
	for level := range t.Levels {
		switch l, kind := &t.Levels[level], t.Format.Kind(level); {
		case kind.Locates():
			nodes *= t.Extent(level)
			continue
		case kind.HasPos():
			l.Pos = l.Pos[:nodes+1]
			l.Pos[nodes], nodes = counts[level], counts[level]
		}
		t.Levels[level].Crd = t.Levels[level].Crd.Slice(0, int(nodes))
	}
	t.Values = t.Values.Slice(0, int(nodes))
}

// Compact gives t arrays with no spare room.
func (t *Tensor) Compact() {
	exact := func(a *Array) { // whole words keep it aligned
		a.Bytes = append(make([]byte, 0, (len(a.Bytes)+7)&^7), a.Bytes...)
	}
	for level := range t.Levels {
		t.Levels[level].Pos = slices.Clone(t.Levels[level].Pos)
		exact(&t.Levels[level].Crd)
	}
	exact(&t.Values)
}

package storage

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// This file sizes a tensor by its nodes, so that kernels can append to it, several at once.
// Each slice of counts has an element for each level, and only those of levels with a Pos
// array are read: any other level's size follows from the level above.

// Allocate returns a tensor of fill's type whose arrays, all zeros, hold so many nodes.
func Allocate(budget *memory.Budget, dims []int64, format Format, fill scalar.Value, counts []int64) (*Tensor, error) {
	t := &Tensor{Dims: dims, Format: format, Levels: make([]Level, len(dims)), Fill: fill}
	return t, t.Reserve(budget, scalar.Int32, fill.Type, counts)
}

// Reserve sizes t's arrays for so many nodes. Their content is unspecified. Its positions get
// the type that is asked for, unless they need a wider one.
func (t *Tensor) Reserve(budget *memory.Budget, positions, elem scalar.Type, counts []int64) (err error) {
	nodes := int64(1)
	for level := range t.Levels {
		l, kind, extent := &t.Levels[level], t.Format.Kind(level), t.Extent(level)
		if kind.HasPos() {
			if err = l.Pos.Resize(budget, scalar.Promote(positions, PositionType(counts[level])), memory.Sum(nodes, 1)); err != nil {
				return err
			}
			l.Pos.SetInt(0, 0)
		}
		if nodes = kind.Nodes(nodes, counts[level], extent); kind.HasCrd() {
			if err = l.Crd.Resize(budget, CoordinateType(extent), nodes); err != nil {
				return err
			}
		}
	}
	return t.Values.Resize(budget, elem, nodes)
}

// Bytes returns the size of a tensor with so many nodes.
func (f Format) Bytes(dims []int64, elem scalar.Type, counts []int64) int64 {
	return f.bytesUnder(1, dims, elem, counts)
}

// Growth returns the bytes that so many nodes add to an empty tensor.
func (f Format) Growth(dims []int64, elem scalar.Type, counts []int64) int64 {
	return f.bytesUnder(0, dims, elem, counts)
}

// bytesUnder leaves out, if there is no root, all that an empty tensor has too.
func (f Format) bytesUnder(roots int64, dims []int64, elem scalar.Type, counts []int64) (bytes int64) {
	nodes := roots
	for level := range f.Order() {
		kind, extent := f.Kind(level), dims[f.Mode(level)]
		if kind.HasPos() {
			bytes = memory.Sum(bytes, memory.Product(memory.Sum(nodes, roots), int64(PositionType(counts[level]).Size())))
		}
		if nodes = kind.Nodes(nodes, counts[level], extent); kind.HasCrd() {
			bytes = memory.Sum(bytes, memory.Product(nodes, int64(CoordinateType(extent).Size())))
		}
	}
	return memory.Sum(bytes, memory.Product(nodes, int64(elem.Size())))
}

// MoveDown moves what was appended for the first level's coordinates [begin, end):
// so many nodes in each level, from one position to another.
func (t *Tensor) MoveDown(begin, end int64, from, to, counts []int64) {
	var old, moved, count int64 // the nodes of the level above, and then of this one
	for level := range t.Levels {
		l, kind, extent := &t.Levels[level], t.Format.Kind(level), t.Extent(level)
		if gap := from[level] - to[level]; kind.HasPos() && (old != moved || gap != 0) {
			l.Pos.clipped(moved+1, moved+1+count).CopyShifted(l.Pos.clipped(old+1, old+1+count), -gap)
		}
		if level == 0 && kind.Full() {
			old, moved, count = begin, begin, end-begin
		} else {
			old, moved, count = kind.Nodes(old, from[level], extent), kind.Nodes(moved, to[level], extent), kind.Nodes(count, counts[level], extent)
		}
		if kind.HasCrd() {
			l.Crd.move(moved, old, count)
		}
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
		l, kind := &t.Levels[level], t.Format.Kind(level)
		if kind.HasPos() {
			l.Pos = l.Pos.Slice(0, int(nodes+1))
			l.Pos.SetInt(int(nodes), counts[level])
		}
		if nodes = kind.Nodes(nodes, counts[level], t.Extent(level)); kind.HasCrd() {
			l.Crd = l.Crd.Slice(0, int(nodes))
		}
	}
	t.Values = t.Values.Slice(0, int(nodes))
}

// ShrinkToFit gives t arrays with no spare room.
func (t *Tensor) ShrinkToFit() {
	exact := func(a *Array) { // whole words keep it aligned
		a.Bytes = append(make([]byte, 0, (len(a.Bytes)+7)&^7), a.Bytes...)
	}
	for level := range t.Levels {
		exact(&t.Levels[level].Pos)
		exact(&t.Levels[level].Crd)
	}
	exact(&t.Values)
}

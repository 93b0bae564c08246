package storage

import (
	"slices"
	"sort"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// This file is about the width of positions. A level has them in 32 bits wherever they fit,
// so that one kernel serves all tensors but the very largest.

// PositionType returns the narrowest type that holds the positions of a level with so many nodes.
func PositionType(nodes int64) scalar.Type { return CoordinateType(nodes) }

// OneFiber returns the positions of a first level with so many nodes.
func OneFiber(nodes int64) Array {
	if PositionType(nodes) == scalar.Int32 {
		return ArrayOf([]int32{0, int32(nodes)})
	}
	return ArrayOf([]int64{0, nodes})
}

// HasWidePositions reports whether some level's take 64 bits.
func (t *Tensor) HasWidePositions() bool {
	for n := range t.Levels {
		if t.Levels[n].Pos.Type == scalar.Int64 {
			return true
		}
	}
	return false
}

// NarrowPositions replaces valid positions that are wider than they need be. That only saves time, so
// it leaves any that would take much of the budget.
func (t *Tensor) NarrowPositions(budget *memory.Budget) {
	const share = 8
	for n := range t.Levels {
		l := &t.Levels[n]
		if l.Pos.Type != scalar.Int64 || PositionType(int64(l.Crd.Len())) != scalar.Int32 || int64(len(l.Pos.Bytes))/2 > budget.Left()/share {
			continue
		}
		if narrow, err := l.Pos.AsIndices(budget, scalar.Int32); err == nil {
			l.Pos = narrow
		}
	}
}

// NarrowPositionsBeside is NarrowPositions for arrays that stay in a caller's hands. They are what WidePositions returns.
func (t *Tensor) NarrowPositionsBeside(budget *memory.Budget) {
	given := make([][]int64, t.Order())
	for level := range given {
		given[level] = t.WidePositions(level)
	}
	t.NarrowPositions(budget)
	t.wide.Store(&widePositions{t.structure(), given})
}

// widePositions caches WidePositions for one structure.
type widePositions struct {
	structure *[]int64
	levels    [][]int64
}

// WidePositions returns a level's positions in 64 bits. If that takes a copy, t keeps it until its index is written over.
func (t *Tensor) WidePositions(level int) []int64 {
	if pos := t.Levels[level].Pos; pos.Type != scalar.Int32 {
		return slices.Clip(View[int64](pos))
	}
	known := t.wide.Load()
	if known == nil || known.structure != t.structure() {
		known = &widePositions{t.structure(), make([][]int64, t.Order())}
		for n, l := range t.Levels {
			if l.Pos.Type == scalar.Int32 {
				known.levels[n] = make([]int64, l.Pos.Len())
				ArrayOf(known.levels[n]).CopyIndices(l.Pos)
			}
		}
		t.wide.Store(known)
	}
	return known.levels[level]
}

// fiberOf returns the parent of a position, given the bounds of the fibers.
func (a Array) fiberOf(position int64) int {
	return sort.Search(a.Len()-1, func(fiber int) bool { return a.Int(fiber+1) > position })
}

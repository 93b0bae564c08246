package storage

import (
	"slices"
	"sync/atomic"

	"github.com/taco-go/taco/internal/run/memory"
)

// This file appends slabs to a tensor as Go appends to a slice. The longer tensor is written beyond
// the end of the shorter one's arrays, where no reader of that looks.

// growth is what a tensor needs to grow again.
type growth struct {
	room    *Tensor     // whose arrays begin with the tensor's, and go on
	claimed atomic.Bool // a longer tensor has taken what follows
}

// Appended returns t followed by a slab along its first level. The two must agree in all else, and be plain.
func (t *Tensor) Appended(budget *memory.Budget, slab *Tensor) (*Tensor, error) {
	mode, dims := t.Format.Mode(0), slices.Clone(t.Dims)
	dims[mode] += slab.Dims[mode]
	before, counts := make([]int64, len(dims)), make([]int64, len(dims))
	for level := range counts {
		before[level] = t.Positions(level)
		counts[level] = before[level] + slab.Positions(level)
	}
	next, line := new(growth), new(lineage)
	if t.growth != nil && t.growth.claimed.CompareAndSwap(false, true) {
		next.room, line = t.growth.room, t.lineage
	}
	hasRoom := next.room != nil && next.room.holds(dims, counts)
	if !hasRoom {
		var err error
		if next.room, err = t.withRoom(budget, dims, counts); err != nil {
			return nil, err
		}
	}
	next.room.insert(slab, t.Dims[mode], before)
	grown := next.room.prefix(dims, counts)
	grown.Fill, grown.growth, grown.lineage = t.Fill, next, line
	grown.inheritSizes(t, slab, hasRoom)
	return grown.Lend(), nil
}

// holds reports whether a room suits a tensor of that shape, with so many nodes in each level.
func (t *Tensor) holds(dims, counts []int64) bool {
	for level, count := range counts {
		if count > t.Positions(level) || t.Format.Kind(level).HasCrd() && t.Levels[level].Crd.Type != t.Format.CoordinateType(level, dims) {
			return false
		}
	}
	return true
}

// withRoom returns a copy of t with room for half as much again as counts, if the budget has that.
func (t *Tensor) withRoom(budget *memory.Budget, dims, counts []int64) (*Tensor, error) {
	roomy, more := slices.Clone(dims), slices.Clone(counts)
	if first := &roomy[t.Format.Mode(0)]; t.Format.Kind(0).Full() {
		*first += *first/2 + 1
	}
	for level := range more {
		more[level] = memory.Sum(more[level], more[level]/2+1)
	}
	if t.Format.Bytes(roomy, t.Type(), more) > budget.Left() {
		roomy, more = dims, counts
	}
	room, err := Allocate(budget, roomy, t.Format, t.Fill, more)
	if err != nil {
		return nil, storing(dims, t.Format, err)
	}
	room.insert(t, 0, make([]int64, len(dims)))
	return room, nil
}

// prefix returns a tensor over the start of a room's arrays, which cannot reach the rest.
func (t *Tensor) prefix(dims, counts []int64) *Tensor {
	p := &Tensor{Dims: dims, Format: t.Format, Levels: make([]Level, len(dims)), Values: t.Values.clipped(0, counts[len(counts)-1])}
	for level, count := range counts {
		from, to, kind := t.Levels[level], &p.Levels[level], t.Format.Kind(level)
		if kind.HasPos() && level == 0 {
			to.Pos = OneFiber(count)
		} else if kind.HasPos() {
			to.Pos = from.Pos.clipped(0, counts[level-1]+1)
		}
		if kind.HasCrd() {
			to.Crd = from.Crd.clipped(0, count)
		}
	}
	return p
}

// inheritSizes spares t a pass over what it has of an earlier tensor. Degrees are only estimates, and may stay for a while.
func (t *Tensor) inheritSizes(earlier, slab *Tensor, degreesToo bool) {
	longest := slices.Clone(earlier.Longest())
	for level, length := range slab.Longest() {
		if level == 0 {
			longest[0] += length
		}
		longest[level] = max(longest[level], length)
	}
	t.longest.Store(&longest)
	if known := earlier.degrees.Load(); degreesToo && known != nil && known.structure == earlier.structure() {
		t.degrees.Store(&degrees{&longest, known.levels})
	}
}

// Widened returns t with greater extents for levels below the first that need no other arrays for that, or else nil.
func (t *Tensor) Widened(dims []int64) *Tensor {
	if !t.Format.IsPlain() {
		return nil
	}
	for level, l := range t.Levels {
		from, to := t.Extent(level), t.Format.Extent(level, dims)
		if to < from || to > from && (level == 0 || t.Format.Kind(level).Full() || l.Crd.Type != CoordinateType(to)) {
			return nil
		}
	}
	wide := t.Lend().Share()
	wide.Dims, wide.growth = dims, t.growth
	wide.degrees.Store(t.degrees.Load())
	return wide
}

package storage

import (
	"math"
	"math/bits"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Degrees says how a tensor's entries are spread along one level. Its means are taken over
// the entries and not over the fibers, so that one full row weighs as much as it costs: the
// mean degree times the entries is the work of joining the tensor with itself.
type Degrees struct {
	Fiber    float64 // the mean length of the fiber that a node lies in
	Distinct float64 // the coordinates of the level's mode that have an entry
	Degree   float64 // the mean number of entries that share an entry's coordinate in that mode
}

// degrees caches Degrees for one structure.
type degrees struct {
	structure *[]int64
	levels    []Degrees
}

// Degrees returns those of each level. Unlike Longest, it takes a pass over every coordinate.
func (t *Tensor) Degrees() []Degrees {
	if known := t.degrees.Load(); known != nil && known.structure == t.structure() {
		return known.levels
	}
	levels := make([]Degrees, t.Order())
	for level := range levels {
		switch extent := float64(t.Extent(level)); {
		case t.Stored() == 0:
		case t.Format.IsMapped():
			levels[level].Distinct, levels[level].Degree = t.spreadOfMode(t.Format.Mode(level))
		case t.Format.IsDense():
			levels[level] = Degrees{extent, extent, float64(t.Stored()) / extent}
		default:
			levels[level].Fiber = t.meanFiber(level)
			levels[level].Distinct, levels[level].Degree = t.spread(level)
		}
	}
	t.degrees.Store(&degrees{t.structure(), levels})
	return levels
}

func (t *Tensor) meanFiber(level int) float64 {
	var squares float64
	for parent, parents := int64(0), t.Positions(level-1); parent < parents; {
		first := parent
		for parent++; level > 0 && parent < parents && t.continuesRun(level-1, parent); {
			parent++
		}
		begin, end := t.Children(level, first, parent)
		squares += float64(end-begin) * float64(end-begin)
	}
	return squares / float64(t.Positions(level))
}

// continuesRun reports whether a position has the coordinates of the one before, in a
// level with repeats and in those that it shares its positions with.
func (t *Tensor) continuesRun(level int, position int64) bool {
	if !t.Format.Kind(level).Repeats() {
		return false
	}
	for ; level >= 0 && t.Format.Kind(level).Repeats(); level-- {
		if crd := t.Levels[level].Crd; crd.Int(int(position)) != crd.Int(int(position-1)) {
			return false
		}
	}
	return true
}

// spread counts the entries at each coordinate of a level.
func (t *Tensor) spread(level int) (distinct, degree float64) {
	nodes, extent, crd := t.Positions(level), t.Extent(level), t.Levels[level].Crd
	h := newHistogram(extent, nodes)
	if level == t.Order()-1 && crd.Len() > 0 && crd.Type == scalar.Int32 { // the usual last level, whose nodes are the entries
		for _, coordinate := range View[int32](crd)[:nodes] {
			h.add(int64(coordinate), 1)
		}
		return h.spread(float64(nodes))
	}
	for node := range nodes {
		begin, end := node, node+1
		for below := level + 1; below < t.Order(); below++ {
			begin, end = t.Children(below, begin, end)
		}
		if crd.Len() == 0 {
			h.add(node%extent, end-begin)
		} else {
			h.add(crd.Int(int(node)), end-begin)
		}
	}
	return h.spread(float64(t.Stored()))
}

// spreadOfMode does the same for a mode of a mapped format.
func (t *Tensor) spreadOfMode(mode int) (distinct, degree float64) {
	h := newHistogram(t.Dims[mode], t.Stored())
	for b := range t.batches(0, t.slots()) {
		for _, coordinate := range b.coords[mode] {
			h.add(coordinate, 1)
		}
	}
	return h.spread(float64(t.Stored()))
}

// histogram counts by coordinate. Where the extent is too long for a table, it hashes, and corrects for the collisions that are to be expected.
type histogram struct {
	counts []int64
	bits   int
	direct bool
	most   int64 // coordinates that can occur
}

func newHistogram(extent, nodes int64) histogram {
	const mostBits = 22
	size := min(bits.Len64(uint64(min(extent, 4*nodes))), mostBits)
	return histogram{make([]int64, 1<<size), size, extent <= 1<<size, min(nodes, extent)}
}

func (h *histogram) add(coordinate, count int64) {
	slot := uint64(coordinate)
	if !h.direct {
		slot = (slot ^ slot>>32) * 0x9e3779b97f4a7c15 >> (64 - h.bits)
	}
	h.counts[slot] += count
}

func (h *histogram) spread(entries float64) (distinct, degree float64) {
	for _, count := range h.counts {
		distinct, degree = distinct+float64(min(count, 1)), degree+float64(count)*float64(count)
	}
	degree /= entries
	if slots := float64(len(h.counts)); !h.direct {
		distinct, degree = min(-slots*math.Log1p(-distinct/slots), float64(h.most)), max(degree-entries/slots, 1)
	}
	return distinct, degree
}

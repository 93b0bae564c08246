package storage

import (
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// compressed keeps each fiber's coordinates in Crd, from Pos[parent] up to Pos[parent+1].
type compressed struct{}

func (compressed) nodes(_, count, _ int64) int64 { return count }

func (compressed) children(t *Tensor, level int, begin, end int64) (int64, int64) {
	pos := t.Levels[level].Pos
	return pos.Int(int(begin)), pos.Int(int(end))
}

func (compressed) seek(t *Tensor, level int, begin, end, coordinate int64) int64 {
	return t.Levels[level].Crd.search(begin, end, coordinate)
}

func (compressed) climb(t *Tensor, level int, positions, coords []int64) {
	if t.Levels[level].Crd.intsAt(positions, coords); level == 0 {
		return
	}
	if pos := t.Levels[level].Pos; pos.Type == scalar.Int32 {
		findParents(View[int32](pos), pos.fiberOf(positions[0]), positions)
	} else {
		findParents(View[int64](pos), pos.fiberOf(positions[0]), positions)
	}
}

// findParents replaces ascending positions by their parents, from one that is not beyond the first.
func findParents[P Coordinate](pos []P, parent int, positions []int64) {
	for n, position := range positions {
		for int64(pos[parent+1]) <= position {
			parent++
		}
		positions[n] = int64(parent)
	}
}

func (compressed) longest(t *Tensor, level int) int64 {
	if pos := t.Levels[level].Pos; pos.Type == scalar.Int32 {
		return int64(longestFiber(View[int32](pos)))
	}
	return longestFiber(View[int64](t.Levels[level].Pos))
}

func longestFiber[P Coordinate](pos []P) (longest P) {
	for p := 1; p < len(pos); p++ {
		longest = max(longest, pos[p]-pos[p-1])
	}
	return longest
}

func (compressed) pack(p *packer, level int, count int64, b block) int64 {
	l, deepest, adopted := &p.tensor.Levels[level], uint8(p.deepest(level)), p.adopts(level)
	branches, positions, coords := b.branches, b.positions, b.coords
	for n, parent := range positions {
		if branches[n] <= deepest {
			if count++; !adopted {
				l.Crd.SetInt(int(count-1), coords[n])
			}
		}
		// Only a fiber's last entry writes its bound, so no two parts write the same.
		if int(branches[n+1]) < level {
			l.Pos.SetInt(int(parent+1), count)
		}
		positions[n] = count - 1
	}
	return count
}

// validateOrder checks a level together with the singletons that share its positions.
func (compressed) validateOrder(t *Tensor, level int) error {
	pos, own := t.Levels[level].Pos, t.Levels[level].Crd
	if own.Type == scalar.Int32 && ascend(pos, View[int32](own)) || own.Type == scalar.Int64 && ascend(pos, View[int64](own)) {
		return nil
	}
	for fiber := 1; fiber < pos.Len(); fiber++ {
		for p := int(pos.Int(fiber-1)) + 1; p < int(pos.Int(fiber)); p++ {
			l := level
			for t.Format.Kind(l).Repeats() && t.Levels[l].Crd.Int(p) == t.Levels[l].Crd.Int(p-1) {
				l++
			}
			if crd := &t.Levels[l].Crd; crd.Int(p) <= crd.Int(p-1) {
				return fmt.Errorf("%w, but %d follows %d at position %d", errUnsorted, crd.Int(p), crd.Int(p-1), p)
			}
		}
	}
	return nil
}

// ascend reports whether coordinates rise within each fiber. It counts the positions where
// they do not, less those where a fiber starts, and so has no fiber's end to mispredict.
func ascend[T Coordinate](pos Array, crd []T) bool {
	falls := 0
	for p := 1; p < len(crd); p++ {
		if crd[p] <= crd[p-1] {
			falls++
		}
	}
	for fiber := 1; fiber < pos.Len(); fiber++ {
		if p := pos.Int(fiber - 1); 0 < p && p < pos.Int(fiber) && crd[p] <= crd[p-1] {
			falls--
		}
	}
	return falls == 0
}

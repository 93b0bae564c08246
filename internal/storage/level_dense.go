package storage

import "github.com/taco-go/taco/internal/run/memory"

// dense stores nothing. Each parent has a node for every coordinate, side by side.
type dense struct{}

func (dense) nodes(parents, _, extent int64) int64 { return memory.Product(parents, extent) }

func (dense) children(t *Tensor, level int, begin, end int64) (int64, int64) {
	extent := t.Extent(level)
	return begin * extent, end * extent
}

func (dense) seek(_ *Tensor, _ int, begin, end, coordinate int64) int64 {
	return begin + min(max(coordinate, 0), end-begin)
}

func (dense) climb(t *Tensor, level int, positions, coords []int64) {
	if level == 0 {
		copy(coords, positions)
		return
	}
	extent := t.Extent(level)
	var parent, first int64
	for n, position := range positions {
		if position-first >= extent { // one division serves a whole fiber
			parent = position / extent
			first = parent * extent
		}
		positions[n], coords[n] = parent, position-first
	}
}

func (dense) longest(t *Tensor, level int) int64 { return t.Extent(level) }

func (dense) validateOrder(*Tensor, int) error { return nil }

func (dense) pack(p *packer, level int, count int64, b block) int64 {
	extent, positions := p.tensor.Extent(level), b.positions
	for n, coordinate := range b.coords {
		positions[n] = positions[n]*extent + coordinate
	}
	return count
}

package storage

// singleton keeps one coordinate in Crd for each position of its parent. The parent has
// repeats, and a fiber is what lies under one of its runs.
type singleton struct{}

func (singleton) nodes(parents, _, _ int64) int64 { return parents }

func (singleton) children(_ *Tensor, _ int, begin, end int64) (int64, int64) { return begin, end }

func (singleton) seek(t *Tensor, level int, begin, end, coordinate int64) int64 {
	return t.Levels[level].Crd.search(begin, end, coordinate)
}

func (singleton) climb(t *Tensor, level int, positions, coords []int64) {
	t.Levels[level].Crd.intsAt(positions, coords)
}

func (singleton) longest(t *Tensor, level int) int64 {
	crd, longest, start := t.Levels[level-1].Crd, 0, 0
	for p := range crd.Len() {
		if crd.Int(p) != crd.Int(start) {
			start = p
		}
		longest = max(longest, p-start+1)
	}
	return int64(longest)
}

// validateOrder has nothing to do: the compressed level whose positions these are checks them.
func (singleton) validateOrder(*Tensor, int) error { return nil }

func (singleton) pack(p *packer, level int, count int64, b block) int64 {
	if p.adopts(level) {
		return count
	}
	crd, deepest := p.tensor.Levels[level].Crd, uint8(p.deepest(level))
	for n, position := range b.positions {
		if b.branches[n] <= deepest {
			crd.SetInt(int(position), b.coords[n])
		}
	}
	return count
}

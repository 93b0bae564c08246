package storage

import "math/bits"

// crowds caches Crowds for one structure.
type crowds struct {
	structure *[]int64
	most      []int64
}

// Crowds returns, for each level, a bound on the entries that share a coordinate in
// its mode: how long a fiber could be if that mode came first. Unlike Longest, it
// takes a pass over every coordinate.
func (t *Tensor) Crowds() []int64 {
	if known := t.crowds.Load(); known != nil && known.structure == t.structure() {
		return known.most
	}
	most := make([]int64, t.Order())
	for level := range most {
		if most[level] = t.Stored() / max(t.Extent(level), 1); !t.Format.IsDense() {
			most[level] = t.crowd(level)
		}
	}
	t.crowds.Store(&crowds{t.structure(), most})
	return most
}

// crowd counts entries in a hash table without keys, where a collision only raises the bound.
func (t *Tensor) crowd(level int) (most int64) {
	const mostBits = 22
	nodes, extent := t.Positions(level), t.Extent(level)
	size := min(bits.Len64(uint64(min(extent, nodes))), mostBits)
	counts, direct := make([]int64, 1<<size), extent <= 1<<size
	for node := range nodes {
		begin, end := node, node+1
		for below := level + 1; below < t.Order(); below++ {
			begin, end = t.Children(below, begin, end)
		}
		var slot uint64
		if t.Format.Kind(level).Full() {
			slot = uint64(node % extent)
		} else {
			slot = uint64(t.Levels[level].Crd.Int(int(node)))
		}
		if !direct {
			slot = (slot ^ slot>>32) * 0x9e3779b97f4a7c15 >> (64 - size)
		}
		counts[slot] += end - begin
		most = max(most, counts[slot])
	}
	return most
}

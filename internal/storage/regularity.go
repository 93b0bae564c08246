package storage

import "github.com/taco-go/taco/internal/lang/scalar"

// This file tells a kernel, from a fixed sample of a level, what the processor will fail to foresee.

// IsScattered reports whether a level's coordinates seldom lie near those just before them, as a
// graph's do and a mesh's do not, over an extent too long for the caches. It looks at a fixed sample.
func (t *Tensor) IsScattered(level int) bool {
	const samples, window, near, cached = 32, 64, 2, 1 << 10
	crd, far := t.Levels[level].Crd, 0
	if crd.Len() < samples*window || t.Extent(level) < cached {
		return false
	}
	for sample := range samples {
		at := (sample+1)*(crd.Len()/samples) - 1
		own, before := crd.Int(at), at-1
		for before > at-window && max(crd.Int(before)-own, own-crd.Int(before)) > near {
			before--
		}
		if before == at-window {
			far++
		}
	}
	return far > samples/4
}

// IsRagged reports whether a level's fibers are too many for the processor to learn by heart, and often differ in
// length from the one before by so little that both have as many groups of scalar.GroupSize.
func (t *Tensor) IsRagged(level int) bool {
	const samples, window, learnt, short = 16, 16, 1 << 12, 3
	pos := t.Levels[level].Pos
	fibers, evened := pos.Len()-1, 0
	if fibers < learnt || t.Positions(level) < short*int64(fibers) {
		return false
	}
	groups := func(length int64) int64 { return (length + scalar.GroupSize - 1) / scalar.GroupSize }
	for sample := range samples {
		first := sample*(fibers/samples) + sample*sample // out of step with a mesh's rows
		for fiber := first; fiber < first+window; fiber++ {
			if a, b := pos.Int(fiber+1)-pos.Int(fiber), pos.Int(fiber+2)-pos.Int(fiber+1); a != b && groups(a) == groups(b) {
				evened++
			}
		}
	}
	return evened > samples*window/4
}

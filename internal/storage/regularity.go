package storage

// This file tells a kernel, from a fixed sample of a level, what the processor will fail to foresee.

// IsScattered reports whether a level's coordinates seldom lie near those just before them, as a
// graph's do and a mesh's do not, over an extent too long for the caches.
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

// IsRagged reports whether a processor would often guess the ends of a level's fibers wrong: many
// differ in length from the one before, and they are too many to be learnt by heart.
func (t *Tensor) IsRagged(level int) bool {
	const samples, window, learnt = 16, 16, 1 << 12
	pos := t.Levels[level].Pos
	fibers, differing := pos.Len()-1, 0
	if fibers < learnt {
		return false
	}
	for sample := range samples {
		first := sample*(fibers/samples) + sample*sample // out of step with a mesh's rows
		for fiber := first; fiber < first+window; fiber++ {
			if pos.Int(fiber+1)-pos.Int(fiber) != pos.Int(fiber+2)-pos.Int(fiber+1) {
				differing++
			}
		}
	}
	return differing > samples*window/4
}

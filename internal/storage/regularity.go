package storage

import "github.com/taco-go/taco/internal/lang/scalar"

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

// IsEven reports whether a level's fibers gain from being walked in groups of scalar.GroupSize: many have as many groups
// as the one before, and are either long, or differ from it in a way that the processor cannot learn by heart.
func (t *Tensor) IsEven(level int) bool {
	const samples, window, learnt, short, long = 16, 16, 1 << 12, 3, 16
	pos := t.Levels[level].Pos
	fibers, gaining := pos.Len()-1, 0
	if mean := t.Positions(level) / int64(max(fibers, 1)); fibers < learnt || mean < short {
		return mean >= long
	}
	groups := func(length int64) int64 { return (length + scalar.GroupSize - 1) / scalar.GroupSize }
	for sample := range samples {
		first := sample*(fibers/samples) + sample*sample // out of step with a mesh's rows
		for fiber := first; fiber < first+window; fiber++ {
			if a, b := pos.Int(fiber+1)-pos.Int(fiber), pos.Int(fiber+2)-pos.Int(fiber+1); groups(a) == groups(b) && (a != b || a >= long) {
				gaining++
			}
		}
	}
	return gaining > samples*window/4
}

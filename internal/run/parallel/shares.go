package parallel

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// share is the range of tasks that one worker has yet to start. It takes them from the front, and thieves from the back.
type share struct {
	bounds atomic.Uint64 // the first in the upper half, and the end in the lower
	_      cpu.CacheLinePad
}

func newShares(workers, count int) []share {
	shares := make([]share, workers)
	for n := range shares {
		shares[n].bounds.Store(uint64(count*n/workers)<<32 | uint64(count*(n+1)/workers))
	}
	return shares
}

// takeOrSteal returns a task of the worker's own, or else of the next worker that has one.
func takeOrSteal(shares []share, worker int) (task int, ok bool) {
	for n := 0; n < len(shares) && !ok; n++ {
		task, ok = shares[(worker+n)%len(shares)].take(n > 0)
	}
	return task, ok
}

func (s *share) take(last bool) (task int, ok bool) {
	for {
		bounds := s.bounds.Load()
		switch first, end := int(bounds>>32), int(uint32(bounds)); {
		case first == end:
			return 0, false
		case last && s.bounds.CompareAndSwap(bounds, bounds-1):
			return end - 1, true
		case !last && s.bounds.CompareAndSwap(bounds, bounds+1<<32):
			return first, true
		}
	}
}

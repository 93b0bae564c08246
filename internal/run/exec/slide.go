package exec

import (
	"slices"
	"sync"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// slider closes the gaps that chunks leave, in order, while later ones still run.
//
// A chunk can always be written at its upper-bound offset. But that touches memory
// that is cold, and then its final place as well. So it is written, if it can be,
// straight at its final place, or else in one of a few bays at the arrays' end, which
// are used again and again and stay in the cache.
type slider struct {
	sync.Mutex
	next     int     // the first chunk that is not in its final place
	ends     []int64 // of each level, before that chunk
	finished []bool
	busy     bool
	gaps     bool // some chunk fell short of its bound; until then, every offset is final

	bays     table   // where each starts, and last where they end
	baySize  []int64 // in each level
	vacant   []int
	occupied []int // by chunk: its bay plus one, or 0
}

// layBays adds bays after the room of so many chunks, and returns where they end.
func (r *Runner) layBays(step *plan.Compute, first, chunks, workers int) []int64 {
	end := r.starts.row(first + chunks)
	const perWorker, roomier = 2, 2 // than the mean chunk
	s, count := &r.slider, min(perWorker*workers, chunks/16)
	if workers == 1 {
		count = 0
	}
	s.bays.reset(count+1, len(end))
	s.baySize, s.vacant = s.baySize[:0], s.vacant[:0]
	for level, last := range end {
		s.baySize = append(s.baySize, (last-r.starts.row(first)[level])/int64(chunks)*roomier)
	}
	copy(s.bays.row(0), end)
	for bay := range count {
		for level, size := range s.baySize {
			s.bays.row(bay + 1)[level] = memory.Sum(s.bays.row(bay)[level], size)
		}
		allowOvershoot(step, s.bays.row(bay+1))
		s.vacant = append(s.vacant, bay)
	}
	return s.bays.row(count)
}

// choosePlace sets where a chunk of the given size is written. The lock is held.
func (s *slider) choosePlace(chunk int, start, size []int64) {
	if s.next == chunk {
		copy(start, s.ends)
		return
	}
	if last := len(s.vacant) - 1; s.gaps && last >= 0 && slices.EqualFunc(size, s.baySize, func(needed, room int64) bool { return needed <= room }) {
		copy(start, s.bays.row(s.vacant[last]))
		s.occupied[chunk], s.vacant = s.vacant[last]+1, s.vacant[:last]
	}
}

func (w *worker) fillChunk(step *plan.Compute, t *storage.Tensor, chunk int) error {
	s, start := &w.slider, w.starts.row(chunk)
	s.Lock()
	s.choosePlace(chunk, start, w.sizes.row(chunk))
	s.Unlock()
	copy(w.counts, start)
	if err := w.runChunk(step.Run, chunk); err != nil {
		return err
	}
	s.Lock()
	defer s.Unlock()
	for level, end := range w.counts {
		size := &w.sizes.row(chunk)[level]
		s.gaps, *size = s.gaps || end-start[level] < *size, end-start[level]
	}
	if s.finished[chunk] = true; s.busy {
		return nil
	}
	for s.busy = true; s.finished[s.next]; s.next++ {
		s.Unlock()
		w.slide(t, s.next)
		s.Lock()
		if bay := s.occupied[s.next]; bay > 0 {
			s.vacant = append(s.vacant, bay-1)
		}
	}
	s.busy = false
	return nil
}

// slide moves a finished chunk down to the end of those before it.
func (r *Runner) slide(t *storage.Tensor, chunk int) {
	ends, sizes := r.slider.ends, r.sizes.row(chunk)
	t.Slide(r.cuts[chunk], r.cuts[chunk+1], r.starts.row(chunk), ends, sizes)
	for level, size := range sizes {
		ends[level] += size
	}
}

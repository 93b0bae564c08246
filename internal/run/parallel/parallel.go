// Package parallel forks work onto goroutines and joins it.
package parallel

import (
	"sync"
)

// fork calls work(0) to work(count-1) at once, the first on the caller's goroutine.
func fork(count int, work func(worker int)) {
	var group sync.WaitGroup
	for worker := 1; worker < count; worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
}

// Tasks is Team.Tasks, for one list.
func Tasks(workers, count int, run func(worker, task int) error) error {
	return new(Team).Tasks(workers, count, run)
}

// Parts returns how many goroutines it pays to spend on so many cheap items.
func Parts(threads, items int) int { return max(1, min(threads, items>>15)) }

// Ranges cuts [0, items) into equal parts and works on them at once.
func Ranges(parts, items int, work func(part, begin, end int)) {
	fork(parts, func(part int) { work(part, items*part/parts, items*(part+1)/parts) })
}

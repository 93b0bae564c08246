// Package parallel forks work onto goroutines and joins it.
package parallel

import (
	"sync"
	"sync/atomic"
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

// Tasks runs tasks 0 to count-1 on at most workers goroutines, starting them in
// order. After an error it starts no more, and returns one of the errors.
func Tasks(workers, count int, run func(worker, task int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	fork(min(workers, count), func(worker int) {
		for task := int(next.Add(1)) - 1; task < count && failure.Load() == nil; task = int(next.Add(1)) - 1 {
			if err := run(worker, task); err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Parts returns how many goroutines it pays to spend on so many cheap items.
func Parts(threads, items int) int { return max(1, min(threads, items>>15)) }

// Ranges cuts [0, items) into equal parts and works on them at once.
func Ranges(parts, items int, work func(part, begin, end int)) {
	fork(parts, func(part int) { work(part, items*part/parts, items*(part+1)/parts) })
}

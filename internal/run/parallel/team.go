package parallel

import (
	"sync/atomic"
	"time"
)

// linger is how long a goroutine waits for something without sleeping. Waking a thread takes about as long.
const linger = 100 * time.Microsecond

// Team runs one list of tasks after another. Its helpers linger after each, so that a series of short
// lists does not wait for threads to wake. Then they end, so an idle Team holds no goroutine.
// The zero Team is ready, and serves one caller at a time.
type Team struct {
	current atomic.Pointer[taskList]
	helpers atomic.Int64
}

// taskList is one call of Tasks.
type taskList struct {
	run            func(worker, task int) error
	workers, count int64
	lingers        bool    // every worker has a core
	shares         []share // by worker; nil if the tasks start in order

	joined, started, finished atomic.Int64
	failure                   atomic.Pointer[error]
	done                      chan struct{}
}

// Tasks runs tasks 0 to count-1 on at most workers goroutines, starting them in
// order. After an error it starts no more, and returns one of the errors.
func (t *Team) Tasks(workers, count int, run func(worker, task int) error) error {
	return t.do(workers, count, false, run)
}

// Shares is like Tasks, for chunks that may come in any order. Each worker starts on its own part of
// them, and only then steals. One pass after another over the same arrays thus finds each part in
// the cache of the same core, which counts where the cores do not share their last cache.
func (t *Team) Shares(workers, count int, run func(worker, task int) error) error {
	return t.do(workers, count, true, run)
}

func (t *Team) do(workers, count int, shared bool, run func(worker, task int) error) error {
	if workers = min(workers, count); workers <= 1 {
		for task := range count {
			if err := run(0, task); err != nil {
				return err
			}
		}
		return nil
	}
	list := &taskList{run: run, workers: int64(workers), count: int64(count), lingers: workers <= Cores(), done: make(chan struct{})}
	if shared {
		list.shares = newShares(workers, count)
	}
	t.current.Store(list)
	defer t.current.Store(nil)
	for t.helpers.Load() < list.workers-1 {
		t.helpers.Add(1)
		go t.help()
	}
	// The caller waits for the tasks, and not for helpers that have yet to start.
	if list.work(0); !list.lingers || !spinUntil(func() bool { return list.finished.Load() == list.count }, false) {
		<-list.done
	}
	if err := list.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// help works on each list that it finds.
func (t *Team) help() {
	var last *taskList
	isNew := func() bool { list := t.current.Load(); return list != nil && list != last }
	for {
		if list := t.current.Load(); list != nil && list != last {
			if worker := list.joined.Add(1); worker < list.workers {
				list.work(int(worker))
			}
			last = list
		}
		if (last == nil || last.lingers) && spinUntil(isNew, true) {
			continue
		}
		// A caller that has just counted on this helper has also just stored its list.
		if t.helpers.Add(-1); !isNew() {
			return
		}
		t.helpers.Add(1)
	}
}

// next returns a worker's next task, if one is left.
func (l *taskList) next(worker int) (task int, ok bool) {
	if l.shares != nil {
		return takeOrSteal(l.shares, worker)
	}
	started := l.started.Add(1)
	return int(started - 1), started <= l.count
}

// work runs tasks until none is left. It reports them only then, since the other workers read the same cache line for each of theirs.
func (l *taskList) work(worker int) {
	var finished int64
	for task, ok := l.next(worker); ok; task, ok = l.next(worker) {
		if finished++; l.failure.Load() == nil {
			if err := l.run(worker, task); err != nil {
				l.failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	if finished > 0 && l.finished.Add(finished) == l.count {
		close(l.done)
	}
}

// spinUntil reports whether a condition comes to hold while it lingers. A helper soon yields, since the system may have
// woken it on the caller's own core. The caller does not: another process would keep the core for a whole slice of time.
func spinUntil(holds func() bool, yields bool) bool {
	for start := time.Now(); !holds(); {
		if waited := time.Since(start); waited > linger {
			return false
		} else if yields && waited > linger/16 {
			yieldCore()
		}
	}
	return true
}

package parallel

import (
	"runtime"
	"sync/atomic"
)

// spare counts the scheduler's processors that are meant to stay idle.
var spare atomic.Int64

// Cores returns the number of threads to use where the user has not said.
func Cores() int { return max(1, runtime.GOMAXPROCS(0)-int(spare.Load())) }

// Occupy sets the process up to keep so many cores busy. It is for a command: a library
// must leave the scheduler alone.
//
// It gives the scheduler one processor more than that. When none is idle, Go takes
// one from each call into C that lasts 20 µs, and wakes a thread to look for work on
// it. With every core in a kernel, that costs up to a fifth of the time.
func Occupy(cores int) {
	spare.Store(1)
	runtime.GOMAXPROCS(cores + 1)
}

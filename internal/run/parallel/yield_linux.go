package parallel

import "golang.org/x/sys/unix"

// yieldCore lets another thread run that waits for this core. runtime.Gosched knows only of goroutines.
func yieldCore() { _, _ = unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

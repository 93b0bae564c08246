package target

import "golang.org/x/sys/unix"

// hostCaches leaves zero what the system does not tell.
func hostCaches() Machine {
	size := func(name string) int {
		bytes, _ := unix.SysctlUint64(name) // 0 if there is no such cache
		return int(bytes)
	}
	return Machine{CacheLine: size("hw.cachelinesize"), L1: size("hw.l1dcachesize"), L2: size("hw.l2cachesize"),
		LastLevel: max(size("hw.l2cachesize"), size("hw.l3cachesize"))}
}

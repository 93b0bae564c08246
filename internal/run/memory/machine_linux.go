package memory

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Available returns the default budget: three quarters of what the machine or
// the process's cgroup has, which leaves room for garbage not yet collected.
var Available = sync.OnceValue(func() int64 {
	total := int64(math.MaxInt64)
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		total = int64(info.Totalram) * int64(info.Unit)
	}
	return min(total, cgroupLimit()) / 4 * 3
})

// cgroupLimit returns the tightest limit on the process's cgroup and its parents.
func cgroupLimit() int64 {
	limit := int64(math.MaxInt64)
	membership, _ := os.ReadFile("/proc/self/cgroup") // no file, no limit
	for line := range strings.Lines(string(membership)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		root, file := "/sys/fs/cgroup", "memory.max"
		if len(fields) < 3 || fields[1] != "" && fields[1] != "memory" {
			continue
		}
		if fields[1] == "memory" {
			root, file = "/sys/fs/cgroup/memory", "memory.limit_in_bytes"
		}
		for dir := path.Join(root, fields[2]); strings.HasPrefix(dir, root); dir = path.Dir(dir) {
			text, _ := os.ReadFile(path.Join(dir, file))
			if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = min(limit, n)
			}
		}
	}
	return limit
}

// mapAt maps at a given address. unix.MmapPtr would turn the call's result into a
// pointer, which is fatal under the race detector when it lies in the Go heap.
func mapAt(at unsafe.Pointer, length int64, fd int, offset int64, flags int) error {
	if _, _, errno := unix.Syscall6(unix.SYS_MMAP, uintptr(at), uintptr(length), access, uintptr(flags), uintptr(fd), uintptr(offset)); errno != 0 {
		return errno
	}
	return nil
}

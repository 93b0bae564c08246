package memory

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Available returns the default budget: three quarters of what the machine has,
// which leaves room for garbage not yet collected.
var Available = sync.OnceValue(func() int64 {
	total, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		total = 8 << 30
	}
	return int64(total) / 4 * 3
})

func preferHugePages([]uint64) {}

func collapse([]byte) bool { return false }

func isWritten([]byte) bool { return false }

// mapAt maps at a given address.
func mapAt(at unsafe.Pointer, length int64, fd int, offset int64, flags int) error {
	_, err := unix.MmapPtr(fd, offset, at, uintptr(length), access, flags)
	return err
}

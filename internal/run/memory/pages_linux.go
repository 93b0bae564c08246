package memory

import (
	"bytes"
	"os"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// allowsHugePages asks the system's setting, which MADV_COLLAPSE itself disregards.
var allowsHugePages = sync.OnceValue(func() bool {
	setting, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return err == nil && !bytes.Contains(setting, []byte("[never]"))
})

// collapse puts whole huge pages under some memory, and reports whether they are there. It
// declines if a part has never been touched, since the process would grow by that.
func collapse(pages []byte) bool {
	return allowsHugePages() && isResident(pages) && unix.Madvise(pages, unix.MADV_COLLAPSE) == nil
}

func isResident(pages []byte) bool {
	states := make([]byte, len(pages)/os.Getpagesize())
	_, _, failure := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages)), uintptr(unsafe.Pointer(&states[0])))
	return failure == 0 && !slices.ContainsFunc(states, func(state byte) bool { return state&1 == 0 })
}

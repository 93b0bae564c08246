package memory

import (
	"bytes"
	"os"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages makes the first touch of a large block about five times faster, and spares scattered reads
// their page walks. The pages at its ends, which it shares with its neighbours in the heap, are asked for too.
func preferHugePages(words []uint64) {
	if 8*len(words) < hugePage {
		return
	}
	first := uintptr(unsafe.Pointer(&words[0]))
	begin, end := first&^(hugePage-1), (first+uintptr(8*len(words))+hugePage-1)&^(hugePage-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, begin, end-begin, unix.MADV_HUGEPAGE) // only a hint
}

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

package memory

import (
	"bytes"
	"encoding/binary"
	"os"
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

// collapse puts whole huge pages under some memory, and reports whether they are there.
func collapse(pages []byte) bool {
	return allowsHugePages() && unix.Madvise(pages, unix.MADV_COLLAPSE) == nil
}

// isWritten reports whether the process has pages of its own under all of some memory. Where it has
// only read, it has the system's one page of zeros.
func isWritten(pages []byte) bool {
	const entryBytes, exclusive = 8, 1 << 56
	table, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return false
	}
	defer table.Close()
	size := os.Getpagesize()
	entries := make([]byte, len(pages)/size*entryBytes)
	if _, err := table.ReadAt(entries, int64(uintptr(unsafe.Pointer(&pages[0]))/uintptr(size))*entryBytes); err != nil {
		return false
	}
	for at := 0; at < len(entries); at += entryBytes {
		if binary.NativeEndian.Uint64(entries[at:])&exclusive == 0 {
			return false
		}
	}
	return true
}

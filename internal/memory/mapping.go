package memory

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Map returns size bytes of a file from offset on, without reading them. Writing to
// them does not change the file.
//
// The mapping is laid over an untouched block of the Go heap. Any slice of it then
// keeps it alive, as with other memory, and it is undone just before the collector
// frees the block. An owner with a cleanup could not promise that: slices of a
// tensor's arrays outlive the tensor in kernels, in views and in users' hands.
func Map(file *os.File, offset, size int64) ([]byte, error) {
	const access, flags = unix.PROT_READ | unix.PROT_WRITE, unix.MAP_PRIVATE | unix.MAP_NORESERVE
	page := int64(os.Getpagesize())
	skip := offset % page
	length := (skip + size + page - 1) / page * page
	if length > Available() {
		// The heap cannot stand in for more than the machine has, so this one stays.
		mapped, err := unix.Mmap(int(file.Fd()), offset-skip, int(skip+size), access, flags)
		if err != nil {
			return nil, fmt.Errorf("mapping into memory: %w", err)
		}
		return mapped[skip:], nil
	}
	block := make([]byte, length+page)
	start := -int64(uintptr(unsafe.Pointer(&block[0]))) & (page - 1)
	restore := func(first *byte) {
		at := unsafe.Add(unsafe.Pointer(first), start)
		// This replaces one mapping by another of the same size, which needs nothing new.
		_ = mapAt(at, length, -1, 0, access, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_FIXED)
	}
	runtime.SetFinalizer(&block[0], restore)
	if err := mapAt(unsafe.Pointer(&block[start]), length, int(file.Fd()), offset-skip, access, flags|unix.MAP_FIXED); err != nil {
		return nil, fmt.Errorf("mapping into memory: %w", err)
	}
	return block[start+skip:][:size:size], nil
}

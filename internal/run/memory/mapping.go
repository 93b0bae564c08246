package memory

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const access = unix.PROT_READ | unix.PROT_WRITE

// Map returns size bytes of a file from offset on, without reading them. Writing to
// them does not change the file.
//
// The mapping is laid over a block of the Go heap. Any slice of it then keeps it
// alive, as with other memory, and it is undone just before the collector frees the
// block. An owner with a cleanup could not promise that: slices of a tensor's arrays
// outlive the tensor in kernels, in views and in users' hands.
//
// The runtime never notices. It does not move a block, scan one that holds no
// pointers, or release the pages of one in use, and a finalizer, unlike a cleanup,
// runs while the block is still allocated. The price is that the collector counts the
// block as live heap, and clears it first if its pages have been used and not released.
func Map(file *os.File, offset, size int64) ([]byte, error) {
	const flags = unix.MAP_PRIVATE | unix.MAP_NORESERVE
	page := int64(os.Getpagesize())
	skip := offset % page
	length := (skip + size + page - 1) / page * page
	// A fixed mapping that fails may leave a hole where it was meant to go, and a heap
	// that cannot grow is fatal. So the first try is made where failing is harmless.
	elsewhere, err := unix.Mmap(int(file.Fd()), offset-skip, int(length), access, flags)
	if err != nil {
		return nil, fmt.Errorf("mapping into memory: %w", err)
	}
	if length > Available() {
		// The heap cannot stand in for more than the machine has, so this one is never undone.
		track(file, offset-skip, elsewhere[:skip+size])
		return elsewhere[skip:][:size:size], nil
	}
	if err := unix.Munmap(elsewhere); err != nil {
		return nil, fmt.Errorf("mapping into memory: %w", err)
	}
	block := make([]byte, length+page)
	w := window{start: -int64(uintptr(unsafe.Pointer(&block[0]))) & (page - 1), length: length}
	if err := mapAt(unsafe.Pointer(&block[w.start]), length, int(file.Fd()), offset-skip, flags|unix.MAP_FIXED); err != nil {
		w.restore(&block[0])
		return nil, fmt.Errorf("mapping into memory: %w", err)
	}
	release := track(file, offset-skip, block[w.start:][:skip+size])
	runtime.SetFinalizer(&block[0], func(first *byte) {
		release()
		w.restore(first)
	})
	return block[w.start+skip:][:size:size], nil
}

// window is the whole pages of a block that a file is mapped over.
type window struct{ start, length int64 }

// restore gives the block that begins at first plain memory again. Until that works,
// it keeps the block from the heap: the runtime takes the pages that it has released
// to be zero, and these would hold the file.
func (w window) restore(first *byte) {
	if mapAt(unsafe.Add(unsafe.Pointer(first), w.start), w.length, -1, 0, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_FIXED) != nil {
		runtime.SetFinalizer(first, w.restore)
	}
}

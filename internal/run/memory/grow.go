package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Discard is Free for a block that nothing will read again. It also hands a large
// block's pages back to the system, which the garbage collector would do too late
// to keep a job's peak down.
func Discard[T any](b *Budget, block []T) {
	Free(b, block)
	const worthwhile = 4 << 20
	if size := len(block) * int(unsafe.Sizeof(*new(T))); size >= worthwhile {
		dropPages(unsafe.Slice((*byte)(unsafe.Pointer(&block[0])), size))
	}
}

// dropPages gives up the pages that lie wholly within block.
func dropPages(block []byte) {
	page := os.Getpagesize()
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(block))) % uintptr(page))
	if whole := (len(block) - skip) / page * page; whole > 0 {
		_ = unix.Madvise(block[skip:skip+whole], unix.MADV_DONTNEED) // only a hint
	}
}

// Grow returns count elements that start with those of old, and discards old.
func Grow[T any](b *Budget, old []T, count int64) ([]T, error) {
	block, err := Make[T](b, count)
	if err != nil {
		return nil, err
	}
	copy(block, old)
	Discard(b, old)
	return block, nil
}

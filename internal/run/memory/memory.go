// Package memory hands out large blocks within a budget. Go cannot recover from
// an allocation that is too large, so every size that a user's data or extents
// decide is checked here first, in arithmetic that saturates.
//
// A block is an ordinary slice, which the garbage collector frees; a Budget only
// counts. That holds for a mapped file too (mapping.go), which no budget counts.
package memory

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"
)

// ErrExhausted is wrapped by every error that says a budget is too small.
var ErrExhausted = errors.New("not enough memory")

// Budget counts the bytes that one job holds. It is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
}

// NewBudget returns a budget of limit bytes, or of what the machine has if limit is 0.
func NewBudget(limit int64) *Budget {
	if limit <= 0 {
		limit = Available()
	}
	return &Budget{limit: limit}
}

// Limit returns the bytes that may be reserved in all.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes that are reserved.
func (b *Budget) Used() int64 { return b.used.Load() }

// Left returns the bytes not yet reserved.
func (b *Budget) Left() int64 { return b.limit - b.used.Load() }

// Reset forgets every reservation.
func (b *Budget) Reset() { b.used.Store(0) }

// Reserve sets aside size bytes.
func (b *Budget) Reserve(size int64) error {
	if left := b.Left(); size < 0 || size > left {
		return fmt.Errorf("%w: %s needed, %s allowed", ErrExhausted, Size(size), Size(max(left, 0)))
	}
	b.used.Add(size)
	return nil
}

// Release gives back bytes that were reserved.
func (b *Budget) Release(size int64) { b.used.Add(-size) }

// Make returns count zeroed elements, reserved from b. T must hold no pointers.
func Make[T any](b *Budget, count int64) ([]T, error) {
	size := Product(count, int64(unsafe.Sizeof(*new(T))))
	if err := b.Reserve(size); err != nil {
		return nil, err
	}
	// Whole words keep every element type aligned.
	words := make([]uint64, (size+7)/8)
	preferHugePages(words)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(words))), count), nil
}

// Resize returns count elements of unspecified content, in old's memory if it
// has the room. Either way they are reserved from b.
func Resize[T any](b *Budget, old []T, count int64) ([]T, error) {
	if count < 0 || count > int64(cap(old)) {
		return Make[T](b, count)
	}
	return old[:count], b.Reserve(count * int64(unsafe.Sizeof(*new(T))))
}

// Free gives a block's bytes back to b. The garbage collector does the rest.
func Free[T any](b *Budget, block []T) { b.Release(int64(len(block)) * int64(unsafe.Sizeof(*new(T)))) }

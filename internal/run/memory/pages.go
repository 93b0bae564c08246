package memory

import (
	"time"
	"unsafe"
)

const hugePage = 2 << 20

// Promoter moves a caller's large arrays to huge pages, which this package's own have from the start. That spares a kernel
// a walk of the page tables for each row that it gathers. It costs a copy, so it takes only a small share of the time
// that earlier kernels have run for, on whichever arrays: a first run pays nothing. The zero Promoter is ready.
type Promoter struct {
	credit time.Duration
}

// Earn notes the time since kernels started.
func (p *Promoter) Earn(start time.Time) {
	const share, most = 16, time.Second / 10 // so that no pause is long
	p.credit = min(p.credit+time.Since(start)/share, most)
}

// Promote spends what has been earned on some arrays, whose contents and addresses stay as they are.
func (p *Promoter) Promote(arrays [][]byte) {
	const piece, least = 4 * hugePage, 4 * time.Millisecond // which is about what a piece takes
	if p.credit < least {
		return
	}
	start := time.Now()
	for _, array := range arrays {
		at := int(-uintptr(unsafe.Pointer(unsafe.SliceData(array))) % hugePage)
		for len(array) >= piece && at+hugePage <= len(array) && time.Since(start) < p.credit {
			size := min(piece, (len(array)-at)&^(hugePage-1))
			if !collapse(array[at : at+size]) {
				break
			}
			at += size
		}
	}
	p.credit = min(p.credit-time.Since(start), 0)
}

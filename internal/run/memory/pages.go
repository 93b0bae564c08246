package memory

import (
	"slices"
	"time"
	"unsafe"
)

const hugePage = 2 << 20

// Promoter moves a caller's large arrays to huge pages, which this package's own have from the start. That spares a kernel
// a walk of the page tables for each row that it gathers. It costs a copy, so it takes only a small share of the time
// that earlier kernels have run for, and only for an array that it has met before. The zero Promoter is ready.
type Promoter struct {
	credit time.Duration
	met    [32]uintptr // the addresses of the latest arrays, from the newest on
}

// Earn notes the time since kernels started.
func (p *Promoter) Earn(start time.Time) {
	const share, most = 16, time.Second / 10 // so that no pause is long
	p.credit = min(p.credit+time.Since(start)/share, most)
}

// Promote spends what has been earned on some arrays, whose contents and addresses stay as they are. It overwrites the list.
func (p *Promoter) Promote(arrays [][]byte) {
	const piece, least = 4 * hugePage, 4 * time.Millisecond // which is about what a piece takes
	arrays = slices.DeleteFunc(arrays, func(array []byte) bool { return len(array) < piece || !p.meet(array) })
	if p.credit < least || len(arrays) == 0 {
		return
	}
	start := time.Now()
	for _, array := range arrays {
		at := int(-uintptr(unsafe.Pointer(unsafe.SliceData(array))) % hugePage)
		for at+hugePage <= len(array) && time.Since(start) < p.credit {
			size := min(piece, (len(array)-at)&^(hugePage-1))
			if !collapse(array[at : at+size]) {
				break
			}
			at += size
		}
	}
	p.credit = min(p.credit-time.Since(start), 0)
}

// meet notes an array, and reports whether one has been at its address lately.
func (p *Promoter) meet(array []byte) bool {
	address := uintptr(unsafe.Pointer(&array[0]))
	if slices.Contains(p.met[:], address) {
		return true
	}
	copy(p.met[1:], p.met[:])
	p.met[0] = address
	return false
}

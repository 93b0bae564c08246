package memory

import (
	"slices"
	"time"
	"unsafe"
)

const (
	hugePage = 2 << 20
	piece    = 4 * hugePage // that is moved at once
)

// Promoter moves a caller's large arrays to huge pages, which this package's own have from the start. That spares a kernel
// a walk of the page tables for each row that it gathers. It costs a copy, so it takes only a small share of the time
// that earlier kernels have run for, and only at an address that they have used. The zero Promoter is ready.
type Promoter struct {
	credit time.Duration
	met    [32]uintptr // the addresses of the latest arrays, from the newest on
}

// Earn notes the time since kernels started.
func (p *Promoter) Earn(start time.Time) {
	const share, most = 16, time.Second / 10 // so that no pause is long
	p.credit = min(p.credit+time.Since(start)/share, most)
}

// Promote spends what has been earned on some arrays, whose contents and addresses stay as they are.
func (p *Promoter) Promote(arrays [][]byte) {
	const least = 4 * time.Millisecond // which is about what a piece takes
	start, met, spends := time.Now(), p.met, p.credit >= least
	for _, array := range arrays {
		if len(array) < piece {
			continue
		}
		address := uintptr(unsafe.Pointer(&array[0]))
		if !slices.Contains(met[:], address) {
			copy(p.met[1:], p.met[:])
			p.met[0] = address
		} else if spends {
			promote(array[-address%hugePage:], start.Add(p.credit))
		}
	}
	if spends {
		p.credit = min(p.credit-time.Since(start), 0)
	}
}

// promote moves the whole huge pages of an array that starts with one, until a deadline. It passes by a piece
// that may not all have been written, since the process would grow by that.
func promote(array []byte, deadline time.Time) {
	for pages := range slices.Chunk(array[:len(array)&^(hugePage-1)], piece) {
		if time.Now().After(deadline) || isWritten(pages) && !collapse(pages) {
			return
		}
	}
}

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
	met    [32]promotion // of the latest arrays, from the newest on
}

// promotion is how far an array has got. It keeps no memory alive.
type promotion struct {
	address uintptr
	done    int // bytes, from the start of its first huge page
}

// Earn notes the time since kernels started.
func (p *Promoter) Earn(start time.Time) {
	const share, most = 16, time.Second / 10 // so that no pause is long
	p.credit = min(p.credit+time.Since(start)/share, most)
}

// Promote spends what has been earned on some arrays, whose contents and addresses stay as they are.
func (p *Promoter) Promote(arrays [][]byte) {
	const least = 4 * time.Millisecond // which is about what a piece takes
	start, earlier, spends := time.Now(), p.met, p.credit >= least
	for _, array := range arrays {
		if len(array) < piece {
			continue
		}
		address := uintptr(unsafe.Pointer(&array[0]))
		isIt := func(m promotion) bool { return m.address == address }
		if at := slices.IndexFunc(p.met[:], isIt); at < 0 {
			copy(p.met[1:], p.met[:])
			p.met[0] = promotion{address: address}
		} else if m := &p.met[at]; spends && slices.ContainsFunc(earlier[:], isIt) {
			pages := array[-address%hugePage:]
			m.done += promote(pages[min(m.done, len(pages)):], start.Add(p.credit))
		}
	}
	p.credit -= time.Since(start)
}

// promote moves the whole huge pages of an array that starts with one, until a deadline, and returns how many bytes it is done with.
// It passes by a piece that may not all have been written, since the process would grow by that, and gives up if the system refuses one.
func promote(array []byte, deadline time.Time) (done int) {
	whole := array[:len(array)&^(hugePage-1)]
	for pages := range slices.Chunk(whole, piece) {
		if time.Now().After(deadline) {
			return done
		} else if isWritten(pages) && !collapse(pages) {
			break
		}
		done += len(pages)
	}
	return len(whole)
}

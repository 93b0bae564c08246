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

// promotion is how far the array at an address has got. It keeps no memory alive. More of the array may be written
// later, or another may take its place, so one pass follows another, after ever longer rests.
type promotion struct {
	address        uintptr
	done           int // bytes of this pass, from the start of its first huge page
	rest, nextRest int // in runs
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
		} else if spends && slices.ContainsFunc(earlier[:], isIt) {
			p.met[at].advance(array[-address%hugePage:], start.Add(p.credit))
		}
	}
	p.credit -= time.Since(start)
}

// advance goes on with a pass over an array that starts with a huge page, until a deadline.
func (m *promotion) advance(array []byte, deadline time.Time) {
	const longestRest = 255
	if m.rest > 0 {
		m.rest--
		return
	}
	whole := array[:len(array)&^(hugePage-1)]
	for pages := range slices.Chunk(whole[min(m.done, len(whole)):], piece) {
		if time.Now().After(deadline) {
			return
		} else if isWritten(pages) && !collapse(pages) { // moving what was only read would make the process grow
			break
		}
		m.done += len(pages)
	}
	m.done, m.rest, m.nextRest = 0, m.nextRest, min(2*m.nextRest+1, longestRest)
}

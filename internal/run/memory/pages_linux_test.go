package memory

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// smallPages returns a mapping of its own, of which so many bytes are ones and the rest untouched.
func smallPages(t *testing.T, size, touched int) []byte {
	t.Helper()
	mapped, err := unix.Mmap(-1, 0, size+2*hugePage, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(mapped) })
	array := mapped[hugePage-uintptr(unsafe.Pointer(&mapped[0]))%hugePage:][:size]
	if err := unix.Mprotect(array, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	copy(array, bytes.Repeat([]byte{1}, touched))
	return array
}

// hugeBytes returns how much of such a mapping lies in huge pages.
func hugeBytes(t *testing.T, array []byte) (size int) {
	t.Helper()
	maps, _ := os.ReadFile("/proc/self/smaps")
	_, own, _ := bytes.Cut(maps, fmt.Appendf(nil, "\n%x-", uintptr(unsafe.Pointer(&array[0]))))
	_, field, _ := bytes.Cut(own, []byte("AnonHugePages:"))
	if _, err := fmt.Sscan(string(field), &size); err != nil {
		t.Skip("the system does not tell: ", err)
	}
	return size << 10
}

func needsPromotion(t *testing.T) {
	t.Helper()
	if probe := smallPages(t, hugePage, hugePage); hugeBytes(t, probe) > 0 || !isWritten(probe) || !collapse(probe) {
		t.Skip("the system gives huge pages always, or not on request")
	}
}

func TestWhatWasOnlyReadIsPassedBy(t *testing.T) {
	needsPromotion(t)
	array := smallPages(t, 2*piece, 0)
	copy(array[piece:], bytes.Repeat([]byte{1}, piece))
	if zeros := bytes.Count(array, []byte{0}); zeros != piece {
		t.Fatalf("%d bytes are zeros", zeros)
	}
	if new(promotion).advance(array, time.Now().Add(time.Hour)); hugeBytes(t, array) != piece || isWritten(array[:hugePage]) {
		t.Errorf("%d bytes were moved, want only the %d that were written", hugeBytes(t, array), piece)
	}
}

func TestArraysArePromotedOnceItIsEarned(t *testing.T) {
	const size = 4 * hugePage
	needsPromotion(t)
	var p Promoter
	used, half, fresh := smallPages(t, size, size), smallPages(t, size, size/2), smallPages(t, size, size)
	if p.Promote([][]byte{used, half}); hugeBytes(t, used) > 0 {
		t.Error("an array was moved before any kernel had run")
	}
	p.Earn(time.Now().Add(-time.Hour))
	if p.credit > time.Second {
		t.Errorf("a pause may take %v", p.credit)
	}
	p.credit = time.Hour // however slow the machine
	if p.Promote([][]byte{fresh, fresh}); hugeBytes(t, fresh) > 0 {
		t.Error("an array was moved on first sight")
	}
	p.credit = time.Hour
	p.Promote([][]byte{nil, half, used})
	if got := hugeBytes(t, used); got != size || bytes.Count(used, []byte{1}) != size {
		t.Errorf("%d bytes were moved, and %d kept their value", got, bytes.Count(used, []byte{1}))
	}
	if isWritten(half[size-hugePage:]) {
		t.Error("memory that was never touched has been taken")
	}
	if p.credit >= time.Hour {
		t.Error("moving has cost nothing")
	}
}

func TestAPassGoesOnWhereItStopped(t *testing.T) {
	needsPromotion(t)
	m, array := promotion{done: piece}, smallPages(t, 3*piece, 3*piece)
	if m.advance(array, time.Now().Add(-time.Hour)); hugeBytes(t, array) > 0 || m.done != piece {
		t.Errorf("after the deadline, %d bytes were moved and %d are done", hugeBytes(t, array), m.done)
	}
	if m.advance(array, time.Now().Add(time.Hour)); hugeBytes(t, array) != 2*piece {
		t.Errorf("%d bytes were moved, want the last %d", hugeBytes(t, array), 2*piece)
	}
}

func TestWhatIsWrittenLaterIsPromotedAfterARest(t *testing.T) {
	needsPromotion(t)
	var m promotion
	array, deadline := smallPages(t, piece, 0), time.Now().Add(time.Hour)
	m.advance(array, deadline)
	m.advance(array, deadline)
	copy(array, bytes.Repeat([]byte{1}, piece))
	for run, want := range []int{0, piece} {
		if m.advance(array, deadline); hugeBytes(t, array) != want {
			t.Errorf("run %d leaves %d bytes moved, want %d", run, hugeBytes(t, array), want)
		}
	}
}

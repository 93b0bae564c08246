//go:build amd64 || arm64

package memory

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// earlierHandler gets each SIGBUS that is not for a mapped file.
var earlierHandler uintptr //nolint:unused // the assembly reads it

// handlerAddress returns the address of the handler, which follows C's conventions.
func handlerAddress() uintptr

// action is the kernel's struct sigaction.
type action struct {
	handler uintptr
	_       [3]uint64 // the flags, the restorer and the mask, which stay the runtime's
}

// installHandler leaves things as they are if it cannot be done.
func installHandler() {
	const ignored = 1 // SIG_IGN, which follows SIG_DFL
	var a action
	if busAction(nil, &a) && a.handler > ignored {
		earlierHandler, a.handler = a.handler, handlerAddress()
		busAction(&a, nil)
	}
}

func busAction(set, get *action) (ok bool) {
	const maskSize = 8
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGBUS), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(get)), maskSize, 0, 0)
	return errno == 0
}

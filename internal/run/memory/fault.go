package memory

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// This file names the mapped file behind a fault.
//
// Touching a page that its file no longer has raises SIGBUS, in Go or in a C kernel, on
// any thread. The runtime cannot recover from that in C, and no Go code may run in a
// signal's handler. So a few instructions of assembly look the address up in a list,
// write a line that was made ready, and exit. Any other SIGBUS goes to the runtime.

// mapping is a range of addresses that a file is mapped at.
type mapping struct {
	start, end atomic.Uintptr // end is 0 while the entry is free
	line       string         // for the handler to write
	next       *mapping
	path       string
	needed     int64 // the size that the file must keep
}

var (
	// mappings heads a list that the handler reads without a lock, so entries are used
	// again and never unlinked.
	mappings     atomic.Pointer[mapping]
	mappingsLock sync.Mutex
	faultPrefix  string // empty unless a fault is to end the process
	// The handler is installed late, to come before any that an MPI library installs.
	handleFaults = sync.OnceFunc(installHandler)
)

// ExitOnFault makes the loss of a mapped file's pages end the process with status 1 and
// a line that starts with prefix, where it would otherwise crash. It is for a command to
// call before it maps anything, and takes effect on Linux.
func ExitOnFault(prefix string) { faultPrefix = prefix }

func lost(path string) error {
	return fmt.Errorf("%s shrank or became unreadable while it was mapped into memory; replace a file that is in use by renaming a new one over it", path)
}

// track lists bytes that were mapped from a file's offset on, until release is called.
func track(file *os.File, offset int64, bytes []byte) (release func()) {
	if faultPrefix == "" {
		return func() {}
	}
	handleFaults()
	mappingsLock.Lock()
	defer mappingsLock.Unlock()
	m := mappings.Load()
	for m != nil && m.end.Load() != 0 {
		m = m.next
	}
	if m == nil {
		m = &mapping{next: mappings.Load()}
		mappings.Store(m)
	}
	m.path, m.needed, m.line = file.Name(), offset+int64(len(bytes)), fmt.Sprintln(faultPrefix, lost(file.Name()))
	start := uintptr(unsafe.Pointer(unsafe.SliceData(bytes)))
	m.start.Store(start)
	m.end.Store(start + uintptr(len(bytes)))
	return func() { m.end.Store(0) }
}

// ExplainFault names the mapped file that has shrunk, if err is a system call's failure
// to read memory. It returns any other error as it is.
func ExplainFault(err error) error {
	if !errors.Is(err, syscall.EFAULT) {
		return err
	}
	mappingsLock.Lock()
	defer mappingsLock.Unlock()
	for m := mappings.Load(); m != nil; m = m.next {
		if info, err := os.Stat(m.path); err == nil && info.Size() < m.needed {
			return lost(m.path)
		}
	}
	return err
}

package loader

import (
	"bytes"
	"debug/elf"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// openAnonymous loads from a file that exists only in memory.
func openAnonymous(image []byte) (*Library, error) {
	fd, err := unix.MemfdCreate("taco-go-kernel", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "kernel")
	defer file.Close()
	if _, err := file.Write(image); err != nil {
		return nil, err
	}
	return load("/proc/self/fd", strconv.Itoa(fd))
}

// isWhole reports whether a library has all that the linker would map. Touching
// a page beyond its end would kill the process.
func isWhole(image []byte) bool {
	file, err := elf.NewFile(bytes.NewReader(image))
	return err == nil && !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Off+p.Filesz > uint64(len(image)) })
}

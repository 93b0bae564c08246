package loader

import (
	"bufio"
	"bytes"
	"debug/elf"
	"os"
	"slices"
	"strconv"
	"strings"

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

// cpuFeatures describes the first processor, as -march=native sees it.
func cpuFeatures() string {
	file, err := os.Open("/proc/cpuinfo")
	if err != nil {
		host, _ := os.Hostname() // with nothing to go by, share with no other machine
		return host
	}
	defer file.Close()
	var features strings.Builder
	for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
		switch key, _, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) {
		case "vendor_id", "cpu family", "model", "flags", "Features", "CPU implementer", "CPU part":
			features.WriteString(lines.Text())
		}
	}
	return features.String()
}

package loader

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// openAnonymous loads from a file that exists only in memory.
func openAnonymous(image []byte) (*Library, error) {
	fd, err := unix.MemfdCreate("taco-go-kernel", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	path := fmt.Sprint("/proc/self/fd/", fd)
	return load(os.NewFile(uintptr(fd), path), path, image)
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

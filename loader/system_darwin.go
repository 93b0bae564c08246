package loader

import (
	"errors"

	"golang.org/x/sys/unix"
)

func openAnonymous([]byte) (*Library, error) { return nil, errors.ErrUnsupported }

func cpuFeatures() string {
	brand, _ := unix.Sysctl("machdep.cpu.brand_string") // empty is no worse than unknown
	return brand
}

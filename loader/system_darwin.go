package loader

import (
	"errors"

	"golang.org/x/sys/unix"
)

func openAnonymous([]byte) (*Library, error) { return nil, errors.ErrUnsupported }

// isWhole leaves the rest to the linker, which here checks a library's size itself.
func isWhole(image []byte) bool { return len(image) > 0 }

func cpuFeatures() string {
	brand, _ := unix.Sysctl("machdep.cpu.brand_string") // empty is no worse than unknown
	return brand
}

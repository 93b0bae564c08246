package target

import (
	"strings"

	"golang.org/x/sys/unix"
)

// hostProcessor describes the processor by its brand, which settles its features.
func hostProcessor() (model, features string) {
	brand, _ := unix.Sysctl("machdep.cpu.brand_string") // empty is no worse than unknown
	return brand, "brand:" + strings.ReplaceAll(brand, " ", "-")
}

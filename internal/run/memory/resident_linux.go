package memory

import (
	"fmt"
	"os"
)

// Resident returns the bytes of the process that are in memory now, or 0 if that is unknown.
func Resident() int64 {
	var size, pages int64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &size, &pages)
	return pages * int64(os.Getpagesize())
}

package target

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
)

func hostCaches() Machine { return readCaches(os.DirFS("/sys/devices/system/cpu/cpu0/cache")) }

// readCaches reads the folder in which the kernel lists what a processor reports of its
// caches, from the first level out. It leaves zero what it cannot read.
func readCaches(folder fs.FS) (m Machine) {
	caches, _ := fs.Glob(folder, "index*") // the pattern is well formed
	for _, cache := range caches {
		field := func(name string) string {
			text, _ := fs.ReadFile(folder, cache+"/"+name) // a missing field reads as empty
			return strings.TrimSpace(string(text))
		}
		var kibibytes, line int
		if _, err := fmt.Sscanf(field("size")+" "+field("coherency_line_size"), "%dK %d", &kibibytes, &line); err != nil || field("type") == "Instruction" {
			continue
		}
		if m.LastLevel = max(m.LastLevel, kibibytes<<10); field("level") == "1" {
			m.L1, m.CacheLine = kibibytes<<10, line
		} else if field("level") == "2" {
			m.L2 = kibibytes << 10
		}
	}
	return m
}

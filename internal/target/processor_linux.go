package target

import (
	"bufio"
	"os"
	"strings"
)

// hostProcessor describes the first processor, as -march=native sees it.
func hostProcessor() (model, features string) {
	var parts []string
	if file, err := os.Open("/proc/cpuinfo"); err == nil {
		defer file.Close()
		for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
			switch key, value, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) {
			case "vendor_id", "cpu family", "model", "CPU implementer", "CPU part":
				parts = append(parts, strings.TrimSpace(value))
			case "flags", "Features":
				features = strings.TrimSpace(value)
			}
		}
	}
	if features == "" { // with nothing to go by, share with no other machine
		name, _ := os.Hostname()
		features = "host:" + name
	}
	return strings.Join(parts, " "), features
}

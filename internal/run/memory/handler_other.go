//go:build !linux || !(amd64 || arm64)

package memory

// installHandler has no handler for this system, so a fault is the runtime's to report.
func installHandler() {}

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"
)

// commandSite is a folder with the command and its data.
type commandSite struct{ dir, program string }

func newSite(b *testing.B) commandSite {
	site := commandSite{dir: b.TempDir()}
	site.program = filepath.Join(site.dir, "taco-go")
	if output, err := exec.Command("go", "build", "-o", site.program, "../cmd/taco-go").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return site
}

// run returns how long a command takes, and the peak memory of its largest process.
func (s commandSite) run(b *testing.B, cmd *exec.Cmd) (time.Duration, int64) {
	// Linux starts a child's peak at its parent's, which earlier benchmarks may have raised.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	cmd.Dir, cmd.Env = s.dir, append(cmd.Environ(), "TACO_CACHE_DIR="+filepath.Join(s.dir, "kernels"))
	start := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	elapsed := time.Since(start)
	// Replacing a large file would add the time to delete it to the next run.
	results, _ := filepath.Glob(filepath.Join(s.dir, "[MS].*"))
	for _, result := range results {
		if err := os.RemoveAll(result); err != nil {
			b.Fatal(err)
		}
	}
	return elapsed, peakOf(cmd)
}

// peakOf returns the most bytes that a finished command held.
func peakOf(cmd *exec.Cmd) int64 {
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" { // which alone counts bytes
		peak *= 1024
	}
	return peak
}

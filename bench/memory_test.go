package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/taco-go/taco"
)

// BenchmarkMemory runs whole commands. It reports the peak memory on one thread, how many
// times that is needed on 32, and how many times for ten times the entries.
func BenchmarkMemory(b *testing.B) {
	const rows = 1 << 20
	site := newSite(b)
	for name, size := range map[string]int{"small.npz": rows, "large.npz": 10 * rows} {
		if err := taco.Write(filepath.Join(site.dir, name), banded(b, size)); err != nil {
			b.Fatal(err)
		}
	}
	for _, job := range []struct {
		name string
		args []string
	}{
		{"spmvt", []string{"y(j) = A(i,j) * x(i)", "-g=x:r"}},
		{"add", []string{"C(i,j) = A(i,j) + A(i,j-1)"}},
		{"transpose", []string{"C(i,j) = A(j,i)"}},
		{"spgemm", []string{spgemm}},
		{"masked", []string{"C(i,j) = A(i,j) * A(i,k) * A(k,j)"}},
		{"sddmm", []string{sddmm, "-g=U:r", "-g=V:r", "-d=k:8"}},
	} {
		b.Run(job.name, func(b *testing.B) {
			peak := func(file string, threads int) float64 {
				_, bytes := site.run(b, exec.Command(site.program, append([]string{"-i=A:" + file, fmt.Sprint("-nthreads=", threads)}, job.args...)...))
				return float64(bytes)
			}
			peak("small.npz", 1) // which compiles, and so has the compiler's peak
			for b.Loop() {
				base := peak("small.npz", 1)
				b.ReportMetric(base/(1<<20), "peak-MiB")
				b.ReportMetric(peak("small.npz", 32)/base, "times-on-32-threads")
				b.ReportMetric(peak("large.npz", 1)/base, "times-on-10x-entries")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

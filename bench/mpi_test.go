package bench

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/taco-go/taco/internal/cluster/ranks/rankstest"
)

// rankJobs are command lines over two tensors of 20 million entries.
var rankJobs = []struct {
	name string
	args []string
}{
	{"MTTKRP0", []string{"M(i,r) = B(i,j,k) * U(j,r) * V(k,r)", "-i=B:B.bspnpy", "-g=U:r", "-g=V:r", "-d=r:32", "-o=M:M.npy"}},
	{"MTTKRP1", []string{"M(j,r) = B(i,j,k) * U(i,r) * V(k,r)", "-i=B:B.bspnpy", "-g=U:r", "-g=V:r", "-d=r:32", "-o=M:M.npy"}},
	{"MTTKRP2", []string{"M(k,r) = B(i,j,k) * U(i,r) * V(j,r)", "-i=B:B.bspnpy", "-g=U:r", "-g=V:r", "-d=r:32", "-o=M:M.npy"}},
	{"AllModesRank256", []string{"U(i,r) = B(i,j,k) * V(j,r) * W(k,r); V(j,r) = B(i,j,k) * U(i,r) * W(k,r); W(k,r) = B(i,j,k) * U(i,r) * V(j,r)",
		"-i=B:B.bspnpy", "-g=V:r", "-g=W:r", "-d=r:256", "-o=W:M.npy"}},
	{"Add", []string{"S(i,j,k) = B(i,j,k) + C(i,j,k)", "-i=B:B.bspnpy", "-i=C:C.bspnpy", "-o=S:S.bspnpy"}},
	{"Xor", []string{"S(i,j,k) = logical_xor(B(i,j,k), C(i,j,k))", "-i=B:B.bspnpy", "-i=C:C.bspnpy", "-o=S:S.bspnpy"}},
	{"MTTKRPFromText", []string{"M(j,r) = B(i,j,k) * U(i,r) * V(k,r)", "-i=B:B.tns", "-g=U:r", "-g=V:r", "-d=r:32", "-o=M:M.tns"}},
	{"TextToText", []string{"S(i,j,k) = 2 * B(i,j,k)", "-i=B:B.tns", "-o=S:S.tns"}},
}

// BenchmarkRanks runs whole commands, with their reading and writing, on ranks of one
// thread each. It reports how much faster 2 ranks are than one process, and the peak
// memory of the largest of 4 ranks as a percentage of one process's.
func BenchmarkRanks(b *testing.B) {
	site := newSite(b)
	for seed, name := range []string{"B", "C"} {
		site.run(b, exec.Command(site.program, "T(i,j,k) = G(i,j,k)", "-d=G:4000,1000,5000", "-g=G:s:0.001", fmt.Sprint("-seed=", seed), "-o=T:"+name+".bspnpy"))
	}
	site.run(b, exec.Command(site.program, "convert", "B.bspnpy", "B.tns"))
	for _, launcher := range rankstest.Launchers {
		for _, job := range rankJobs {
			b.Run(launcher.Name+"/"+job.name, func(b *testing.B) {
				launcher.Require(b)
				line := append([]string{site.program, "-nthreads=1"}, job.args...)
				alone := func() (time.Duration, int64) { return site.run(b, exec.Command(line[0], line[1:]...)) }
				onRanks := func(size int) (time.Duration, int64) { return site.run(b, launcher.Command(b, size, line...)) }
				// The first runs compile the kernels.
				alone()
				onRanks(2)
				_, quarter := onRanks(4)
				var one, two []time.Duration
				var whole int64
				for b.Loop() {
					elapsed, peak := alone()
					one, whole = append(one, elapsed), peak
					elapsed, _ = onRanks(2)
					two = append(two, elapsed)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(slices.Min(one).Seconds(), "s-alone")
				b.ReportMetric(slices.Min(one).Seconds()/slices.Min(two).Seconds(), "speedup-on-2")
				b.ReportMetric(100*float64(quarter)/float64(whole), "%memory-on-4")
			})
		}
	}
}

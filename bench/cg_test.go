package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testenv"
)

const conjugateGradients = `
	q(i)  = A(i,j) * p(j)
	alpha = rr / sum[i](p(i) * q(i))
	x(i) += alpha * p(i)
	r(i)  = r(i) - alpha * q(i)
	old   = rr
	rr    = r(i) * r(i)
	p(i)  = r(i) + rr / old * p(i)`

// BenchmarkConjugateGradients times one iteration on a grid's Laplacian with 201,201 entries.
//
// The metered runs report as %outside the share of the wall time in which no kernel
// runs on any thread. The clock is read in C, so all that Go does counts as outside,
// the calls into C included. The plain runs show how little the meter itself costs.
func BenchmarkConjugateGradients(b *testing.B) {
	const side = 201
	a := gridLaplacian(side)
	for _, threads := range []int{1, 2} {
		config := taco.Config{Threads: threads, MaxCacheBytes: -1}
		b.Run(fmt.Sprintf("threads=%d/plain", threads), func(b *testing.B) { iterate(b, config, a, new(kernelMeter)) })
		b.Run(fmt.Sprintf("threads=%d/metered", threads), func(b *testing.B) {
			meter, metered := newKernelMeter(b), config
			metered.CompilerFlags = meter.flags(b)
			iterate(b, metered, a, meter)
			b.ReportMetric(100*(1-float64(meter.busy.Load())/float64(b.Elapsed())), "%outside")
			b.ReportMetric(float64(meter.calls.Load())/float64(b.N), "calls/op")
		})
	}
}

func iterate(b *testing.B, config taco.Config, a *taco.Tensor, meter *kernelMeter) {
	engine := taco.NewEngine(config)
	defer engine.Close()
	step, rows := testenv.Must(engine.Prepare(conjugateGradients)), a.Shape()[0]
	state := taco.Tensors{"A": a}
	// Starting again before it converges keeps the numbers clear of the slow subnormal range.
	restart := func() {
		for _, name := range []string{"x", "r", "p"} {
			state[name] = formats.Vector(slices.Repeat([]float64{1}, rows))
		}
		state["rr"] = formats.Scalar(float64(rows))
	}
	advance := func() {
		if err := step.Update(b.Context(), state); err != nil {
			b.Fatal(err)
		}
	}
	restart()
	advance()
	meter.busy.Store(0)
	meter.calls.Store(0)
	b.ReportAllocs()
	for n := 1; b.Loop(); n++ {
		if advance(); n%400 == 0 {
			b.StopTimer()
			restart()
			b.StartTimer()
		}
	}
}

func gridLaplacian(side int) *taco.Tensor {
	a := formats.NewBuilder[float64](side*side, side*side)
	for node := range side * side {
		a.Add(4, node, node)
		for neighbor, exists := range map[int]bool{node - 1: node%side > 0, node - side: node >= side} {
			if exists {
				a.Add(-1, node, neighbor)
				a.Add(-1, neighbor, node)
			}
		}
	}
	return testenv.Must(a.Build("csr"))
}

// kernelMeter is the memory that meterSource updates.
type kernelMeter struct{ running, busy, calls atomic.Int64 }

// The C compiler calls these on the way into and out of every function in a kernel's file.
const meterSource = `
#include <stdint.h>
#include <time.h>
#define HOOK __attribute__((no_instrument_function, visibility("hidden")))
#define ADD(field, amount) __atomic_add_fetch((int64_t *)%#x + field, amount, __ATOMIC_SEQ_CST)
enum { RUNNING, BUSY, CALLS };
HOOK int64_t meter_now(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
HOOK void __cyg_profile_func_enter(void *function, void *caller) {
	ADD(CALLS, 1);
	if (ADD(RUNNING, 1) == 1) ADD(BUSY, -meter_now());
}
HOOK void __cyg_profile_func_exit(void *function, void *caller) {
	if (ADD(RUNNING, -1) == 0) ADD(BUSY, meter_now());
}
`

// newKernelMeter maps the meter outside Go's heap, since kernels hold its address.
func newKernelMeter(b *testing.B) *kernelMeter {
	page := testenv.Must(unix.Mmap(-1, 0, os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE))
	b.Cleanup(func() { _ = unix.Munmap(page) })
	return (*kernelMeter)(unsafe.Pointer(&page[0]))
}

// flags returns the compiler flags under which kernels report to m.
func (m *kernelMeter) flags(b *testing.B) []string {
	header := filepath.Join(b.TempDir(), "meter.h")
	if err := os.WriteFile(header, fmt.Appendf(nil, meterSource, uintptr(unsafe.Pointer(m))), 0o600); err != nil {
		b.Fatal(err)
	}
	return []string{"-finstrument-functions", "-include", header}
}

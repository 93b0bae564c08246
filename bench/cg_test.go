package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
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
// the calls into C included. %outside-median is that share in the median iteration,
// which a busy machine disturbs less. The plain runs show what the meter itself costs.
func BenchmarkConjugateGradients(b *testing.B) {
	const side = 201
	a := gridLaplacian(side)
	for _, threads := range []int{1, 2} {
		config := taco.Config{Threads: threads, MaxCacheBytes: -1}
		b.Run(fmt.Sprintf("threads=%d/plain", threads), func(b *testing.B) {
			next := iterations(b, config, a)
			for b.Loop() {
				next()
			}
		})
		b.Run(fmt.Sprintf("threads=%d/metered", threads), func(b *testing.B) {
			meter, metered := newKernelMeter(b), config
			metered.CompilerFlags = meter.flags(b)
			meter.measure(b, iterations(b, metered, a))
		})
	}
}

// iterations compiles the kernels, and returns a function that runs the next iteration.
func iterations(b *testing.B, config taco.Config, a *taco.Tensor) (next func()) {
	engine := taco.NewEngine(config)
	b.Cleanup(func() { _ = engine.Close() })
	step, rows := testenv.Must(engine.Prepare(conjugateGradients)), a.Shape()[0]
	ones, done := slices.Repeat([]float64{1}, rows), 0
	x, r, p := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	state := taco.Tensors{"A": a, "x": formats.Vector(x), "r": formats.Vector(r), "p": formats.Vector(p)}
	next = func() {
		// Starting again before it converges keeps clear of the slow subnormal numbers.
		if done++; done%400 == 1 {
			clear(x)
			copy(r, ones)
			copy(p, ones)
			state["rr"] = formats.Scalar(float64(rows))
		}
		if err := step.Update(b.Context(), state); err != nil {
			b.Fatal(err)
		}
	}
	next()
	return next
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
type kernelMeter struct{ running, busy atomic.Int64 }

// The C compiler calls these on the way into and out of every function in a kernel's file.
const meterSource = `
#include <stdint.h>
#include <time.h>
#define HOOK __attribute__((no_instrument_function, visibility("hidden")))
#define ADD(field, amount) __atomic_add_fetch((int64_t *)%#x + field, amount, __ATOMIC_SEQ_CST)
enum { RUNNING, BUSY };
HOOK int64_t meter_now(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
HOOK void __cyg_profile_func_enter(void *function, void *caller) {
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
	// Helpers are left out, or the meter would slow the inner loops and flatter the share. That takes gcc.
	return []string{"-finstrument-functions", "-finstrument-functions-exclude-function-list=taco_", "-include", header}
}

// measure calls next as the benchmark's loop, and reports its time outside kernels.
func (m *kernelMeter) measure(b *testing.B, next func()) {
	var inside time.Duration
	var shares []float64
	m.busy.Store(0)
	for b.Loop() {
		start := time.Now()
		next()
		took, busy := time.Since(start), time.Duration(m.busy.Swap(0))
		inside, shares = inside+busy, append(shares, 1-float64(busy)/float64(took))
	}
	slices.Sort(shares)
	b.ReportMetric(100*(1-float64(inside)/float64(b.Elapsed())), "%outside")
	b.ReportMetric(100*shares[len(shares)/2], "%outside-median")
}

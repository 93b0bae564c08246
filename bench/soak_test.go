package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/run/memory"
)

// soak pushes more kernels through a cache than it holds, from many goroutines.
type soak struct {
	kernels, capacity int
	loads             int64
	checkpoint        int64 // the loads after which nothing may grow
}

const soakGoroutines = 8

// BenchmarkSoak fails if the process grows between its first tenth and its end.
func BenchmarkSoak(b *testing.B) {
	for b.Loop() {
		early, late := soak{kernels: 200, capacity: 16, loads: 5000, checkpoint: 500}.run(b)
		for n, gauge := range gauges {
			b.ReportMetric(float64(early[n]), gauge.name+"-early")
			b.ReportMetric(float64(late[n]), gauge.name+"-end")
		}
	}
}

func TestSoak(t *testing.T) {
	soak{kernels: 16, capacity: 4, loads: 1000, checkpoint: 100}.run(t)
}

// gauges lists what must stay flat. The slack allows for the runtime's own ebb and
// flow; a leak of one mapping or descriptor in ten loads is beyond it.
var gauges = []struct {
	name  string
	slack int
	read  func() int
}{
	{"resident-KiB", 4 << 10, func() int { return int(memory.Resident() >> 10) }},
	{"mappings", 48, func() int {
		text, _ := os.ReadFile("/proc/self/maps")
		return strings.Count(string(text), "\n")
	}},
	{"descriptors", 0, func() int { return entriesIn("/proc/self/fd") }},
	{"threads", soakGoroutines, func() int { return entriesIn("/proc/self/task") }},
}

func entriesIn(dir string) int {
	entries, _ := os.ReadDir(dir)
	return len(entries)
}

func readGauges() (readings []int) {
	debug.FreeOSMemory()
	for _, gauge := range gauges {
		readings = append(readings, gauge.read())
	}
	return readings
}

// soakProgram returns the nth of a family with a kernel each, and its meaning. The
// digits of n choose how to wrap x, time after time.
func soakProgram(n int) (string, func(x, y float64) float64) {
	if n == 0 {
		return "x(i)", func(x, _ float64) float64 { return x }
	}
	wrappers := []struct {
		text  string
		apply func(inner, y float64) float64
	}{
		{"(%s - y(i))", func(inner, y float64) float64 { return inner - y }},
		{"(%s * y(i))", func(inner, y float64) float64 { return inner * y }},
		{"max(%s, y(i))", func(inner, y float64) float64 { return max(inner, y) }},
		{"(y(i) - 3 * %s)", func(inner, y float64) float64 { return y - 3*inner }},
	}
	wrapper := wrappers[(n-1)%len(wrappers)]
	text, inner := soakProgram((n - 1) / len(wrappers))
	return fmt.Sprintf(wrapper.text, text), func(x, y float64) float64 { return wrapper.apply(inner(x, y), y) }
}

// evaluate runs the nth program on fresh data of a random size, and checks the result.
// The sizes share a plan, so that the bounded tables of plans are full by the checkpoint.
func (soak) evaluate(tb testing.TB, engine *taco.Engine, n int) {
	text, meaning := soakProgram(n)
	var x, y, want []float64
	for i := range 32 + rand.IntN(32) {
		x, y = append(x, float64(rand.IntN(19)-9)), append(y, float64(rand.IntN(19)-9))
		want = append(want, meaning(x[i], y[i]))
	}
	result, err := engine.Eval(tb.Context(), "z(i) = "+text, taco.Tensors{"x": formats.Vector(x), "y": formats.Vector(y)})
	if err != nil {
		tb.Error(err)
	} else if got, err := formats.Values[float64](result); err != nil || !slices.Equal(got, want) {
		tb.Errorf("%s: got %v and error %v, want %v", text, got, err, want)
	}
}

// until goes on until there have been so many loads. Each goroutine goes round the
// programs from a start of its own.
func (s soak) until(tb testing.TB, engine *taco.Engine, loads int64) {
	var all sync.WaitGroup
	for worker := range soakGoroutines {
		all.Go(func() {
			for n := 0; !tb.Failed() && (engine.Stats().Misses < loads || n <= s.kernels/soakGoroutines); n++ {
				s.evaluate(tb, engine, (worker*s.kernels/soakGoroutines+n)%s.kernels)
			}
		})
	}
	all.Wait()
}

func (s soak) run(tb testing.TB) (early, late []int) {
	if runtime.GOOS != "linux" {
		tb.Skip("the gauges are read from /proc")
	}
	tb.Setenv("TACO_INTERPRET", "")
	engine := taco.NewEngine(taco.Config{MaxKernels: s.capacity, CacheDir: filepath.Join(tb.TempDir(), "kernels"), Warn: func(err error) { tb.Error(err) }})
	defer engine.Close()
	s.until(tb, engine, s.checkpoint)
	early = readGauges()
	s.until(tb, engine, s.loads)
	late = readGauges()
	for n, gauge := range gauges {
		// The detector's own memory grows with every address that it sees.
		if late[n] > early[n]+gauge.slack && (n > 0 || !raceDetector) {
			tb.Errorf("%s grew from %d to %d", gauge.name, early[n], late[n])
		}
	}
	stats := engine.Stats()
	if tb.Logf("%+v", stats); stats.Compiles != int64(s.kernels) || stats.Loaded != int64(s.capacity) || stats.Evictions != stats.Misses-stats.Loaded {
		tb.Errorf("want %d compiles, %d kernels loaded, and all the rest evicted", s.kernels, s.capacity)
	}
	if engine.Close(); engine.Stats().Loaded != 0 {
		tb.Errorf("%d kernels outlive Close", engine.Stats().Loaded)
	}
	return early, late
}

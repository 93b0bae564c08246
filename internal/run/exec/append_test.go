package exec_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func newEngine(t *testing.T, config engine.Config) *engine.Engine {
	config.MaxCacheBytes = -1
	eng := engine.New(config)
	t.Cleanup(func() { _ = eng.Close() })
	return eng
}

// scattered returns a compressed tensor in which most coordinates of each mode are unused.
func scattered(seed uint64, dims []int) *formats.Tensor {
	const entries = 60
	random := rand.New(rand.NewPCG(seed, 0))
	coords, values := make([][]int, len(dims)), make([]float64, entries)
	for n := range values {
		for mode, extent := range dims {
			coords[mode] = append(coords[mode], extent-1-random.IntN(1+random.IntN(extent)))
		}
		values[n] = float64(random.IntN(3))
	}
	return testenv.Must(formats.FromEntries("csf", dims, coords, values))
}

// arrays spells all that a tensor stores.
func arrays(t *formats.Tensor) string {
	inner := opaque.Open(t)
	return fmt.Sprint(inner.Format, inner.Levels, inner.Values, inner.Fill)
}

// A result in any format is appended to directly, and has the arrays that converting a
// compressed result gives.
func TestEveryFormatIsWrittenDirectly(t *testing.T) {
	engines := []*engine.Engine{
		newEngine(t, engine.Config{Interpret: true}),
		newEngine(t, engine.Config{Interpret: true, Threads: 3, AlwaysChunk: true}),
		newEngine(t, engine.Config{Threads: 3, AlwaysChunk: true}),
	}
	for n, format := range []string{"sd", "dsd", "dsdd", "dds", "sds", "sdd", "ssd", "uqd", "duq", "suq", "uqs", "sdsd", "uqds"} {
		dims, at := []int{90, 5, 4, 3}[:len(format)], "("+"i,j,k,l"[:2*len(format)-1]+")"
		for k, text := range []string{"C@ = A@ * B@", "C@ = A@ + B@", "C@ = exp(A@ - B@)"} {
			text = strings.ReplaceAll(text, "@", at)
			for e, eng := range engines {
				if e < 2 || testenv.Sampled(n+k, 13) {
					checkDirect(t, eng, text, format, engine.Tensors{"A": scattered(1, dims), "B": scattered(2, dims)})
				}
			}
		}
	}
}

func checkDirect(t *testing.T, eng *engine.Engine, text, format string, operands engine.Tensors) {
	program := testenv.Must(eng.Prepare(text, engine.Format("C", format)))
	if plan := testenv.Must(program.Explain(operands)); strings.Contains(plan, "step 2") || !strings.Contains(plan, "in format "+format+", appended") {
		t.Errorf("%s is not written directly:\n%s", format, plan)
	}
	compressed := testenv.Must(newEngine(t, engine.Config{Interpret: true}).Prepare(text, engine.Format("C", "csf")))
	got := new(formats.Tensor)
	var values *byte
	for round := range 2 {
		if round > 0 {
			values = unsafe.SliceData(opaque.Open(got).Lend().Values.Bytes) // a new index would now come with new values
			opaque.Open(got).Values.Fill(scalar.Of(7.0))
			opaque.Open(operands["A"]).Values.Fill(scalar.Of(2.0))
		}
		if err := program.Refill(t.Context(), got, operands); err != nil {
			t.Fatal(err)
		}
		if round > 0 && !strings.Contains(text, "exp") && values != unsafe.SliceData(opaque.Open(got).Values.Bytes) {
			t.Errorf("%s in %s: Refill built the index again", text, format)
		}
		want := testenv.Must(testenv.Must(compressed.Run(t.Context(), operands)).Convert(format))
		if arrays(got) != arrays(want) {
			t.Errorf("%s in %s, round %d:\n%s\nwant\n%s", text, format, round, arrays(got), arrays(want))
		}
	}
}

// Each row of these results would take 8 MiB, and the bound is a row for each of the operands'.
func TestOnlyBlocksWithEntriesTakeMemory(t *testing.T) {
	for _, c := range []struct{ width, shared int }{{1 << 20, 1}, {1 << 60, 0}} {
		operands := engine.Tensors{}
		for column, name := range []string{"A", "B"} {
			coords, values := [][]int{make([]int, 20), make([]int, 20)}, make([]float64, 20)
			for n := range values {
				if coords[0][n], values[n] = n, 1; n >= c.shared {
					coords[1][n] = column
				}
			}
			operands[name] = testenv.Must(formats.FromEntries("dcsr", []int{20, c.width}, coords, values))
		}
		for _, chunked := range []bool{false, true} {
			eng := newEngine(t, engine.Config{Interpret: true, Threads: 3, AlwaysChunk: chunked})
			program := testenv.Must(eng.Prepare("C(i,j) = A(i,j) * B(i,j)", engine.Format("C", "sd")))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			got := testenv.Must(program.Run(t.Context(), operands))
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; got.Stored() != c.shared*c.width || allocated > 12<<20 {
				t.Errorf("width %d, chunked %v: %d stored, in %d bytes", c.width, chunked, got.Stored(), allocated)
			}
		}
	}
}

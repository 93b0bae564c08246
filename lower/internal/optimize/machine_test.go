package optimize_test

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

// machines are processors of each kind, with the lengths that kernels over float64 should have on them.
var machines = []struct {
	name string
	target.Machine
	halfBlock, accumulators, rowPrefetch, rowsAhead, entriesAhead, uncached int
}{
	{"SSE2", target.Machine{VectorBytes: 16, VectorRegisters: 16, CacheLine: 64, L1: 16 << 10, LastLevel: 2 << 20, Streams: true}, 8, 4, 32, 12, 256, 3 << 17},
	{"AVX2", target.Typical, 16, 8, 32, 24, 512, 3 << 21},
	{"AVX-512", target.Machine{VectorBytes: 64, VectorRegisters: 32, CacheLine: 64, L1: 48 << 10, LastLevel: 64 << 20, Streams: true}, 32, 16, 32, 36, 768, 3 << 22},
	{"NEON", target.Machine{VectorBytes: 16, VectorRegisters: 32, CacheLine: 128, L1: 128 << 10, LastLevel: 8 << 20, Streams: true}, 16, 4, 64, 48, 2048, 3 << 19},
}

func TestLengthsFollowTheMachine(t *testing.T) {
	for _, m := range machines {
		config := engine.Config{Target: m.Machine}
		for _, c := range []struct {
			program, settings, pattern string
			want                       int
		}{
			{matMul, "f=A:ds", `sum_j_low \[(\d+)\]`, m.halfBlock},
			{matVec, "", `sum_j_lanes \[(\d+)\]`, m.accumulators},
			{sampled, "f=M:ds f=C:ds", `prefetch minimum\(k_extent, (\d+)\)`, m.rowPrefetch},
			{matMul, "f=A:ds", `B_vals\[\W*(?:index\()?A2_crd\[A2_p \+ (\d+)\]`, m.rowsAhead},
			{matVec, "f=A:ds", `A2_begin \+ (\d+)`, m.entriesAhead},
			{sum, "", `non-temporal if .*?size >= (\d+)`, m.uncached},
		} {
			dumps := testplan.Dumps(t, config, c.program, c.settings)
			text := dumps["optimize"] + dumps["emit"]
			if found := regexp.MustCompile(c.pattern).FindStringSubmatch(text); found == nil || found[1] != fmt.Sprint(c.want) {
				t.Errorf("on %s, %s should match %d in\n%s", m.name, c.pattern, c.want, text)
			}
		}
		if unit := codegen.Unit(testplan.Plan(t, config, sampled, "f=M:ds f=C:ds")); !strings.Contains(unit, fmt.Sprintf("byte += %d)", m.CacheLine)) {
			t.Errorf("on %s, a prefetch does not go line by line in\n%s", m.name, unit)
		}
	}
}

// integers returns a matrix of small whole numbers, whose sums are exact. A third of them are 0.
func integers[T float32 | float64 | int16](rows, columns int, format string) *formats.Tensor {
	builder := formats.NewBuilder[T](rows, columns)
	for n := range rows * columns {
		if n%3 != 1 {
			builder.Add(T(n*n%13-4), n/columns, n%columns)
		}
	}
	return testenv.Must(builder.Build(format))
}

// TestResultsAreRightForEachMachine compiles for the host what is shaped for others, and
// compares it with the interpreter's plain loops at each width around those of the blocks.
func TestResultsAreRightForEachMachine(t *testing.T) {
	const side = 5
	widths := []int{4099} // a row of which no stream's buffer holds
	for width := range 136 {
		widths = append(widths, width+1)
	}
	for n, m := range machines {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			m.LastLevel, m.FollowsRows = 256, n%2 == 1 // so that wide results bypass the caches
			eng := engine.New(engine.Config{Target: m.Machine, MaxCacheBytes: -1})
			defer eng.Close()
			for k, matrix := range []func(int, int, string) *formats.Tensor{integers[float64], integers[float32], integers[int16]} {
				for at := 0; at < len(widths) && testenv.Sampled(n+k, 3); at++ {
					width := widths[at]
					operands := engine.Tensors{"A": matrix(side, side, "csr"), "B": matrix(side, width, "dense")}
					for _, program := range []string{matMul, "C(i,j) = A(i,j) * B(i,k) * B(j,k)", "y(i) = min[j](B(i,j))",
						"C(i,j) = B(i,j) > 2", "C(i,k) = where(i != 2, A(i,j) * B(j,k), 0)"} {
						checkResult(t, eng, program, operands)
					}
				}
			}
		})
	}
}

// Odd widths start a row at each place in a vector, and so do the chunks of three threads.
func TestResultsAreRightPastTheCachesAndThroughThem(t *testing.T) {
	const side = 19
	tiny, strict := target.Typical, []string{"-Wall", "-Werror"}
	tiny.LastLevel = 256
	configs := []engine.Config{{Target: tiny, AlwaysChunk: true, CompilerFlags: strict}, {Target: target.Typical}}
	if runtime.GOARCH == "amd64" {
		configs = append(configs, engine.Config{Target: tiny, CompilerFlags: append(strict, "-mno-avx2")})
	}
	for _, config := range configs {
		config.Threads, config.MaxCacheBytes = 3, -1
		eng := engine.New(config)
		for _, matrix := range []func(int, int, string) *formats.Tensor{integers[float64], integers[float32]} {
			for width := 7; width < 82; width++ {
				checkResult(t, eng, matMul, engine.Tensors{"A": matrix(side, side, "csr"), "B": matrix(side, width, "dense")})
			}
		}
		eng.Close()
	}
}

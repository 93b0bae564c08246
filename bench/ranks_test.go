package bench

import (
	"math"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// BenchmarkEveryRank looks for cliffs in SpMM. At each rank from 1 to 130 it times a product that
// moves the same number of bytes, far more than the caches hold: the matrix, the dense operand and
// the result, once each. It reports the best rank's speed, and the worst rank's cost over the best's.
func BenchmarkEveryRank(b *testing.B) {
	b.Run("float32", everyRank[float32])
	b.Run("float64", everyRank[float64])
}

func everyRank[T float32 | float64](b *testing.B) {
	const ranks, moved, perRow = 130, 256 << 20, 7
	engine := taco.NewEngine(taco.Config{MaxCacheBytes: -1})
	defer engine.Close()
	program := testenv.Must(engine.Prepare(spmm))
	size := int(unsafe.Sizeof(T(0)))
	in := testenv.Must(formats.Values[T](randomDense[T](moved / size / 2)))
	out := slices.Clone(in)
	costs := slices.Repeat([]float64{math.Inf(1)}, ranks) // in ns a byte

	// Each rank keeps the least of its times, which are spread over rounds, since a shared host slows whole seconds.
	const rounds, runs = 8, 2
	for range b.N * rounds {
		for rank := 1; rank <= ranks; rank++ {
			rows := moved / (4 + perRow*(4+size) + 2*rank*size)
			operands := taco.Tensors{"A": stencil[T](rows), "U": testenv.Must(formats.Dense(in[:rows*rank], rows, rank))}
			result := testenv.Must(formats.Dense(out[:rows*rank], rows, rank))
			for range runs {
				start := time.Now()
				if err := program.RunInto(b.Context(), result, operands); err != nil {
					b.Fatal(err)
				}
				costs[rank-1] = min(costs[rank-1], float64(time.Since(start).Nanoseconds())/moved)
			}
		}
	}
	best, worst := slices.Min(costs), slices.Max(costs)
	for n := range costs {
		costs[n] /= best
	}
	b.Logf("each rank's cost over the best: %.2f", costs)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1/best, "best-GB/s")
	b.ReportMetric(worst/best, "worst/best")
	b.ReportMetric(float64(1+slices.Index(costs, worst/best)), "worst-rank")
}

// stencil returns the mean of seven points on a torus of so many nodes.
func stencil[T float32 | float64](nodes int) *taco.Tensor {
	side := int(math.Cbrt(float64(nodes)))
	steps := []int{-side * side, -side, -1, 0, 1, side, side * side}
	level := formats.Level{Pos: make([]int64, nodes+1), Crd32: make([]int32, 0, nodes*len(steps))}
	for node := range nodes {
		for _, step := range steps {
			level.Crd32 = append(level.Crd32, int32(node+step))
		}
		if row := level.Crd32[level.Pos[node]:]; node < side*side || node >= nodes-side*side {
			for n := range row {
				row[n] = (row[n] + int32(nodes)) % int32(nodes)
			}
			slices.Sort(row)
		}
		level.Pos[node+1] = int64(len(level.Crd32))
	}
	return testenv.Must(formats.FromLevels("ds", []int{nodes, nodes}, []formats.Level{{}, level}, slices.Repeat([]T{1.0 / 7}, len(level.Crd32))))
}

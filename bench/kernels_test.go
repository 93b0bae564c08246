package bench

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

var matrices = flag.String("matrices", "", "a glob of matrix files for BenchmarkSmall, in place of generated ones")

const (
	spmv   = "y(i) = A(i,j) * x(j)"
	spmm   = "C(i,k) = A(i,j) * U(j,k)"
	sddmm  = "C(i,j) = A(i,j) * U(i,k) * V(j,k)"
	spgemm = "C(i,j) = A(i,k) * A(k,j)"
	mttkrp = "C(i,l) = A(i,j,k) * U(j,l) * V(k,l)"

	graphNodes, graphEdges = 1 << 18, 4 << 20
)

// timeProgram times whole evaluations, and reports the time for each unit of work.
func timeProgram(b *testing.B, name string, threads int, text string, operands taco.Tensors, units int) {
	b.Run(name, func(b *testing.B) {
		engine := taco.NewEngine(taco.Config{Threads: threads, MaxCacheBytes: -1})
		defer engine.Close()
		program, result := testenv.Must(engine.Prepare(text)), new(taco.Tensor)
		evaluate := func() {
			if err := program.RunInto(b.Context(), result, operands); err != nil {
				b.Fatal(err)
			}
		}
		evaluate()
		evaluate()
		for b.Loop() {
			evaluate()
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(units), "ns/unit")
		b.ReportMetric(engine.Stats().CompileTime.Seconds()*1000, "compile-ms")
	})
}

// BenchmarkRanksAndFormats shows that speed carries over from CSR, float64 and rank
// 32. A unit is one multiplication.
func BenchmarkRanksAndFormats(b *testing.B) {
	a := powerLaw[float64]("csr", graphEdges, graphNodes, graphNodes)
	for _, rank := range []int{32, 5, 16, 100} {
		timeProgram(b, fmt.Sprint("spmm/rank", rank), 0, spmm, taco.Tensors{"A": a, "U": randomDense[float64](graphNodes, rank)}, a.Stored()*rank)
	}
	single := powerLaw[float32]("csr", graphEdges, graphNodes, graphNodes)
	timeProgram(b, "spmm/float32", 0, spmm, taco.Tensors{"A": single, "U": randomDense[float32](graphNodes, 32)}, a.Stored()*32)
	for _, format := range []string{"csr", "csc", "coo"} {
		operands := taco.Tensors{"A": testenv.Must(a.Convert(format)), "U": randomDense[float64](graphNodes, 32), "x": randomDense[float64](graphNodes)}
		timeProgram(b, "spmm/"+format, 0, spmm, operands, a.Stored()*32)
		timeProgram(b, "spmv/"+format, 0, spmv, operands, a.Stored())
	}
}

func factorization() taco.Tensors {
	return taco.Tensors{"A": powerLaw[float64]("csf", graphEdges, 12_000, 9_000, 28_000),
		"T": randomDense[float64](12_000, 32), "U": randomDense[float64](9_000, 32), "V": randomDense[float64](28_000, 32)}
}

// BenchmarkModes runs MTTKRP on each mode of one stored tensor. A unit is an entry times a column.
func BenchmarkModes(b *testing.B) {
	operands := factorization()
	for mode, text := range []string{mttkrp, "C(j,l) = A(i,j,k) * T(i,l) * V(k,l)", "C(k,l) = A(i,j,k) * T(i,l) * U(j,l)"} {
		timeProgram(b, fmt.Sprint("mode", mode), 0, text, operands, operands["A"].Stored()*32)
	}
}

// BenchmarkThreads compares one thread with two. A unit is an entry of A.
func BenchmarkThreads(b *testing.B) {
	for _, c := range []struct {
		name, text string
		operands   taco.Tensors
	}{
		{"spgemm", spgemm, taco.Tensors{"A": powerLaw[float64]("csr", 100_000, 1<<15, 1<<15)}},
		{"sddmm", sddmm, taco.Tensors{"A": powerLaw[float64]("csr", graphEdges, graphNodes, graphNodes),
			"U": randomDense[float64](graphNodes, 32), "V": randomDense[float64](graphNodes, 32)}},
		{"mttkrp", mttkrp, factorization()},
	} {
		for threads := 1; threads <= 2; threads++ {
			timeProgram(b, fmt.Sprintf("%s/%d", c.name, threads), threads, c.text, c.operands, c.operands["A"].Stored())
		}
	}
}

// BenchmarkGrowth gives a kernel ten times the entries. A unit is an entry of A.
func BenchmarkGrowth(b *testing.B) {
	for _, rows := range []int{2_000_000, 20_000_000} {
		a := banded(b, rows)
		operands := taco.Tensors{"A": a, "B": testenv.Must(a.Clone()), "x": randomDense[float64](rows)}
		timeProgram(b, fmt.Sprint("spmv/", rows), 0, spmv, operands, a.Stored())
		timeProgram(b, fmt.Sprint("add/", rows), 0, "C(i,j) = A(i,j) + B(i,j)", operands, a.Stored())
	}
}

// BenchmarkSmall sets a prepared product beside a plain Go loop over the same arrays.
func BenchmarkSmall(b *testing.B) {
	operands := map[string]*taco.Tensor{}
	for _, path := range testenv.Must(filepath.Glob(*matrices)) {
		if a, err := taco.Read(path); err == nil && a.Type() == formats.Float64 && a.Format() == "ds" && a.Stored() >= 1000 {
			operands[filepath.Base(path)] = a
		}
	}
	for entries := 1000; *matrices == "" && entries <= 1_000_000; entries *= 10 {
		operands[fmt.Sprint(entries)] = powerLaw[float64]("csr", entries, entries/6, entries/6)
	}
	for _, name := range slices.Sorted(maps.Keys(operands)) {
		a := operands[name]
		x := randomDense[float64](a.Shape()[1])
		timeProgram(b, name+"/taco", 0, spmv, taco.Tensors{"A": a, "x": x}, a.Stored())
		b.Run(name+"/loop", func(b *testing.B) {
			level, y := a.Levels()[1], make([]float64, a.Shape()[0])
			values, xs := testenv.Must(formats.Values[float64](a)), testenv.Must(formats.Values[float64](x))
			for b.Loop() {
				plainProduct(y, level.Pos, level.Crd32, values, xs)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(a.Stored()), "ns/unit")
		})
	}
}

func plainProduct(y []float64, pos []int64, crd []int32, values, x []float64) {
	for i := range y {
		sum := 0.0
		for p := pos[i]; p < pos[i+1]; p++ {
			sum += values[p] * x[crd[p]]
		}
		y[i] = sum
	}
}

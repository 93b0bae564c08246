package lower_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/lower"
)

// longProducts returns sums of products of so many factors, each over the operands of BenchmarkLowering.
func longProducts(count int) map[string]string {
	join := func(count int, factor func(n int) string) string {
		var factors []string
		for n := range count {
			factors = append(factors, factor(n))
		}
		return strings.Join(factors, " * ")
	}
	link := func(n int) string { return fmt.Sprintf("A(i%d,i%d)", n, n+1) }
	return map[string]string{
		"vector":   fmt.Sprintf("y(i0) = %s * x(i%d)", join(count-1, link), count-1),
		"power":    fmt.Sprintf("C(i0,i%d) = %s", count, join(count, link)),
		"matrices": fmt.Sprintf("C(i0,i%d) = %s", count, join(count, func(n int) string { return fmt.Sprintf("A%d(i%[1]d,i%d)", n, n+1) })),
		"cycle":    "s = " + join(count, func(n int) string { return fmt.Sprintf("A%d(i%[1]d,i%d)", n, (n+1)%count) }),
		"spider":   "s = " + join(count/2, func(n int) string { return fmt.Sprintf("A(c,k%d) * A(k%[1]d,f%[1]d)", n) }),
		"ladder": "s = " + join(count/2, func(n int) string {
			return fmt.Sprintf("T(a%d,p%d,a%d) * T(b%[1]d,p%[2]d,b%[3]d)", n%16, n%16, (n+1)%16)
		}),
	}
}

// BenchmarkLowering times a statement's way to its kernels, and reports the planner's share of that.
func BenchmarkLowering(b *testing.B) {
	const side = 20_000
	r := rand.New(rand.NewPCG(1, 1))
	operands := map[byte]*storage.Tensor{'x': full(side), 'T': full(32, 4, 32),
		'A': tensorOf("csr", []int64{side, side}, 2*side, func(_ int, coords []int64) { coords[0], coords[1] = r.Int64N(side), r.Int64N(side) })}
	for _, count := range []int{8, 60} {
		programs := longProducts(count)
		for _, name := range slices.Sorted(maps.Keys(programs)) {
			program := parse(programs[name])
			var reads []*storage.Tensor
			for _, ref := range program.Statements[0].Reads {
				reads = append(reads, operands[ref.Name[0]])
			}
			problem, _ := problemOf(program.Statements[0], reads, make(tree.Shapes, len(program.Tensors)))
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				var start time.Time
				var planning time.Duration
				problem.Debug = plan.Debug{Dump: func(after string, _ fmt.Stringer) {
					if after == "plan" {
						planning += time.Since(start)
					}
				}}
				for b.Loop() {
					start = time.Now()
					testenv.Must(lower.Statement(problem))
				}
				b.ReportMetric(planning.Seconds()*1e3/float64(b.N), "planning-ms")
			})
		}
	}
}

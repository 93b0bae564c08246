package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/loader"
)

// This file measures the way from a large program to its compiled kernels.

// elementwise joins tensors of one order and format by an operator.
func elementwise(operands, order int, operator, format string) (program string, options []engine.Option) {
	var indices, accesses []string
	for n := range order {
		indices = append(indices, fmt.Sprint("i", n))
		options = append(options, engine.Extent(indices[n], "2"))
	}
	for n := range operands + 1 {
		name := fmt.Sprint("T", n)
		accesses, options = append(accesses, name+"("+strings.Join(indices, ",")+")"), append(options, engine.Format(name, format))
	}
	return accesses[0] + " = " + strings.Join(accesses[1:], operator), options
}

// BenchmarkLargePrograms times lowering and the C compiler apart.
func BenchmarkLargePrograms(b *testing.B) {
	for _, c := range []struct {
		name             string
		operands, order  int
		operator, format string
	}{
		{"csf-sum-order-12", 4, 12, "+", "csf"},
		{"csf-sum-order-32", 4, 32, "+", "csf"},
		{"csf-product-order-32", 4, 32, "*", "csf"},
		{"coo-sum-order-32", 4, 32, "+", "coo"},
		{"dense-sum-order-32", 4, 32, "+", "dense"},
		{"250-sparse-vectors", 250, 1, "+", "csf"},
		{"250-dense-vectors", 250, 1, "+", "dense"},
	} {
		text, options := elementwise(c.operands, c.order, c.operator, c.format)
		program := testenv.Must(engine.New(engine.Config{}).Prepare(text, options...))
		unit := func() string { return codegen.Unit(testenv.Must(program.Source(nil)).Plans[0]) }
		b.Run(c.name+"/lower", func(b *testing.B) {
			for b.Loop() {
				unit()
			}
		})
		b.Run(c.name+"/cc", func(b *testing.B) {
			compiler, source := testenv.Must(loader.Find("cc", nil)), unit()
			for b.Loop() {
				testenv.Must(compiler.Compile(b.Context(), source))
			}
			b.ReportMetric(float64(strings.Count(source, "\n")), "lines")
		})
	}
}

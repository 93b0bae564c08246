package bench

import (
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower"
	"github.com/taco-go/taco/notation"
)

// This file measures what a run costs beside its kernel, on operands so small that
// the kernel's own time is next to nothing.

const smallProduct = "y(i) = A(i,j) * x(j)"

// banded returns a CSR matrix with two entries a row.
func banded(tb testing.TB, size int) *taco.Tensor {
	builder := formats.NewBuilder[float64](size, size)
	for i := range size {
		builder.Add(2, i, i)
		builder.Add(-1, i, (i+1)%size)
	}
	matrix, err := builder.Build("csr")
	if err != nil {
		tb.Fatal(err)
	}
	return matrix
}

func smallOperands(tb testing.TB) taco.Tensors {
	return taco.Tensors{"A": banded(tb, 4), "x": formats.Vector([]float64{1, 2, 3, 4})}
}

func privateEngine(tb testing.TB) *taco.Engine {
	engine := taco.NewEngine(taco.Config{MaxCacheBytes: -1})
	tb.Cleanup(func() { engine.Close() })
	return engine
}

// warmRunInto returns a call of RunInto that has been made before.
func warmRunInto(tb testing.TB, text string) func() {
	program, err := privateEngine(tb).Prepare(text)
	if err != nil {
		tb.Fatal(err)
	}
	ctx, operands, result := tb.Context(), smallOperands(tb), new(taco.Tensor)
	run := func() {
		if err := program.RunInto(ctx, result, operands); err != nil {
			tb.Fatal(err)
		}
	}
	run()
	run() // the result now has a format, which the plan is asked for
	return run
}

func BenchmarkRunInto(b *testing.B) {
	run := warmRunInto(b, smallProduct)
	b.ReportAllocs()
	for b.Loop() {
		run()
	}
}

func TestRunIntoAllocatesNothing(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector empties pools at random")
	}
	for _, text := range []string{
		smallProduct,
		"y(j) = 2.5 * A(i,j) * x(i) + x(j)",
		"s = x(i) * x(i)",
		"C(...) = 2 * A(...)",
		"y(i) = x(i[1:3]) + x(i+1)",
		"C(i,j) = A(i,j) + A(i,j) * x(j)",
		"C(i,j) = A(i,k) * A(k,j)",
		"t(i) = A(i,j) * x(j); y(i) = A(i,j) * t(j)",
	} {
		if allocations := testing.AllocsPerRun(100, warmRunInto(t, text)); allocations != 0 {
			t.Errorf("%s: %v allocations a run", text, allocations)
		}
	}
}

func BenchmarkEvalHit(b *testing.B) {
	engine, ctx, operands := privateEngine(b), b.Context(), smallOperands(b)
	eval := func() {
		if _, err := engine.Eval(ctx, smallProduct, operands, taco.Format("y", "d")); err != nil {
			b.Fatal(err)
		}
	}
	eval()
	b.ReportAllocs()
	for b.Loop() {
		eval()
	}
}

// BenchmarkTextToC parses, plans and prints the product of two sparse matrices.
func BenchmarkTextToC(b *testing.B) {
	const size = 10000
	layout, extent := plan.LayoutOf(opaque.Open(banded(b, size))), plan.ClassOf(size)
	b.ReportAllocs()
	for b.Loop() {
		program, err := notation.Parse("C(i,j) = A(i,k) * B(k,j)", notation.Context{})
		if err != nil {
			b.Fatal(err)
		}
		planned, err := lower.Statement(&plan.Problem{Statement: opaque.Open(program).Statements[0],
			Operands: []plan.Layout{layout, layout}, Extents: []plan.Class{extent, extent, extent}, Spec: plan.Spec{Format: &layout.Format}})
		if err != nil {
			b.Fatal(err)
		}
		codegen.Unit(planned)
	}
}

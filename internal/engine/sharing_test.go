package engine_test

import (
	"errors"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// These tests are of the promises about memory that a caller shares with the library.

// checkInto runs a program into result, and compares that with a fresh result from
// copies of the operands.
func checkInto(t *testing.T, p *engine.Program, result *formats.Tensor, operands engine.Tensors) {
	t.Helper()
	copies, format := engine.Tensors{}, result.Format()
	for name, operand := range operands {
		copies[name] = testenv.Must(operand.Clone())
	}
	want := testenv.Must(p.Run(t.Context(), copies))
	succeed(t, p.RunInto(t.Context(), result, operands))
	if !formats.Equal(result, want) || result.Format() != format {
		t.Fatalf("%s, into format %q: got %v, want %v", p.Notation(), format, result, want)
	}
}

func TestAResultMayBeAnOperand(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true, Threads: 3, AlwaysChunk: true})
	for _, text := range []string{
		"A(i,j) = A(j,i)", "A(i,j) += B(i,j)", "A(i,j) = A(i,j) * B(i,j) + A(j,i)", "A(i,j) = A(i,k) * A(k,j)",
		"A(i,j) += A(i,k) * B(k,j)", "A(i,j) = A(i,j-1) + A(i+1,j) + 0 * B(i,j)", "A(i,j) = A(i,j) - sum[k](A(i,k))",
		"A(i,j) = A(i,j) * A(j,j)", "A(i[1:3],j) = A(i[0:2],j)", "T(i,j) = 2 * A(i,j); A(i,j) = T(j,i) + A(i,j)",
		"A(i,j) = where(B(i,j) > 0, A(i,j), 0)", "A(i,i) = A(i,j)", "A(i,j) = A(i,j) + B(j,i)",
	} {
		p := testenv.Must(eng.Prepare(text))
		for _, format := range []string{"dd", "dd:1,0", "csr", "csc", "dcsr", "sd", "coo"} {
			a, b := scattered(1, format, 6), scattered(2, "csr", 6)
			// The later runs meet the memory that the earlier ones left behind.
			for range 2 {
				checkInto(t, p, a, engine.Tensors{"A": a, "B": b})
				checkInto(t, p, a, engine.Tensors{"A": testenv.Must(a.Transpose()), "B": a})
				a = testenv.Must(formats.WithFill(scattered(3, format, 6), 0.0))
			}
		}
	}
}

func TestOverlappingVectors(t *testing.T) {
	for _, text := range []string{"y(i) = 2 * x(i)", "y(i) += x(i)", "y(i) = x(i) / x(j)", "y(i) = A(i,j) * x(j)", "y(j) += A(i,j) * x(i)"} {
		p := testenv.Must(shared().Prepare(text))
		for _, shift := range []int{0, 7, 8, 9, 16} {
			memory := ramp(48)
			y := formats.Vector(memory[8:][:32])
			checkInto(t, p, y, engine.Tensors{"A": scattered(1, "csr", 32), "x": formats.Vector(memory[shift:][:32]), "y": y})
			if !formats.Equal(y, formats.Vector(memory[8:40])) || !slices.Equal(memory[:8], ramp(8)) || !slices.Equal(memory[40:], ramp(48)[40:]) {
				t.Fatalf("%s: the result did not go to its own slice, and nowhere else: %v", text, memory)
			}
		}
	}
}

func TestGonumViewsAreLive(t *testing.T) {
	whole := mat.NewDense(6, 6, ramp(36))
	want := mat.DenseCopyOf(whole)
	block := func(m *mat.Dense, corner int) *mat.Dense {
		return m.Slice(corner, corner+4, corner, corner+4).(*mat.Dense)
	}
	result, operand := testenv.Must(formats.FromMatrix(block(whole, 0))), testenv.Must(formats.FromMatrix(block(whole, 2).T()))
	p := testenv.Must(shared().Prepare("C(i,j) += A(i,k) * C(k,j)"))
	for range 2 {
		var product mat.Dense
		product.Mul(block(want, 2).T(), block(want, 0))
		product.Add(&product, block(want, 0))
		block(want, 0).Copy(&product)
		succeed(t, p.RunInto(t.Context(), result, engine.Tensors{"A": operand, "C": result}))
		if !mat.Equal(whole, want) {
			t.Fatalf("got\n%v\nwant\n%v", mat.Formatted(whole), mat.Formatted(want))
		}
		whole.Set(5, 5, -3)
		want.Set(5, 5, -3)
	}
}

func TestASharedIndexIsNeverWrittenOver(t *testing.T) {
	p := testenv.Must(shared().Prepare("C(i,j) = B(i,j)"))
	rebuild := func(a *formats.Tensor) *formats.Tensor {
		return testenv.Must(formats.FromLevels(a.Format(), a.Shape(), a.Levels(), testenv.Must(formats.Values[float64](a))))
	}
	for name, share := range map[string]func(*formats.Tensor) *formats.Tensor{
		"levels":    rebuild,
		"transpose": func(a *formats.Tensor) *formats.Tensor { return testenv.Must(a.Transpose(0, 1)) },
		"type":      func(a *formats.Tensor) *formats.Tensor { return testenv.Must(a.AsType(formats.Float32)) },
	} {
		for written := range 2 {
			pair := [2]*formats.Tensor{scattered(1, "csr", 9)}
			pair[1] = share(pair[0])
			smaller := testenv.Must(formats.FromEntries("csr", []int{9, 9}, [][]int{{0}, {8}}, []float64{5}))
			checkInto(t, p, pair[written], engine.Tensors{"B": smaller})
			if other := pair[1-written]; !formats.Equal(other, scattered(1, "csr", 9)) {
				t.Errorf("%s: writing tensor %d turned the other into %v", name, written, other)
			}
		}
	}
}

func TestAFreshResultSharesNothing(t *testing.T) {
	for _, format := range []string{"dense", "csr"} {
		a := scattered(1, format, 5)
		p := testenv.Must(shared().Prepare("T(i,j) = A(i,j); C(i,j) = T(i,j)"))
		first := testenv.Must(p.RunAll(t.Context(), engine.Tensors{"A": a}))
		clear(testenv.Must(formats.Values[float64](a)))
		second := testenv.Must(p.Run(t.Context(), engine.Tensors{"A": a}))
		if want := scattered(1, format, 5); !formats.Equal(first["T"], want) || !formats.Equal(first["C"], want) || mat.Sum(second) != 0 {
			t.Errorf("the first run now gives %v, and the second %v", first, second)
		}
	}
}

func TestAResultKeepsItsType(t *testing.T) {
	y, x := []float32{0, 0}, formats.Vector([]int8{1, 3})
	succeed(t, testenv.Must(shared().Prepare("y(i) = x(i) / 2")).RunInto(t.Context(), formats.Vector(y), engine.Tensors{"x": x}))
	if !slices.Equal(y, []float32{0.5, 1.5}) {
		t.Errorf("got %v", y)
	}
}

func TestEitherWidthOfCoordinatesServesAnyExtent(t *testing.T) {
	for _, extent := range []int{5, 1 << 40} {
		narrow := testenv.Must(formats.FromLevels("s", []int{extent}, []formats.Level{{Pos: []int64{0, 2}, Crd32: []int32{1, 4}}}, []float64{2, 3}))
		wide := testenv.Must(formats.FromLevels("s", []int{extent}, []formats.Level{{Pos: []int64{0, 2}, Crd64: []int64{0, 4}}}, []float64{5, 7}))
		got := testenv.Must(shared().Eval(t.Context(), "c(i) = a(i) + b(i)", engine.Tensors{"a": narrow, "b": wide}))
		if want := testenv.Must(formats.FromEntries("s", []int{extent}, [][]int{{0, 1, 4}}, []float64{5, 2, 10})); !formats.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestALaterStatementSeesWhatWasWrittenUnderAView(t *testing.T) {
	whole := mat.NewDense(2, 2, nil)
	state := engine.Tensors{"M": testenv.Must(formats.FromMatrix(whole)), "c": testenv.Must(formats.FromVector(whole.ColView(0))), "s": formats.Scalar(0.0)}
	succeed(t, testenv.Must(shared().Prepare("M(i,j) = M(i,j) + 1; s = c(i)")).Update(t.Context(), state))
	if got := testenv.Must(formats.Values[float64](state["s"])); got[0] != 2 {
		t.Errorf("the column sums to %v, want 2", got[0])
	}
}

func TestAReadOnlyResultSurvivesAFailure(t *testing.T) {
	const text = "y(i) = 2 * x(i)"
	mapped, operands := ramp(100), engine.Tensors{"x": formats.Vector(ramp(100))}
	y := formats.Vector(mapped)
	opaque.Open(y).ReadOnly = true // as a mapped file's tensor is
	starved := testenv.Must(privateEngine(t, engine.Config{Interpret: true, MemoryLimit: 100}).Prepare(text))
	if err := starved.RunInto(t.Context(), y, operands); !errors.Is(err, memory.ErrExhausted) {
		t.Fatalf("got %v, want ErrMemory", err)
	}
	succeed(t, opaque.Open(y).Validate())
	checkInto(t, testenv.Must(shared().Prepare(text)), y, operands)
	if !slices.Equal(mapped, ramp(100)) {
		t.Error("the read-only memory was written")
	}
}

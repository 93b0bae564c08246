package engine_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

// stencil returns a symmetric matrix of five diagonals, of which one has gaps.
func stencil(side int, format string) *formats.Tensor {
	b := formats.NewBuilder[float64](side, side)
	for i := range side {
		b.Add(float64(4+i%3), i, i)
		for _, offset := range []int{1, 50} {
			if j := i + offset; j < side && (offset > 1 || j%50 != 0) {
				b.Add(float64(1+i%2), i, j)
				b.Add(float64(1+i%2), j, i)
			}
		}
	}
	return testenv.Must(b.Build(format))
}

func TestStructuresAreWalkedOrConverted(t *testing.T) {
	const side = 1000
	eng := privateEngine(t, engine.Config{Interpret: true})
	for text, want := range map[string]string{
		"y(i) = A(i,j) * x(j)": "it walks A", "s = x(i) * A(i,j) * x(j)": "it walks A", "y(j) = x(j) - A(i,j) * x(i)": "it walks A",
		"C(i,j) = A(i,k) * A(k,j) * x(j)": "convert A", "y(i) = A(i,i)": "convert A",
	} {
		operands := engine.Tensors{"A": stencil(side, "csr"), "x": formats.Vector(ramp(side))}
		plain := testenv.Must(eng.Eval(t.Context(), text, operands))
		for _, format := range []string{"symmetric", "bsr(3,3)", "dia", "symmetric+dia", "symmetric+bsr(2,2)", "relative+narrow(8)"} {
			operands["A"] = stencil(side, format)
			got, plans := explained(t, eng, text, operands)
			if !formats.Equal(got, plain) || !strings.Contains(plans, want) || want != "convert A" && strings.Contains(plans, "convert") {
				t.Errorf("%s with A in %s gives %v by\n%s", text, format, got, plans)
			}
		}
	}
}

func TestAWalkTakesAnyNumberOfColumnsInPieces(t *testing.T) {
	const text = "C(i,k) = A(i,j) * U(j,k)"
	for _, format := range []string{"symmetric+bsr(3,3)", "dia"} {
		for _, columns := range []int{2, 7, 31, 37} {
			operands := engine.Tensors{"A": stencil(200, "csr"), "U": table(200, columns)}
			want := testenv.Must(shared().Eval(t.Context(), text, operands))
			operands["A"] = stencil(200, format)
			if got, plans := explained(t, shared(), text, operands); !formats.Equal(got, want) || !strings.Contains(plans, "it walks A") {
				t.Errorf("%d columns with A in %s give %v by\n%s", columns, format, got, plans)
			}
		}
	}
}

func TestATriangleIsReadOnce(t *testing.T) {
	eng, iterations := counted(t)
	const side = 1000
	a := testenv.Must(shared().Eval(t.Context(), "S(i,j) = A(i,j) + A(j,i)", engine.Tensors{"A": band(side, 8)}))
	work := func(format string) int64 {
		testenv.Must(eng.Eval(t.Context(), "y(i) = A(i,j) * x(j)", engine.Tensors{"A": testenv.Must(a.Convert(format)), "x": formats.Vector(ramp(side))}))
		return iterations()
	}
	// A row takes one iteration of its own, and one for its run of entries below the diagonal.
	if whole, half, kept := work("csr"), work("symmetric"), int64(a.Stored()+side)/2; 10*half > 7*whole || half > kept+2*side+1 {
		t.Errorf("a triangle takes %d iterations, and the whole %d", half, whole)
	}
}

func TestASymmetricResultIsComputedOnce(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	operands := engine.Tensors{"A": band(300, 9), "S": stencil(300, "symmetric"), "x": formats.Vector(ramp(300))}
	for text, isProved := range map[string]bool{
		"C(j,k) = A(i,j) * A(i,k)": true, "C(i,j) = A(i,j) + A(j,i)": true, "C(i,j) = x(i) * S(i,j) * x(j)": true, "C(a,b) = A(i,a) * S(i,j) * A(j,b)": true,
		"C(i,j) = A(i,j) + A(j,i) * 1.0 + 0 * A(i,j)": false,
	} {
		got, plans := explained(t, eng, text, operands, testplan.Options("f=C:symmetric")...)
		if want := testenv.Must(eng.Eval(t.Context(), text, operands)); !formats.Equal(got, want) || got.Format() != "symmetric" || strings.Contains(plans, "one triangle") != isProved {
			t.Errorf("%s gives %v, want %v\n%s", text, got, want, plans)
		}
		eager := privateEngine(t, engine.Config{Interpret: true, Debug: plan.Debug{Eager: true}})
		if whole, plans := explained(t, eager, text, operands); !formats.Equal(got, whole) || strings.Contains(plans, "one triangle") != isProved {
			t.Errorf("%s gives %v, want %v\n%s", text, whole, got, plans)
		}
	}
	checkTuned(t, shared(), "D(i,l) = U(i,k) * U(l,k) + i", "", "symmetry:", engine.Tensors{"U": table(403, 40)})
	if _, plans := explained(t, shared(), "D(i,j) = U(i,k) * U(k,j)", engine.Tensors{"U": table(200, 200)}); strings.Contains(plans, "symmetry:") {
		t.Error(plans)
	}
}

func TestAResultMustSuitItsFormat(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	operands := engine.Tensors{"A": stencil(60, "csr"), "x": formats.Vector(ramp(60))}
	if _, err := eng.Eval(t.Context(), "C(i,j) = A(i,j) * (x(j) + 1)", operands, engine.Format("C", "symmetric")); !errors.Is(err, storage.ErrAsymmetric) {
		t.Error(err)
	}
	if _, err := eng.Eval(t.Context(), "C(i,j) = A(i,j) / (x(i) + 3) / (x(j) + 3)", operands, engine.Format("C", "symmetric")); err != nil {
		t.Errorf("rounding is taken for asymmetry: %v", err)
	}
	lopsided := formats.NewBuilder[float32](3, 3)
	lopsided.Add(1e9, 0, 0)
	lopsided.Add(1, 1, 2)
	if _, err := eng.Eval(t.Context(), "C(i,j) = 2 * A(i,j)", engine.Tensors{"A": testenv.Must(lopsided.Build("csr"))}, engine.Format("C", "symmetric")); !errors.Is(err, storage.ErrAsymmetric) {
		t.Errorf("a large element elsewhere hides an asymmetry: %v", err)
	}
	if _, err := eng.Eval(t.Context(), "C(i,j) = A(i,j)", operands, engine.Format("C", "pattern")); err == nil || !strings.Contains(err.Error(), "a pattern has one value") {
		t.Error(err)
	}
}

func TestAutoChangesNoResult(t *testing.T) {
	const side = 20_000
	x := ramp(side)
	x[777], x[100] = math.NaN(), math.Inf(1)
	plain, auto := stencil(side, "csr"), stencil(side, "auto")
	if !strings.Contains(auto.Format(), "relative") || auto.Stored() != plain.Stored() {
		t.Fatalf("auto gives %v", auto)
	}
	for _, text := range []string{"y(i) = A(i,j) * x(j)", "y(i) = sum[j](stored(A(i,j)))", "C(i,j) = A(i,j) * x(j)"} {
		program := testenv.Must(shared().Prepare(text))
		want := testenv.Must(program.Run(t.Context(), engine.Tensors{"A": plain, "x": formats.Vector(x)}))
		for range 3 { // the later ones use an index that A keeps
			if got := testenv.Must(program.Run(t.Context(), engine.Tensors{"A": auto, "x": formats.Vector(x)})); !formats.Equal(got, want) || got.Stored() != want.Stored() {
				t.Errorf("%s gives %v, want %v", text, got, want)
			}
		}
	}
	for _, text := range []string{"C(i,j) = A(i,j) * (i != 777)", "C(i,j) = A(i,j) * (j != 777)"} {
		gap := func(format string) engine.Tensors {
			return engine.Tensors{"x": formats.Vector(x), "A": testenv.Must(shared().Eval(t.Context(), text, engine.Tensors{"A": plain}, engine.Format("C", format)))}
		}
		const factored = "y(i) = sum[j](A(i,j) * x(i)) + sum[j](A(j,i) * x(i))"
		if got, want := testenv.Must(shared().Eval(t.Context(), factored, gap("auto"))), testenv.Must(shared().Eval(t.Context(), factored, gap("csr"))); !formats.Equal(got, want) {
			t.Errorf("after %s, a NaN goes elsewhere", text)
		}
	}
	result, scale := testenv.Must(formats.Zeros[float64]("auto", side, side)), testenv.Must(shared().Prepare("C(i,j) = 2 * A(i,j)"))
	for range 2 {
		if err := scale.RunInto(t.Context(), result, engine.Tensors{"A": plain}); err != nil || result.Format() != auto.Format() {
			t.Errorf("a result that was auto is %v: %v", result, err)
		}
	}
}

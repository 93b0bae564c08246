package engine_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// updates may all be done in place, in a vector or a matrix y.
var updates = []string{
	"y(k) = 3 * y(k)",
	"y(k) = y(k) * y(k) + x(k)",
	"y(k) = where(abs(x(k)) > 2, y(k) + 1, y(k) * 3)",
	"y(k) += M(j,k) * y(k)",
	"y(i,k) = 2 * y(i,k) + A(i,j) * x(j,k)",
}

// Only a C compiler acts on restrict, so the interpreter cannot stand in here. The
// reference is an interpreted run on copies, into a result of its own.
func TestCompiledUpdatesApplyOnce(t *testing.T) {
	reference := privateEngine(t, engine.Config{Interpret: true})
	for offset, compiler := range []string{"gcc", "clang"} {
		t.Run(compiler, func(t *testing.T) {
			if _, err := exec.LookPath(compiler); err != nil {
				t.Skip(err)
			}
			t.Parallel()
			eng := privateEngine(t, engine.Config{Compiler: compiler})
			for n, elem := range scalar.Types() {
				for k, text := range updates {
					// Each type meets at least one of the programs.
					if testenv.Sampled(n+k+offset, len(updates)) {
						checkUpdates(t, eng, reference, text, formats.Type(elem))
					}
				}
			}
		})
	}
}

func checkUpdates(t *testing.T, eng, reference *engine.Engine, text string, elem formats.Type) {
	program := testenv.Must(eng.Prepare(text))
	filled := func(shape ...int) *formats.Tensor {
		count := 1
		for _, extent := range shape {
			count *= extent
		}
		return testenv.Must(testenv.Must(formats.Dense(ramp(count), shape...)).AsType(elem))
	}
	for length := 1; length <= 70; length++ {
		state := engine.Tensors{"y": filled(length), "x": filled(length), "M": filled(3, length)}
		if strings.HasPrefix(text, "y(i,k)") {
			state = engine.Tensors{"y": filled(3, length), "x": filled(3, length), "A": testenv.Must(scattered(1, "csr", 3).AsType(elem))}
		}
		if length%2 == 0 && !strings.Contains(text, "x(j") {
			state["x"] = state["y"]
		}
		want := testenv.Must(reference.Eval(t.Context(), text, state, engine.Type("y", scalar.Type(elem))))
		succeed(t, program.RunInto(t.Context(), state["y"], state))
		if !formats.Equal(state["y"], want) {
			t.Fatalf("%s in %v at length %d gives %v, want %v", text, elem, length, state["y"], want)
		}
	}
}

func TestThePlanSaysWhenItWorksInPlace(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	for text, inPlace := range map[string]bool{
		"y(k) = 3 * y(k)": true, "y(i) += A(i,j) * x(j)": true, "y(i) = A(i,j) * y(j)": false, "y(k) = y(k) + y(k-1)": false,
	} {
		var explanation string
		ctx := engine.WithTrace(t.Context(), engine.Trace{Plan: func(text string) { explanation = text }})
		y := formats.Vector(ramp(5))
		succeed(t, testenv.Must(eng.Prepare(text)).RunInto(ctx, y, engine.Tensors{"y": y, "x": formats.Vector(ramp(5)), "A": scattered(1, "csr", 5)}))
		if strings.Contains(explanation, "over its operand y") != inPlace {
			t.Errorf("in place should be %t:\n%s", inPlace, explanation)
		}
	}
}

// A sparse result that is its own operand leaves its old arrays to the program.
func TestOldValuesOfASparseResultMayBeAnOperand(t *testing.T) {
	program := testenv.Must(privateEngine(t, engine.Config{Interpret: true}).Prepare("y(i) = y(i) * x(2-i)"))
	y := testenv.Must(formats.Vector([]float64{1, 2, 3}).Convert("s"))
	old := testenv.Must(formats.Values[float64](y))
	succeed(t, program.Update(t.Context(), engine.Tensors{"y": y, "x": formats.Vector([]float64{2, 2, 2})}))
	succeed(t, program.Update(t.Context(), engine.Tensors{"y": y, "x": formats.Vector(old)}))
	if got := testenv.Must(formats.Values[float64](y)); !slices.Equal(got, []float64{6, 8, 6}) {
		t.Errorf("y is %v", got)
	}
}

package engine_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// The random programs have short fibers. These tests reach the code that only long
// ones do: sieves, and blocks of every width. Values are small integers, so sums are exact.

// checkAgainstDense compares a program's result with what it gives from dense operands.
func checkAgainstDense(t *testing.T, eng, reference *engine.Engine, text, format string, operands engine.Tensors) {
	t.Helper()
	dense := engine.Tensors{}
	for name, operand := range operands {
		dense[name] = testenv.Must(operand.Convert("dense"))
	}
	want := testenv.Must(reference.Eval(t.Context(), text, dense, engine.Format("C", "dense")))
	if got := testenv.Must(eng.Eval(t.Context(), text, operands, engine.Format("C", format))); !formats.Equal(got, want) {
		t.Errorf("%s with A in %s: got %v, want %v", text, operands["A"].Format(), got, want)
	}
}

func TestMasksOverLongFibers(t *testing.T) {
	const side = 260 // which gives fibers on both sides of a word's length
	eng, reference := privateEngine(t, engine.Config{Threads: 2, AlwaysChunk: true}), privateEngine(t, engine.Config{})
	for n, text := range []string{
		"C(i,j) = M(i,j) * A(i,k) * B(k,j)",
		"C(i,j) = (M(i,j) + A(i,j)) * sum[k](A(i,k) * B(k,j))",
		"C(i,j) = M(i,j) * (sum[k](A(i,k) * B(k,j)) - sum[l](B(i,l) * A(l,j)))",
		"C(i,j) = M(i,j[3:200]) * A(i,k) * B(k,j[40:237])",
		"C(i,j) = M(i,j) * A(i,k) * B(k,j-5)",
		"C(i,j) = where(j < i, M(i,j) * A(i,k) * B(k,j), 0)",
	} {
		for k, format := range []string{"csr", "dcsr", "coo"} {
			if !testenv.Sampled(n+k, 3) {
				continue
			}
			checkAgainstDense(t, eng, reference, text, format,
				engine.Tensors{"M": scattered(1, format, side), "A": scattered(2, format, side), "B": scattered(3, format, side)})
		}
	}
}

// The mask's rows are far shorter than the hubs of the last factor, which are searched and not scattered.
func TestMasksOverHubs(t *testing.T) {
	const side = 400
	eng, reference := privateEngine(t, engine.Config{Threads: 2, AlwaysChunk: true}), privateEngine(t, engine.Config{})
	hubs := testenv.Must(reference.Eval(t.Context(), "B(i,j) = where(mod(i, 50) == 0 || mod(i * j, 89) == 1, X(i,j), 0)",
		engine.Tensors{"X": scattered(3, "csr", side)}, engine.Format("B", "csr")))
	few := testenv.Must(reference.Eval(t.Context(), "M(i,j) = where(mod(i + 7 * j, 170) == 0, 2.0, 0)", nil, engine.Extent("M", "400,400"), engine.Format("M", "csr")))
	for n, text := range []string{
		"C(i,j) = M(i,j) * A(i,k) * B(k,j)",
		"C(i,j) = M(i,j) * sum[k](A(i,k) * (B(k,j) + M(k,j)))",
		"C(i,j) = M(i,j[3:300]) * A(i,k) * B(k,j[40:337])",
		"C(i,j) = M(i,j) * sum[k](where(j < k, A(i,k) * B(k,j-5), 0))",
		"C(i) = sum[j](M(i,j) * sum[k](A(i,k) * B(k,j)))",
	} {
		for k, format := range []string{"csr", "coo", "dense"} {
			if !testenv.Sampled(n+k, 3) {
				continue
			}
			operands := engine.Tensors{"M": few, "A": scattered(2, "csr", side), "B": testenv.Must(hubs.Convert(format))}
			want := testenv.Must(reference.Eval(t.Context(), text, operands, engine.Schedule("reorder(i,j,k)")))
			program := testenv.Must(eng.Prepare(text, engine.Schedule("reorder(i,k,j)")))
			if plan := testenv.Must(program.Explain(operands)); !strings.Contains(plan, "workspace") && format != "dense" && n < 4 {
				t.Errorf("no workspace in\n%s", plan)
			}
			if got := testenv.Must(program.Run(t.Context(), operands)); !formats.Equal(got, want) {
				t.Errorf("%s with B in %s: got %v, want %v", text, format, got, want)
			}
		}
	}
}

func TestBlocksOfEveryWidth(t *testing.T) {
	const side = 12
	eng, reference := privateEngine(t, engine.Config{Threads: 2, AlwaysChunk: true}), privateEngine(t, engine.Config{Interpret: true})
	a := testenv.Must(eng.Eval(t.Context(), "A(i,j,k) = P(i,j) * Q(j,k)", engine.Tensors{"P": scattered(1, "csr", side), "Q": scattered(2, "csr", side)}))
	for _, rank := range []int{1, 2, 3, 5, 8, 9, 16, 17, 31, 32, 33, 37, 70} {
		t.Run(fmt.Sprint(rank), func(t *testing.T) {
			factors := ramp(side*rank + 1)
			operands := engine.Tensors{"A": a, "U": testenv.Must(formats.Dense(factors[1:], side, rank)), "V": testenv.Must(formats.Dense(factors[:side*rank], side, rank))}
			for _, text := range []string{"C(i,l) = A(i,j,k) * U(j,l) * V(k,l)", "C(j,l) = A(i,j,k) * U(i,l) * V(k,l)", "C(k,l) = A(i,j,k) * U(i,l) * V(j,l)"} {
				checkAgainstDense(t, eng, reference, text, "dense", operands)
			}
		})
	}
}

func TestFillsFoldedOverTwoIndices(t *testing.T) {
	const side = 20
	eng := privateEngine(t, engine.Config{Interpret: true})
	for _, text := range []string{
		"C(i,j) = min[k,l](A(i,k) * B(k,l) * M(l,j))",
		"C(i,j) = max[k,l](A(i,k) * B(k,l) * M(l,j))",
		"C(i,j) = sum[k,l](abs(A(i,k) * B(k,l) * M(l,j) - 2))",
	} {
		checkAgainstDense(t, eng, eng, text, "csr",
			engine.Tensors{"M": scattered(1, "csr", side), "A": scattered(2, "csr", side), "B": scattered(3, "csr", side)})
	}
}

func TestManyPicksGoThroughASelection(t *testing.T) {
	const side = 600
	eng, reference := privateEngine(t, engine.Config{Threads: 2}), privateEngine(t, engine.Config{})
	picks := make([]int, 900) // with repeats, and some outside on either side
	for n := range picks {
		picks[n] = n*n%(side+20) - 10
	}
	for n, c := range []struct {
		text, format string
		fill         float64
	}{
		{"C(i,j) = A(p(i),p(j))", "csr", 0},
		{"C(i,j) = A(p(i),p(j))", "coo", math.Inf(1)},
		{"C(i,j) = A(p(i),p(j)) - A(p(i),p(j)+1)", "dcsr", 0},
		{"C(i,j) = A(p(j),p(i)) > 3", "csc", 0},
		{"C(i) = min[j](A(p(i),p(j)) + p(j))", "csr", math.Inf(1)},
	} {
		a := testenv.Must(formats.WithFill(scattered(1, c.format, side), c.fill))
		operands := engine.Tensors{"A": a, "p": formats.Vector(picks)}
		if plan := testenv.Must(testenv.Must(eng.Prepare(c.text)).Explain(operands)); !strings.Contains(plan, "result: bool in format ds:1,0") {
			t.Errorf("no selection in\n%s", plan)
		}
		for k, format := range []string{"dense", "csf"} {
			if testenv.Sampled(n+k, 2) {
				checkAgainstDense(t, eng, reference, c.text, format, operands)
			}
		}
	}
}

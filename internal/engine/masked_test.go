package engine_test

import (
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// The sums outside a mask are never set to the identity. This product does not end if it meets a zero among them.
func TestAnOperatorMeetsNoSumOutsideTheMask(t *testing.T) {
	const (
		side    = 12
		product = "double times(double a, double b) { while (a == 0) {} return a * b; }"
	)
	operands := engine.Tensors{"M": scattered(1, "csr", side), "B": testenv.Must(formats.WithFill(scattered(2, "csr", side), 1.0))}
	eng := privateEngine(t, engine.Config{Interpret: true})
	program := testenv.Must(eng.Prepare("C(i,j) = M(i,j) * times[k](B(k,j) ** (i + 1))", engine.Operator(product),
		engine.Properties("times", "identity=1,commutative,associative"), engine.Schedule("reorder(i,k,j)")))
	if plan := testenv.Must(program.Explain(operands)); !strings.Contains(plan, "workspace") {
		t.Errorf("no workspace in\n%s", plan)
	}
	want := testenv.Must(eng.Eval(t.Context(), "C(i,j) = M(i,j) * prod[k](B(k,j) ** (i + 1))", operands))
	if got := testenv.Must(program.Run(t.Context(), operands)); !formats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAComplementedMaskSiftsTheRow(t *testing.T) {
	const side, product = 90, "sum[k](A(i,k) * B(k,j))"
	interpreted, few := privateEngine(t, engine.Config{Interpret: true}), "R(i,j) = A(i,j) * (mod(i + j, 1 + i * i) == 0)"
	operands := engine.Tensors{"B": band(side, 2), "N": scattered(3, "csr", side),
		"A": testenv.Must(interpreted.Eval(t.Context(), few, engine.Tensors{"A": scattered(1, "csr", side)}, engine.Format("R", "csr")))}
	// It has explicit zeros, and is far longer than all but the first rows of the product.
	mask := testenv.Must(interpreted.Eval(t.Context(), "R(i,j) = F(i,j) * (mod(i + j, 3) > 0)", engine.Tensors{"F": band(side, 80)}, engine.Format("R", "csr")))
	for n, text := range []string{
		"C(i,j) = where(!M(i,j), " + product + ", 0)",
		"C(i,j) = where(M(i,j) > 2, 0, " + product + ")",
		"C(i,j) = any[k](A(i,k) && B(k,j)) && !M(i,j) && N(i,j) < 4",
		"C(i,j) = where(M(i,j+1) || N(i,j), 0, 2 * " + product + ")",
	} {
		for k, format := range []string{"csr", "dcsr", "coo"} {
			dense := engine.Tensors{}
			operands["M"] = testenv.Must(mask.Convert(format))
			for name, operand := range operands {
				dense[name] = testenv.Must(operand.Convert("dense"))
			}
			eng := interpreted
			if testenv.Sampled(n+4*k, 12) {
				eng = shared()
			}
			got, plans := explained(t, eng, text, operands, engine.Format("C", "csr"))
			if want := testenv.Must(interpreted.Eval(t.Context(), text, dense)); spelt(got) != spelt(want) || !strings.Contains(plans, "struck from the row") {
				t.Errorf("with a mask in %s, got %v, want %v from\n%s", format, got, want, plans)
			}
		}
	}
}

func TestALongComplementedMaskIsNotWalked(t *testing.T) {
	const nodes = 20_000
	operands := path(nodes)
	operands["seen"] = testenv.Must(shared().Eval(t.Context(), "seen(j) = x(j) + j > 5", engine.Tensors{"x": formats.Vector(make([]float64, nodes))}, engine.Format("seen", "s")))
	eng := privateEngine(t, engine.Config{Interpret: true, Threads: 1, Iterations: new(int64(200))})
	if got, plans := explained(t, eng, "next(j) = where(seen(j), 0, sum[i](f(i) * A(i,j)))", operands, engine.Format("next", "s")); got.Stored() != 1 || !strings.Contains(plans, "struck") {
		t.Errorf("got %v from\n%s", got, plans)
	}
}

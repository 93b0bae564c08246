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

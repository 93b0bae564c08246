package engine_test

import (
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testtensor"
)

func TestPositionsAreNarrowHoweverATensorIsMade(t *testing.T) {
	built := scattered(1, "csr", 20)
	given := testenv.Must(formats.FromLevels("csr", built.Shape(), built.Levels(), testenv.Must(formats.Values[float64](built))))
	eng := privateEngine(t, engine.Config{})
	for _, matrix := range []*formats.Tensor{built, given, testenv.Must(testenv.Must(built.Convert("dcsc")).Convert("csr"))} {
		for range 2 { // the result is an operand too
			if opaque.Open(matrix).HasWidePositions() {
				t.Errorf("%v has wide positions", matrix)
			}
			matrix = testenv.Must(eng.Eval(t.Context(), "C(i,j) = A(i,j) + A(i,j) * A(i,j)", engine.Tensors{"A": matrix}))
		}
	}
	if compiles := eng.Stats().Compiles; compiles != 1 {
		t.Errorf("they take %d kernels", compiles)
	}
}

func TestAStatementThatOverflowsItsPositionsRunsAgain(t *testing.T) {
	const text = "C(i,j) = A(i,k) * B(k,j)"
	operands := engine.Tensors{"A": scattered(1, "csr", 20), "B": scattered(2, "csr", 20)}
	want := testenv.Must(shared().Eval(t.Context(), text, operands, engine.Format("C", "csr")))
	eng := privateEngine(t, engine.Config{MostNarrow: 100})
	for run := range 3 {
		if run == 2 {
			testtensor.WidenPositions(opaque.Open(operands["A"]))
		}
		got := testenv.Must(eng.Eval(t.Context(), text, operands, engine.Format("C", "csr")))
		if !formats.Equal(got, want) || opaque.Open(got).HasWidePositions() {
			t.Errorf("got %v, want %v with narrow positions", got, want)
		}
	}
	if compiles := eng.Stats().Compiles; compiles != 2 {
		t.Errorf("it takes %d kernels, and not one of each width", compiles)
	}
}

func TestFusedStatementsThatMayOverflowAreWideFromTheStart(t *testing.T) {
	operands := engine.Tensors{"A": band(90, 4), "x": formats.Vector(ramp(90))}
	eng := privateEngine(t, engine.Config{Interpret: true, Threads: 2, AlwaysChunk: true, MostNarrow: 100})
	for _, text := range []string{"q(i) = 2 * x(i); C(i,j) = A(i,j) / sum[l](q(l) * q(l))", "P(i,j) = A(i,j) * x(j); y(i) = max[j](P(i,j))"} {
		got, plans := explained(t, eng, text, operands)
		if want := apart(t.Context(), text, operands); !formats.EqualApprox(got, want, 1e-12) || !strings.Contains(plans, "fused") || !strings.Contains(plans, "64 bits") {
			t.Errorf("got %v, want %v from\n%s", got, want, plans)
		}
	}
}

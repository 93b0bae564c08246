package engine_test

import (
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// forks returns a graph in which each node leads to the next two, and a frontier at its start.
func forks(t *testing.T, nodes int) engine.Tensors {
	operands := path(nodes)
	operands["A"] = testenv.Must(shared().Eval(t.Context(), "B(i,j) = A(i,j) || A(i+1,j)", operands, engine.Format("B", "csr")))
	return operands
}

// Each call from Go pins its kernel, which the cache counts as a hit.
func TestASteadyLoopSeldomComesBackToGo(t *testing.T) {
	const nodes = 3000
	eng := privateEngine(t, engine.Config{})
	for _, text := range []string{
		"level(i) = 0 * f(i); while any[i](f(i)) { level(i) += f(i); f(j) = any[i](f(i) && A(i,j)) && level(j) == 0 }; s = level(i)",
		"s = 0.0; x(i) = 1.0 * f(i) + 0 * i; repeat 3000 { x(i) = x(i) / sum[j](x(j)); s += sum[i](x(i)) }",
	} {
		before := eng.Stats().Hits
		got := testenv.Must(eng.Eval(t.Context(), text, path(nodes)))
		if calls := eng.Stats().Hits - before; got.At(0, 0) != nodes || calls > nodes/4 {
			t.Errorf("%s gives %v after %d calls", text, got, calls)
		}
	}
}

// The player must stop wherever a fill, a size class or the condition changes, and leave each tensor as Go would have.
func TestLapsStopWhereTheInterpreterWouldDiffer(t *testing.T) {
	interpreted, operands := privateEngine(t, engine.Config{Interpret: true}), forks(t, 300)
	for n, text := range []string{
		"g(i) = f(i); repeat n { g(j) = any[i](g(i) && A(i,j)) }",
		"g(i) = 1.0 * f(i); c = 0; while c < n { c += 1; g(j) = mod(g(i) * A(i,j), 5); s += g(i) * g(i) }; r(i) = g(i) * s",
		"g(i) = 1.0 * f(i); c = 0; repeat n { c += 1; g(i) = g(i) * 0.5 + floor_divide(c, 40) * (c < 50) }",
		"g(i) = 1.0 * f(i); c = 0; repeat n { c += 1; t(j) = g(i) * A(i,j) + floor_divide(c, 37); g(j) = where(t(j) > 3, 0, t(j)); s += t(j) }; r(i) = g(i) + s",
		"x(i) = 1.0 * i + f(i); repeat n { x(i) = mod(x(i+1) + x(i), 7); x(i) = mod(x(i-1) + x(i) + 2, 9); x(i) = mod(x(i+2) + x(i) + 4, 11) }",
		"g(i) = 1.0 * f(i); c = 0; repeat n { c += 1; d = floor_divide(c, 37); t(i) = g(i) + d; s += t(i); g(j) = g(i) * (A(i,j) && j == i + 1) }; r(i) = t(i) + s",
		"x(i) = 1.0 * i + f(i); repeat n { y(j) = x(i) * A(i,j); x(i) = mod(y(i) + 1, 13) }",
		"g(i) = 1.0 * f(i); U(i,k) = i + k + f(i) + f(k); repeat n { y(k) += g(i) * U(i,k); g(j) = min(g(i) * A(i,j), 1) }; r(k) = y(k)",
		"x(i) = 1.0 * i + f(i); repeat n { x(j) = mod(x(i) * A(i,j) + sum[k](x(k)), 17); y(j) = max[i](x(i) * A(i,j)) + max[k](x(k)); s += y(j) }; r(i) = x(i) + s",
		"x(i) = 1.0 * i + f(i); repeat n { y(j) = 2 * A(i,j) * x(i) + 1; x(j) = mod(y(j), 19) }",
		"g(i) = 1.0 * f(i); repeat n { t(i) = sum[j](A(i,j) + g(i)); s += t(i); g(j) = g(i) * (A(i,j) && j == i + 1) }; r(i) = t(i) + s",
		"g(i) = 1.0 * f(i); repeat n { c += 1; d = floor_divide(c, 37); t(i) = sum[j](A(i,j) * g(j)) + d; s += t(i); g(i) = g(i) + 1 }; r(i) = t(i) + s",
		"g(i) = f(i); repeat 3 { repeat n { g(j) = any[i](g(i) && A(i,j) && j == i + 1) }; g(i) = g(i) || f(i) }",
	} {
		var sparse []engine.Option
		if strings.Contains(text, "t(i)") {
			sparse = append(sparse, engine.Format("t", "s"))
		}
		for count := int64(90); count < 94 && testenv.Sampled(n, 2); count++ {
			operands["n"] = formats.Scalar(count)
			got, want := testenv.Must(shared().Eval(t.Context(), text, operands, sparse...)), testenv.Must(interpreted.Eval(t.Context(), text, operands, sparse...))
			if !formats.Equal(got, want) || got.Stored() != want.Stored() {
				t.Errorf("for %d, %s gives %s, want %s", count, text, spelt(got), spelt(want))
			}
		}
	}
}

package engine_test

import (
	"context"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// explained runs a program, and returns its last result with what the run says of itself.
func explained(t *testing.T, eng *engine.Engine, text string, operands engine.Tensors, options ...engine.Option) (*formats.Tensor, string) {
	t.Helper()
	var plans strings.Builder
	ctx := engine.WithTrace(t.Context(), engine.Trace{Plan: func(plan string) { plans.WriteString(plan) }})
	result, err := eng.Eval(ctx, text, operands, options...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", text, err, &plans)
	}
	return result, plans.String()
}

// apart returns a program's last result, with every statement run by itself and stored.
func apart(ctx context.Context, text string, operands engine.Tensors) *formats.Tensor {
	known, result := engine.Tensors{}, new(formats.Tensor)
	for name, t := range operands {
		known[name] = t
	}
	for statement := range strings.SplitSeq(text, "; ") {
		result = testenv.Must(shared().Eval(ctx, statement, known))
		known[statement[:strings.IndexAny(statement, "( ")]] = result
	}
	return result
}

func table(rows, columns int) *formats.Tensor {
	return testenv.Must(formats.Dense(ramp(rows*columns), rows, columns))
}

// band returns a matrix with so many entries in each row.
func band(side, width int) *formats.Tensor {
	entries := formats.NewBuilder[float64](side, side)
	for n := range side * width {
		entries.Add(float64(1+n%5), n/width, (n/width+n%width*7)%side)
	}
	return testenv.Must(entries.Build("csr"))
}

const attention = "P(i,j) = A(i,j) * sum[d](Q(i,d) * Q(j,d)); z(i) = P(i,j); O(i,f) = sum[j](P(i,j) * Q(j,f)) / z(i)"

func TestNeighboursShareALoop(t *testing.T) {
	eng := privateEngine(t, engine.Config{Threads: 3, AlwaysChunk: true})
	operands := engine.Tensors{"A": band(90, 4), "Q": table(90, 5), "x": formats.Vector(ramp(90))}
	for _, c := range []struct {
		text             string
		fused, transient int
	}{
		{attention, 3, 2},
		{"q(i) = A(i,j) * x(j); s = 2 / sum[i](x(i) * q(i))", 2, 1},
		{"q(i) = 2 * x(i); s = 3; x(i) += s * q(i); t = x(i) * x(i)", 3, 2},
		{"q(i) = 2 * x(i); y(i) = A(i,j) * q(j)", 0, 0},         // which needs all of q
		{"s = x(i) * x(i); y(i) = x(i) / s", 0, 0},              // and this all of s
		{"T(i,j) = 2 * A(i,j); C(i,j) = T(i,j) * A(i,j)", 0, 0}, // a sparse result is measured before it is written
	} {
		got, plans := explained(t, eng, c.text, operands)
		if want := apart(t.Context(), c.text, operands); !formats.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", c.text, got, want)
		}
		if strings.Count(plans, "fused:") != c.fused || strings.Count(plans, "only a few rows") != c.transient {
			t.Errorf("%s should have %d statements fused, and %d of them transient:\n%s", c.text, c.fused, c.transient, plans)
		}
	}
}

func TestAFusedLoopDoesNotWriteWhatOtherRowsRead(t *testing.T) {
	const text = "repeat 3 { q(i) = A(i,j) * x(j); x(i) += q(i); s = x(i) * q(i) }"
	operands := engine.Tensors{"A": band(90, 4), "x": formats.Vector(ramp(90))}
	got, _ := explained(t, privateEngine(t, engine.Config{Threads: 3, AlwaysChunk: true}), text, operands)
	if want, _ := explained(t, shared(), text, operands); !formats.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The limits are far below what the scores would take.
func TestAttentionNeverStoresItsScores(t *testing.T) {
	const scores, weighted = "S(i,j) = Q(i,d) * Q(j,d); ", "z(i) = P(i,j); O(i,f) = sum[j](P(i,j) * Q(j,f)) / z(i)"
	for _, c := range []struct {
		text        string
		side, width int
		want        string
	}{
		{attention, 6000, 120, "only a few rows"},
		{scores + "P(i,j) = A(i,j) * S(i,j); " + weighted, 40_000, 3, "inlined: it computes what it needs of S"},
		{scores + "P(i,j) = S(i,j) + 1; " + weighted, 1500, 1, "only a few rows"},
	} {
		operands := engine.Tensors{"A": band(c.side, c.width), "Q": table(c.side, 4)}
		got, plans := explained(t, privateEngine(t, engine.Config{Threads: 2, MemoryLimit: 6 << 20}), c.text, operands)
		reference := c.text
		if c.side > 10_000 {
			reference = attention
		}
		if !formats.Equal(got, apart(t.Context(), reference, operands)) || !strings.Contains(plans, c.want) {
			t.Errorf("%s is wrong, or lacks %q:\n%s", c.text, c.want, plans)
		}
	}
}

func TestAVastResultIsInlinedWithItsOwnType(t *testing.T) {
	narrow := make([]int8, 3000)
	for n := range narrow {
		narrow[n] = int8(n)
	}
	operands := engine.Tensors{"A": band(3000, 2), "n": formats.Vector(narrow), "x": formats.Vector(ramp(3000))}
	for text, inlined := range map[string]bool{
		"T(i,j) = x(j) + j <= x(i) + i; C(i,j) = A(i,j) * T(i,j)":              true,
		"T(i,j) = n(i) * n(j); y(i) = A(i,j) * T(j,i)":                         true, // which wraps, though a sum would not
		"T(i,j) = x(i) * x(j); U(i,j) = T(i,j) + 1; y(i) = A(i,j) * U(i,j)":    true,
		"T(i,j) = x(i) * x(j); y(i) = A(i,j) * T(i,j+1)":                       false,
		"T(i,j) = x(i) * x(j); x(i) = 2 * x(i); y(i) = A(i,j) * T(i,j) * x(j)": true,
	} {
		got, plans := explained(t, shared(), text, operands)
		if want := apart(t.Context(), text, operands); !formats.Equal(got, want) || got.Format() != want.Format() || got.Type() != want.Type() {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
		if strings.Contains(plans, "inlined:") != inlined {
			t.Errorf("%s:\n%s", text, plans)
		}
	}
}

func TestAFusedReaderSeesTheNewFill(t *testing.T) {
	const text = "Z(i,j) = A(i,j); repeat 1 { Z(i,j) = A(i,j) + 1; c(i) = min[j](Z(i,j+1) + 0 * A(i,j)) }; s = min[i](c(i)) + 0 * Z(0,0)"
	if got, plans := explained(t, privateEngine(t, engine.Config{Threads: 2, AlwaysChunk: true}), text, engine.Tensors{"A": band(50, 3)}); got.At(0, 0) != 1 {
		t.Errorf("got %v, want 1\n%s", got, plans)
	}
}

func TestInliningKeepsTheReadersPattern(t *testing.T) {
	operands := engine.Tensors{"A": band(2000, 4), "x": formats.Vector(ramp(2000))}
	got, plans := explained(t, shared(), "T(i,j) = max(x(i) - x(j), 0); C(i,j) = T(i,j) * A(i,j)", operands)
	if got.Stored() != operands["A"].Stored() || !strings.Contains(plans, "inlined:") {
		t.Errorf("%d entries of %d are stored\n%s", got.Stored(), operands["A"].Stored(), plans)
	}
}

// Each would need many times the limit for a matrix that it has no use for whole.
func TestVastResultsAreNotStored(t *testing.T) {
	operands := engine.Tensors{"A": band(4000, 3), "x": formats.Vector(ramp(4000)), "Q": table(3000, 48), "K": table(4000, 8)}
	for text, want := range map[string]string{
		"z(i) = x(i); repeat 2 { T(i,j) = x(i) * x(j); z(i) = A(i,j) * T(i,j) * z(j) }":                                                        "inlined:",
		"C(i,j) = topk[j](sum[k](Q(i,k) * Q(j,k)), 2)":                                                                                         "appended in order",
		"S(i,j) = K(i,d) * K(j,d); m(i) = max[j](S(i,j)); P(i,j) = exp(S(i,j) - m(i)); z(i) = P(i,j); O(i,f) = sum[j](P(i,j) * K(j,f)) / z(i)": "fused:",
	} {
		if _, plans := explained(t, privateEngine(t, engine.Config{Threads: 3, MemoryLimit: 10 << 20}), text, operands); !strings.Contains(plans, want) {
			t.Errorf("%s lacks %q:\n%s", text, want, plans)
		}
	}
}

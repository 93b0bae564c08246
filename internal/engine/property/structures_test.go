package property

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testgen"
)

// walked are programs that walk A as it lies, over sizes with whole blocks and strips as well as ragged ones.
var walked = []string{
	"y(i) = A(i,j) * x(j)", "y(j) = A(i,j) * z(i)", "s = z(i) * A(i,j) * x(j)", "y(i) = z(i) - A(i,j) * x(j)", "s = A(i,j) ** 2",
	"C(i,k) = A(i,j) * U(j,k)", "C(k,j) = A(i,j) * z(i) * U(j,k)", "y(i) = A(i,j) * U(j,k)", "y(i) = sum[j](stored(A(i,j)))",
	"y(i) = sum[j](where(j < i, A(i,j) * x(j), 0))", "y(j) = any[i](A(i,j) > 1 && z(i) > 0)", "y(i) = sum[j](tanh(A(i,j)) * x(j + 1))",
	"y(i) = A(i,j) * poison(j)",
}

// banded returns a matrix with a few diagonals, and some entries elsewhere.
func banded(r *rand.Rand, rows, columns int, symmetric, pattern bool) *formats.Builder[float64] {
	b, seen := formats.NewBuilder[float64](rows, columns), map[[2]int]bool{}
	add := func(i, j int) {
		value := map[bool]float64{false: float64(1 + r.IntN(4)), true: 2}[pattern]
		for _, at := range [][2]int{{i, j}, {j, i}} {
			if at[0] >= 0 && at[0] < rows && at[1] >= 0 && at[1] < columns && !seen[at] && (symmetric || at[0] == i) {
				seen[at] = true
				b.Add(value, at[0], at[1])
			}
		}
	}
	for range 4 {
		for i, offset := 0, r.IntN(40)-20; i < rows; i++ {
			if r.IntN(10) > 0 {
				add(i, i+offset*r.IntN(2))
			}
		}
		add(r.IntN(rows), r.IntN(columns))
	}
	return b
}

func checkWalk(t *rapid.T, eng, reference *engine.Engine) {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "high"), rapid.Uint64().Draw(t, "low")))
	text, rows, columns := walked[r.IntN(len(walked))], 1+r.IntN(100), 1+r.IntN(100)
	levels := testenv.Must(storage.ParseFormat([]string{"ds", "ds", "ds:1,0", "ss", "uq", "sd", "sd:1,0"}[r.IntN(7)], 2))
	format := levels.String() + testgen.Parts(r, levels)
	if r.IntN(5) == 0 {
		format = []string{"dia", "dia+nofill", "bsr(3,3)", "bsr(6,6)", "relative+block(32,1)+nofill"}[r.IntN(5)]
	}
	symmetric, pattern := r.IntN(2) == 0, r.IntN(3) == 0 && !strings.ContainsAny(format, "bf") && !strings.Contains(format, "sd") && format != "dia"
	if symmetric {
		columns, format = rows, format+[]string{"+symmetric", "+symmetric(1,0)"}[r.IntN(2)]
	}
	if pattern {
		format += "+pattern"
	}
	vector := func(count int, among ...float64) *formats.Tensor {
		values := make([]float64, count)
		for n := range values {
			values[n] = among[r.IntN(len(among))]
		}
		return formats.Vector(values)
	}
	a := testenv.Must(banded(r, rows, columns, symmetric, pattern).Build(format))
	operands := engine.Tensors{"A": a, "x": vector(columns, -1, 1, 2, 3), "z": vector(rows, -1, 1, 2), "poison": vector(columns, 1, 1, 1, 1, 1, 1, 2, 2, 2, math.NaN()),
		"U": testenv.Must(formats.Dense(testenv.Must(formats.Values[float64](vector(3*columns, 1, 2, 3))), columns, 3))}
	result := text[:1]
	got, err := eng.Eval(t.Context(), text, operands, engine.Format(result, "dense"))
	operands["A"] = testenv.Must(a.Convert("csr"))
	if !strings.Contains(format, "nofill") && (strings.Contains(format, "sd") && !strings.ContainsAny(format, "bv") && !symmetric) {
		operands["A"] = a // plain levels, which a conversion would thin out
	}
	if want := testenv.Must(reference.Eval(t.Context(), text, operands, engine.Format(result, "dense"))); err != nil || !formats.EqualApprox(got, want, 1e-12) {
		t.Fatalf("%s with A %s gives %v, %v\nwant %v", text, fmt.Sprint(a), got, err, want)
	}
}

func TestWalksGiveWhatPlainFormatsDo(t *testing.T) {
	eager, reference := plan.Debug{Eager: true}, newEngine(t, engine.Config{Interpret: true})
	for name, config := range map[string]engine.Config{
		"interpreted": {Interpret: true, Debug: eager},
		"in chunks":   {Interpret: true, Threads: 3, AlwaysChunk: true},
		"compiled":    {Threads: 2, AlwaysChunk: true, CompilerFlags: []string{"-Wall", "-Wextra", "-Werror"}},
	} {
		t.Run(name, func(t *testing.T) {
			eng := newEngine(t, config)
			if setChecks(t, testenv.Count(60, 1500)); !config.Interpret {
				setChecks(t, testenv.Count(4, 100))
			}
			rapid.Check(t, func(t *rapid.T) { checkWalk(t, eng, reference) })
		})
	}
}

package property

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testgen"
)

// regrown returns a tensor that is equal to t, and was made by appending.
func regrown(t *storage.Tensor) *storage.Tensor {
	if t.Order() == 0 || !t.Format.IsPlain() || t.Home != nil {
		return t
	}
	budget, rows := storage.NewEnv(0, 1).Budget, t.Extent(0)
	return testenv.Must(testenv.Must(t.Slab(budget, 0, rows/2)).Appended(budget, testenv.Must(t.Slab(budget, rows/2, rows))))
}

func TestRandomProgramsOnGrownTensors(t *testing.T) {
	eng := newEngine(t, engine.Config{Interpret: true, Debug: plan.Debug{Eager: true}})
	forRandomCases(t, testenv.Count(12, 600), func(t *rapid.T, c *testgen.Case) {
		for name, operand := range c.Operands {
			c.Operands[name] = regrown(operand)
		}
		checkCase(t, eng, c)
	})
}

// randomSparse returns a tensor with about so many entries, which are small integers.
func randomSparse(random *rand.Rand, format string, fill float64, entries int, shape ...int) *formats.Tensor {
	b, coords := formats.NewBuilder[float64](shape...), make([]int, len(shape))
	b.Fill = fill
	for range entries {
		for mode, extent := range shape {
			coords[mode] = random.IntN(extent)
		}
		b.Add(float64(random.IntN(9)), coords...)
	}
	return testenv.Must(b.Build(format))
}

func TestAQueryReadsOnlyItsColumnsOfAMatrixThatGrows(t *testing.T) {
	const terms = 2000
	for _, c := range []struct {
		program, format string
		fill            float64
		gathers         bool
	}{
		{"r(d) = topk[d](sum[t](D(d,t) * q(t)), 10)", "csr", 0, true},
		{"r(d) = q(t) * sqrt(D(d,t) * D(d,t))", "dcsr", 0, true},
		{"r(d) = min[t](D(d,t) + q(t))", "coo", math.Inf(1), true},
		{"r(d,t) = where(stored(q(t)), D(d,t), 0)", "csr", 0, true},
		{"s(d) = D(d,t) * q(t); r = max[d](s(d))", "csr", 0, true},
		{"r(d) = sum[t](D(d,t) + q(t))", "csr", 0, false},
		{"r(d) = cumsum[t](D(d,t)) * q(t)", "csr", 0, false},
		{"r(d) = D(d,t+1) * q(t)", "csr", 0, false},
	} {
		t.Run(c.program, func(t *testing.T) {
			random, eng := rand.New(rand.NewPCG(5, 6)), newEngine(t, engine.Config{Interpret: true})
			program := testenv.Must(eng.Prepare(c.program))
			versions := []*formats.Tensor{randomSparse(random, c.format, c.fill, 20_000, 4000, terms)}
			for round := range 12 {
				rows := []int{1, 1, 300, 0, 2, 3000}[round%6]
				versions = append(versions, testenv.Must(versions[round].Append(0, randomSparse(random, c.format, c.fill, 100*min(rows, 50), rows, terms))))
				documents, plans := versions[len(versions)-1-round%3/2], "" // now and then, one that the index has gone past
				operands := engine.Tensors{"D": documents, "q": randomSparse(random, "s", c.fill, 5, terms)}
				got := testenv.Must(program.Run(engine.WithTrace(t.Context(), engine.Trace{Plan: func(text string) { plans += text }}), operands))
				operands["D"] = testenv.Must(documents.Clone())
				want := testenv.Must(program.Run(t.Context(), operands))
				if !formats.Equal(got, want) || got.Format() != want.Format() || got.Stored() != want.Stored() || opaque.Open(got).Validate() != nil {
					t.Fatalf("round %d gives %v, want %v\n%s", round, got, want, plans)
				}
				if strings.Contains(plans, "gather what q selects") != (c.gathers && round > 0) {
					t.Fatalf("round %d has the plan\n%s", round, plans)
				}
			}
		})
	}
}

func TestAQuerySeesAChangeToTheValuesOfAMatrixThatGrows(t *testing.T) {
	eng := newEngine(t, engine.Config{Interpret: true, Debug: plan.Debug{Eager: true}})
	for name, setTo9 := range map[string]func(d *formats.Tensor) error{
		"Set":       func(d *formats.Tensor) error { return formats.Set(d, 9., 1, 1) },
		"Values":    func(d *formats.Tensor) error { testenv.Must(formats.Values[float64](d))[0] = 9; return nil },
		"Transpose": func(d *formats.Tensor) error { return formats.Set(testenv.Must(d.Transpose()), 9., 1, 1) },
		"Slice":     func(d *formats.Tensor) error { return formats.Set(testenv.Must(d.Slice(0, 1)), 9., 1) },
		"a result": func(d *formats.Tensor) error {
			return testenv.Must(eng.Prepare("v = 9")).RunInto(t.Context(), testenv.Must(testenv.Must(d.Slice(0, 1)).Slice(0, 1)), nil)
		},
	} {
		d := testenv.Must(testenv.Must(formats.Zeros[float64]("csr", 1, 2)).Append(0, formats.Vector([]float64{0, 2})))
		operands := engine.Tensors{"D": d, "q": testenv.Must(formats.Vector([]float64{0, 1}).Convert("s"))}
		for run, want := range []int{2, 2, 9} {
			if run == 2 {
				testenv.Succeed(t, setTo9(d))
			}
			if got := testenv.Must(formats.At[int](testenv.Must(eng.Eval(t.Context(), "r(d) = D(d,t) * q(t)", operands)), 1)); got != want {
				t.Errorf("%s: run %d gives %d, want %d", name, run, got, want)
			}
		}
	}
}

func TestAQueryDoesWithoutAnIndexThatItsMemoryCannotHold(t *testing.T) {
	const query = "r(d) = D(d,t) * q(t)"
	random := rand.New(rand.NewPCG(7, 8))
	cramped, roomy := newEngine(t, engine.Config{Interpret: true, MemoryLimit: 200_000}), newEngine(t, engine.Config{Interpret: true})
	for _, format := range []string{"csr", "dcsr", "coo"} {
		documents := testenv.Must(randomSparse(random, format, 0, 20_000, 4000, 2000).Append(0, randomSparse(random, "s", 0, 9, 2000)))
		q := randomSparse(random, "s", 0, 5, 2000)
		want := testenv.Must(roomy.Eval(t.Context(), query, engine.Tensors{"D": testenv.Must(documents.Clone()), "q": q}))
		for round, eng := range []*engine.Engine{cramped, cramped, cramped, roomy} {
			var plans string
			ctx := engine.WithTrace(t.Context(), engine.Trace{Plan: func(text string) { plans += text }})
			got, err := eng.Eval(ctx, query, engine.Tensors{"D": documents, "q": q})
			if err != nil || !formats.Equal(got, want) || strings.Contains(plans, "gather what q selects") != (round%2 == 1) {
				t.Fatalf("%s: round %d gives %v and %v, want %v\n%s", format, round, got, err, want, plans)
			}
		}
	}
}

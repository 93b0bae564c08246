package engine_test

import (
	"context"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

// These tests check that an optimisation fires where it should, and changes no result.

// checkTuned compares a statement with the same under a schedule, which keeps the planner to plain loops.
func checkTuned(t *testing.T, eng *engine.Engine, text, settings, want string, operands engine.Tensors) {
	t.Helper()
	got, plans := explained(t, eng, text, operands, testplan.Options(settings)...)
	plain, plainPlans := explained(t, shared(), text, operands, testplan.Options(settings+" s=unroll(i,1)")...)
	if !formats.Equal(got, plain) || got.Stored() != plain.Stored() {
		t.Errorf("%s gives %v, want %v", text, got, plain)
	}
	if !strings.Contains(plans, want) || strings.Contains(plainPlans, want) {
		t.Errorf("%s should say %q, but not under a schedule:\n%s%s", text, want, plans, plainPlans)
	}
}

func TestDenseProductsAreTiled(t *testing.T) {
	// With so small a cache, these sizes take several blocks and panels, and each ends short.
	small := target.Machine{VectorBytes: 16, VectorRegisters: 16, CacheLine: 64, L1: 512, L2: 1024, LastLevel: 1 << 20}
	operands := engine.Tensors{"U": table(37, 21), "V": table(21, 19), "W": testenv.Must(table(21, 19).Convert("dd:1,0")), "C": table(37, 19),
		"T": testenv.Must(formats.Dense(ramp(3*37*21), 3, 37, 21)), "w": formats.Vector(ramp(21))}
	for n, text := range []string{
		"D(i,j) = U(i,k) * V(k,j)", "D(j,i) = U(i,k) * W(k,j) * w(k)", "D(k,l) = U(i,k) * U(i,l)", "D(b,i,j) = T(b,i,k) * V(k,j)", "D(i,l) = T(b,i,k) * T(b,l,k)",
		"D(i,b,j) = T(b,i,k) * V(k,j)",
		"C(i,j) += max(sum[k](U(i,k) * V(k,j)) - 300, 0)", "D(i,j) = min[k](U(i,k) + 2 * V(k,j))", "D(i,j) = sum[k](abs(int32(U(i,k)) - int16(V(k,j))))",
	} {
		for k, config := range []engine.Config{{Interpret: true, Target: small}, {Threads: 3, AlwaysChunk: true, Target: small}, {}} {
			if config.Debug.Eager = true; k == 0 || testenv.Sampled(n+k, 4) {
				checkTuned(t, privateEngine(t, config), text, "", "tiles:", operands)
			}
		}
	}
	checkTuned(t, shared(), "D(i,j) = U(i,k) * U(k,j)", "", "tiles:", engine.Tensors{"U": table(200, 200)})
}

// Multiplied out, these would cancel to nonsense.
func TestDenseDistancesAreComputedAsWritten(t *testing.T) {
	points := testenv.Must(shared().Eval(t.Context(), "P(i,k) = float32(U(i,k) + 10000)", engine.Tensors{"U": table(170, 170)}))
	for _, square := range []string{"(P(i,k) - P(j,k)) ** 2", "square(P(i,k) - P(j,k))"} {
		checkTuned(t, shared(), "D(i,j) = sum[k]("+square+")", "", "tiles:", engine.Tensors{"P": points})
	}
}

func TestTuningYieldsToTheMemoryLimit(t *testing.T) {
	operands := engine.Tensors{"A": band(4000, 40), "V": table(100, 4000), "U": table(170, 170)}
	for text, limit := range map[string]int64{"C(k,i) = A(i,j) * V(k,j)": 6 << 20, "C(i,j) = U(i,k) * U(k,j)": 400 << 10} {
		got, _ := explained(t, privateEngine(t, engine.Config{MemoryLimit: limit}), text, operands)
		if want, _ := explained(t, shared(), text, operands); !formats.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
	}
}

func TestThreadsShareADeepProductAlongItsReduction(t *testing.T) {
	const gram = "D(k,l) = U(i,k) * U(i,l)"
	eng, operands := privateEngine(t, engine.Config{Threads: 3}), engine.Tensors{"U": table(20_000, 20)}
	checkTuned(t, eng, gram, "", "tiles:", operands)
	if _, plans := explained(t, eng, gram, operands); !strings.Contains(plans, "over ranges of i, each with a result of its own") {
		t.Error(plans)
	}
}

func TestWideSumsAreScattered(t *testing.T) {
	operands := engine.Tensors{"x": formats.Vector(ramp(4000))}
	for n, format := range []string{"ds", "ss", "coo", "ds", "ds"} {
		operands[string(rune('A'+n))] = testenv.Must(band(4000, 9+2*n).Convert(format))
	}
	for _, text := range []string{
		"R(i,j) = A(i,j) + B(i,j) + C(i,j) + D(i,j) + E(i,j)",
		"R(i,j) = 2 * (A(i,j) - (B(i,j) - x(j) * C(i,j)) + D(i,j+1) - A(i,j) * E(i,j))",
		"R(i,j) = A(i,j) > 3 || B(i,j) > 4 || C(i,j) > 5 || D(i,j) > 6 || E(i,j) > 7",
	} {
		checkTuned(t, shared(), text, "f=R:ds", "workspace: a row over j", operands)
	}
	if _, plans := explained(t, shared(), "R(i,j) = A(i,j) + B(i,j) + C(i,j)", operands); strings.Contains(plans, "workspace") {
		t.Error(plans)
	}
}

func TestDenseTensorsAreLaidOutForLanes(t *testing.T) {
	operands := engine.Tensors{"A": band(4000, 40), "U": testenv.Must(table(4000, 33).Convert("dd:1,0")), "V": table(33, 4000), "X": table(4000, 33), "W": table(33, 9)}
	checkTuned(t, shared(), "C(i,k) = A(i,j) * U(j,k)", "", "transpose U", operands)
	checkTuned(t, shared(), "C(k,j) = V(k,i) * A(i,j)", "", "transpose C", operands)
	if _, plans := explained(t, shared(), "H(i,f) = max(sum[j,k](A(i,j) * X(j,k) * W(k,f)), 0)", operands); strings.Contains(plans, "transpose") {
		t.Error(plans)
	}
}

func TestDotProductsReadTheirOperandsAsTheyLie(t *testing.T) {
	const heads = "C(i,j,h) = A(i,j) * U(i,h,k) * U(j,h,k)"
	for length, copies := range map[int]bool{32: false, 2: true} { // only a short one gains by having the heads in lanes
		u, _ := explained(t, shared(), "U(i,h,k) = X(i,k) * W(h,k)", engine.Tensors{"X": table(4000, length), "W": table(8, length)})
		if _, plans := explained(t, shared(), heads, engine.Tensors{"A": band(4000, 8), "U": u}, testplan.Options("f=C:dsd")...); strings.Contains(plans, "transpose") != copies {
			t.Errorf("at length %d:\n%s", length, plans)
		}
	}
}

func TestASparseProductIsTakenAtTheNarrowerRank(t *testing.T) {
	for width, first := range map[int]string{32: "tmp1(j,f) = sum[k](", 512: "tmp1(i,k) = sum[j]("} {
		operands := engine.Tensors{"A": band(4000, 20), "X": table(4000, 128), "W": table(128, width)}
		if _, plans := explained(t, shared(), "H(i,f) = A(i,j) * X(j,k) * W(k,f)", operands); !strings.Contains(plans, first) {
			t.Errorf("at width %d, %q should come first:\n%s", width, first, plans)
		}
	}
}

func TestDenseFactorsAreAppliedAhead(t *testing.T) {
	operands := engine.Tensors{"A": band(70_000, 20), "x": formats.Vector(ramp(70_000)), "s": formats.Vector(ramp(70_000))}
	checkTuned(t, shared(), "y(i) = x(j) * A(i,j) * s(j)", "", "tmp1(j) =", operands)
	checkTuned(t, shared(), "C(i,j) = A(i,j) * exp2(x(j))", "", "tmp1(j) =", operands)
	if _, plans := explained(t, shared(), "y(i) = x(i) * A(i,j) * s(i)", operands); strings.Contains(plans, "step 2") { // which the loop over i computes once
		t.Error(plans)
	}
}

// graphWithHub has ones, or else small values, and a first row with every column.
func graphWithHub(side int, ones bool) *formats.Tensor {
	var rows, columns []int
	for n := range side * 9 {
		i, j := n/9, (n/9+n%9*n%9)%side
		if n%9 == 0 {
			i, j = 0, n/9
		}
		rows, columns = append(rows, i), append(columns, j)
	}
	graph := testenv.Must(formats.FromEntries("csr", []int{side, side}, [][]int{rows, columns}, ramp(len(rows))))
	if ones {
		return testenv.Must(shared().Eval(context.Background(), "G(i,j) = float64(stored(A(i,j)))", engine.Tensors{"A": graph}))
	}
	return graph
}

func TestIntersectionsLookUpMarks(t *testing.T) {
	for _, ones := range []bool{false, true} {
		operands := engine.Tensors{"A": graphWithHub(600, ones)}
		for _, config := range []engine.Config{{Interpret: true}, {Threads: 2, AlwaysChunk: true}} {
			config.Debug = plan.Debug{Eager: ones}
			eng := privateEngine(t, config)
			checkTuned(t, eng, "s = sum[i,j,k](where(k < j, A(i,j) * A(j,k) * A(i,k), 0))", "", "marks:", operands)
			checkTuned(t, eng, "y(i) = max[j](A(i,j) * sum[k](A(i,k) * A(j,k) * sqrt(sum[l](A(i,l) * A(j,l) * A(k,l)) ** 2)))", "", "marks:", operands)
		}
	}
}

func TestValuesOfOneAreNotReadUntilTheyChange(t *testing.T) {
	operands := engine.Tensors{"A": graphWithHub(20_000, true), "x": formats.Vector(ramp(20_000))}
	const text = "repeat 40 { x(i) = min(sum[j](A(i,j) * x(j)), i) }; s = x(i)"
	var results []float64
	for _, c := range []struct {
		last float64
		ones bool
	}{{1, true}, {-9, false}} {
		values := testenv.Must(formats.Values[float64](operands["A"]))
		values[len(values)-1] = c.last
		eng := privateEngine(t, engine.Config{Debug: plan.Debug{Eager: true}})
		got, plans := explained(t, eng, text, operands)
		later, _ := explained(t, shared(), text, operands) // which looks only after some iterations
		if results = append(results, got.At(0, 0)); strings.Contains(plans, "ones:") != c.ones || !formats.Equal(got, later) {
			t.Errorf("with a last value of %v, got %v and %v:\n%s", c.last, got, later, plans)
		}
	}
	if results[0] == results[1] {
		t.Error("the last value changes nothing")
	}
}

func TestValuesThatAreReadOnceAreNotLookedAtFirst(t *testing.T) {
	const nodes = 3_000
	operands := engine.Tensors{"A": graphWithHub(nodes, true), "U": table(nodes, 1024)}
	for text, ones := range map[string]bool{"Y(i,k) = A(i,j) * U(j,k)": false, "s = max[i,k](sum[j](A(j,i) * A(j,k)))": true} {
		if _, plans := explained(t, shared(), text, operands); strings.Contains(plans, "ones:") != ones {
			t.Errorf("%s is planned as\n%s", text, plans)
		}
	}
}

func TestAHeavyRowIsShared(t *testing.T) {
	eng, graph := privateEngine(t, engine.Config{Threads: 3, AlwaysChunk: true}), graphWithHub(40_000, false)
	for n, format := range []string{"csr", "dcsr", "coo"} {
		operands := engine.Tensors{"A": testenv.Must(graph.Convert(format)), "x": formats.Vector(ramp(40_000)), "U": table(40_000, 3)}
		for k, text := range []string{"y(i) = A(i,j) * x(j)", "Y(i,k) = A(i,j) * U(j,k)", "y(i) = min[j](A(i,j) - x(j) * A(i,j))"} {
			if testenv.Sampled(n+k, 3) {
				checkTuned(t, eng, text, "", "heavy row", operands)
			}
		}
	}
}

func TestAFunctionOfEntriesKeepsTheirPattern(t *testing.T) {
	eng := privateEngine(t, engine.Config{Threads: 3, AlwaysChunk: true})
	for _, format := range []string{"csr", "coo"} {
		operands := engine.Tensors{"A": testenv.Must(band(900, 30).Convert(format)), "s": formats.Scalar(3.0)}
		checkTuned(t, eng, "C(i,j) = s * A(i,j)", "f=C:"+format, "in one loop", operands)
		// One value is then the fill, and its chunk is computed again.
		testenv.Must(formats.Values[float64](operands["A"]))[12_345] = 0
		checkTuned(t, eng, "C(i,j) = log1p(A(i,j)) + sin(A(i,j))", "f=C:"+format, "in one loop", operands)
	}
}

func TestAFunctionIsTheSameInAVectorAndAlone(t *testing.T) {
	xs := make([]float64, 1003)
	for n := range xs {
		xs[n] = float64(n*n%997-300) / 37
	}
	for n, name := range strings.Fields("exp exp2 expm1 log log2 log10 log1p sin cos tan tanh") {
		if !testenv.Sampled(n, 4) {
			continue
		}
		operands := engine.Tensors{"x": formats.Vector(xs)}
		together := testenv.Must(shared().Eval(t.Context(), fmt.Sprintf("y(i) = %s(x(i))", name), operands))
		alone := testenv.Must(shared().Eval(t.Context(), fmt.Sprintf("for i: y(i) = where(y(i-1) == 12345, 0, %s(x(i)))", name), operands))
		same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
		if !slices.EqualFunc(testenv.Must(formats.Values[float64](together)), testenv.Must(formats.Values[float64](alone)), same) {
			t.Errorf("%s gives %v and %v", name, together, alone)
		}
	}
	if got := testenv.Must(shared().Eval(t.Context(), "y(i) = sin(x(i))", engine.Tensors{"x": vector(1.0, 1e22)})); got.At(1, 0) != -0.8522008497671888 {
		t.Errorf("the sine of a vast angle is %v", got)
	}
}

func TestAConvolutionRunsInLanes(t *testing.T) {
	operands := engine.Tensors{"X": table(404, 404), "W": table(5, 5)}
	const text = "C(i,j) = X(i+a,j+b) * W(a,b)"
	inside, plans := explained(t, shared(), text, operands, testplan.Options("d=i:400 d=j:400")...)
	overrunning, _ := explained(t, shared(), text, operands, testplan.Options("d=i:401 d=j:401")...)
	if want := testenv.Must(shared().Eval(t.Context(), "D(i,j) = C(i[:400],j[:400])", engine.Tensors{"C": overrunning})); !formats.Equal(inside, want) || !strings.Contains(plans, "passes: block") {
		t.Errorf("got %v, want %v:\n%s", inside, want, plans)
	}
}

func TestElementaryFunctionsSurviveReassociation(t *testing.T) {
	for _, compiler := range []string{"gcc", "clang"} {
		if _, err := exec.LookPath(compiler); err != nil {
			continue
		}
		eng := privateEngine(t, engine.Config{Compiler: compiler, CompilerFlags: []string{"-ffast-math", "-fno-finite-math-only"}})
		got, _ := explained(t, eng, "y(i) = exp(x(i)) + sin(x(i))", engine.Tensors{"x": formats.Vector([]float64{1})})
		if want := formats.Vector([]float64{math.E + math.Sin(1)}); !formats.EqualApprox(got, want, 1e-14) {
			t.Errorf("%s gives %v, want %v", compiler, got, want)
		}
	}
}

// A group reads on into the next row, whose terms must not count even if they are NaN.
func TestEvenFibersAreSummedInGroups(t *testing.T) {
	const side = 5000
	entries, x := formats.NewBuilder[float64](side, side), ramp(side)
	for row := range side {
		for n := range 5 + row*row%4 {
			entries.Add(float64(1+n), row, (row*11+n)%side)
		}
	}
	x[77], x[side-1] = math.NaN(), math.Inf(1)
	for _, elem := range []formats.Type{formats.Float64, formats.Float32} {
		operands := engine.Tensors{"A": testenv.Must(testenv.Must(entries.Build("csr")).AsType(elem)), "x": testenv.Must(formats.Vector(x).AsType(elem))}
		want, _ := explained(t, privateEngine(t, engine.Config{Interpret: true, Debug: plan.Debug{Skip: []string{"groups"}}}), "y(i) = A(i,j) * x(j)", operands)
		for _, eng := range []*engine.Engine{shared(), privateEngine(t, engine.Config{Interpret: true})} {
			if got, plans := explained(t, eng, "y(i) = A(i,j) * x(j)", operands); spelt(got) != spelt(want) || !strings.Contains(plans, "groups") {
				t.Errorf("got %v, want %v from\n%s", got, want, plans)
			}
		}
	}
}

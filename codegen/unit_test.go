package codegen_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

// deepSum returns a sum of tensors of some order, with the settings that give them all a format.
func deepSum(terms, order int, format string) (program, settings string) {
	var indices, accesses []string
	for n := range order {
		indices, settings = append(indices, fmt.Sprint("i", n)), settings+fmt.Sprintf("d=i%d:1 ", n)
	}
	for n := range terms + 1 {
		accesses, settings = append(accesses, fmt.Sprintf("T%d(%s)", n, strings.Join(indices, ","))), settings+fmt.Sprintf("f=T%d:%s ", n, format)
	}
	return accesses[0] + " = " + strings.Join(accesses[1:], " + "), settings
}

func planOfSum(t *testing.T, terms, order int, format string) *plan.Plan {
	program, settings := deepSum(terms, order, format)
	return testplan.Plan(t, engine.Config{}, program, settings)
}

// effort returns how hard a unit asks gcc to try.
func effort(unit string) string {
	for _, level := range []string{"O0", "O1"} {
		if strings.Contains(unit, `GCC optimize("`+level) {
			return level
		}
	}
	return "O3"
}

func TestOrdinaryKernelsAreFullyOptimised(t *testing.T) {
	plans := map[string]*plan.Plan{"wide": planOfSum(t, 16, 2, "dcsr"), "deep": planOfSum(t, 4, 6, "coo"), "dense": planOfSum(t, 16, 4, "dense"),
		"blocked": testplan.Plan(t, engine.Config{}, "Y(a,r) = T(a,b,c,d,e,f,g) * B(b,r) * C(c,r) * D(d,r) * E(e,r) * F(f,r) * G(g,r)", "f=T:csf")}
	for _, s := range samples {
		plans[s.name] = testenv.Must(s.prepare(t).Source(nil)).Plans[0]
	}
	for name, p := range plans {
		if got := effort(codegen.Unit(p)); got != "O3" {
			t.Errorf("%s is compiled at %s", name, got)
		}
	}
}

func TestDeepNestsAreLinearAndLessOptimised(t *testing.T) {
	for _, format := range []string{"csf", "coo", "dense"} {
		shallow, deep := codegen.Unit(planOfSum(t, 2, 8, format)), codegen.Unit(planOfSum(t, 2, 32, format))
		if short, long := len(strings.Fields(shallow)), len(strings.Fields(deep)); long > 9*short/2 {
			t.Errorf("%s takes %d words at order 8, and %d at order 32", format, short, long)
		}
		if effort(shallow) != "O3" || effort(deep) != "O1" {
			t.Errorf("%s is compiled at %s at order 8, and at %s at order 32", format, effort(shallow), effort(deep))
		}
	}
}

// unrolled returns a product of two sparse vectors whose merge has so many copies.
func unrolled(copies int) (program, settings string) {
	return "s = x(i) * y(i)", fmt.Sprintf("f=x:s f=y:s s=unroll(i,%d)", copies)
}

// Whatever the effort, both compilers must take its pragmas without a warning, and give the right result.
func TestEffortFallsAsAKernelGrows(t *testing.T) {
	operands := engine.Tensors{
		"x": testenv.Must(formats.Vector([]float64{1, 0, 2, 3}).Convert("s")),
		"y": testenv.Must(formats.Vector([]float64{4, 5, 0, 6}).Convert("s")),
	}
	for copies, want := range map[int]string{2: "O3", 40: "O1", 200: "O0"} {
		program, settings := unrolled(copies)
		if got := effort(codegen.Unit(testplan.Plan(t, engine.Config{}, program, settings))); got != want {
			t.Errorf("%d copies are compiled at %s, not %s", copies, got, want)
		}
		for _, compiler := range []string{"gcc", "clang"} {
			if _, err := exec.LookPath(compiler); err != nil {
				continue
			}
			eng := engine.New(engine.Config{Compiler: compiler, CompilerFlags: []string{"-Wall", "-Werror"}})
			got, err := eng.Eval(t.Context(), program, operands, testplan.Options(settings)...)
			if eng.Close(); err != nil || !formats.Equal(got, formats.Scalar(22.0)) {
				t.Errorf("%d copies give %v and %v with %s", copies, got, err, compiler)
			}
		}
	}
}

// repeated returns a plan that has the calls of some others, one after another.
func repeated(plans ...*plan.Plan) *plan.Plan {
	var all plan.Plan
	for _, p := range plans {
		for _, call := range p.Calls {
			all.Calls = append(all.Calls, &plan.Call{Number: len(all.Calls), Func: call.Func, Args: call.Args})
		}
	}
	return &all
}

func TestEqualKernelsAreCompiledOnce(t *testing.T) {
	var steps []*plan.Plan
	for n := range 59 {
		steps = append(steps, testplan.Plan(t, engine.Config{}, fmt.Sprintf("C(i,j) = A%d(i,k) * B(k,j)", n), fmt.Sprintf("f=A%d:ds f=B:ds f=C:ds", n)))
	}
	chain := repeated(steps...)
	one, all := codegen.Unit(steps[0]), codegen.Unit(chain)
	for _, part := range []string{"static void function", "  function", "for ("} {
		if got, want := strings.Count(all, part), strings.Count(one, part); got != want || want == 0 {
			t.Errorf("%q comes %d times for one step, and %d for all", part, want, got)
		}
	}
	if got := strings.Count(all, "void taco_entry"); got != len(chain.Calls) || effort(all) != "O3" {
		t.Errorf("%d calls have %d entries, and are compiled at %s", len(chain.Calls), got, effort(all))
	}
}

func TestManyDifferentKernelsAreLessOptimised(t *testing.T) {
	var steps []*plan.Plan
	for terms := 9; terms <= 16; terms++ {
		steps = append(steps, planOfSum(t, terms, 2, "dcsr"))
	}
	if got := effort(codegen.Unit(repeated(steps...))); got != "O1" {
		t.Errorf("they are compiled at %s", got)
	}
}

func TestStepsThatShareAKernelKeepTheirOwnArguments(t *testing.T) {
	const program = "y(i) = A(i,j) * B(j,k) * C(k,l) * x(l)"
	operands := engine.Tensors{"x": formats.Vector([]float64{1, 2, 3})}
	for n, name := range []string{"A", "B", "C"} {
		operands[name] = testenv.Must(testenv.Must(formats.Dense([]float64{1, 0, float64(n), 0, 2, 1, float64(3 - n), 0, 1}, 3, 3)).Convert("csr"))
	}
	eng := engine.New(engine.Config{})
	defer eng.Close()
	prepared := testenv.Must(eng.Prepare(program))
	if unit := codegen.Unit(testenv.Must(prepared.Source(operands)).Plans[0]); !strings.Contains(unit, "(arrays, scalars);") {
		t.Errorf("no kernel is shared in\n%s", unit)
	}
	if got, want := testenv.Must(prepared.Run(t.Context(), operands)), testenv.Must(interpreter.Eval(t.Context(), program, operands)); !formats.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPlainLanesArePrintedInVectors(t *testing.T) {
	for program, want := range map[string]string{
		"C(i,k) = A(i,j) * B(j,k)":                       `\*\(taco_double4 \*\)&v\d+\[v\d+\] \+= v\d+\[v\d+\] \* \*\(taco_double4 \*\)`,
		"C(i,k) = sum[j](A(i,j) * abs(B(j,k) - A(i,j)))": `\n +v\d+\[v\d+\] \+= .*fabs`, // for which C has no operator
	} {
		if unit := codegen.Unit(testplan.Plan(t, engine.Config{}, program, "f=A:ds")); !regexp.MustCompile(want).MatchString(unit) {
			t.Errorf("%s should match\n%s", want, unit)
		}
	}
}

// hintedUnit returns a program's C, with all its loops hinted to gather or none.
func hintedUnit(t *testing.T, program, settings string, gathers bool) string {
	t.Helper()
	planned := testplan.Plan(t, engine.Config{}, program, settings)
	for _, call := range planned.Calls {
		ir.Walk(call.Func.Body, func(s ir.Stmt) {
			if loop, ok := s.(*ir.For); ok {
				loop.Gathers = gathers
			}
		})
	}
	return codegen.Unit(planned)
}

func TestLanesAreGatheredOnlyWhereHinted(t *testing.T) {
	gathered := regexp.MustCompile(`\*\(taco_double4 \*\)&v\d+\[v\d+\] \+= .*TACO_GATHERED\(taco_double4(, v\d+\[[^,]*){4}`)
	for _, hinted := range []bool{false, true} {
		if unit := hintedUnit(t, "s = x(j) * z(2 * j)", "", hinted); gathered.MatchString(unit) != hinted {
			t.Error(unit)
		}
	}
}

func TestAGatherReadsIntegersInPairs(t *testing.T) {
	for c, halves := range map[[2]string]int{
		{"s = x(j) * p(j)", "t=p:int32"}:                             4,
		{"s = x(j) * p(j)", "t=p:int16"}:                             0,
		{"s = x(j) * p(2 * j)", "t=p:int32"}:                         0, // they are no neighbours
		{"s = sum[j](x(j) * where(x(j) > 1, p(j), 2))", "t=p:int32"}: 0, // a lane may not read its own
	} {
		if unit := hintedUnit(t, c[0], c[1], true); strings.Count(unit, "taco_half(&") != halves || !strings.Contains(unit, "TACO_GATHERED(taco_") {
			t.Errorf("%s should gather, with %d halves:\n%s", c[0], halves, unit)
		}
	}
}

func TestOnlyAFullArgmaxKeepsItsBranch(t *testing.T) {
	const argmax = "p(i) = argmax[j](A(i,j))"
	for c, want := range map[[2]string]bool{{argmax, ""}: true, {argmax, "f=A:ds"}: false, {"C(i,k) = A(i,j) * B(j,k)", "f=A:ds"}: false} {
		if unit := codegen.Unit(testplan.Plan(t, engine.Config{}, c[0], c[1])); strings.Contains(unit, "TACO_STAY_A_BRANCH;") != want {
			t.Error(unit)
		}
	}
}

package optimize_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testplan"
	"github.com/taco-go/taco/lower"
	"github.com/taco-go/taco/lower/internal/optimize"
)

const (
	matVec    = "y(i) = A(i,j) * x(j)"
	matMul    = "C(i,k) = A(i,j) * B(j,k)"
	sampled   = "C(i,j) = M(i,j) * U(i,k) * V(j,k)"
	sum       = "C(i,j) = A(i,j) + B(i,j)"
	scaled    = "C(i,j) = A(i,j) * x(i)"
	rowMinima = "y(i) = min[j](A(i,j))"
	mttkrp    = "A(i,r) = B(i,j,k) * C(j,r) * D(k,r)"
	lowerHalf = "y(i) = sum[j](where(j < i, A(i,j) * x(j), 0))"
	jacobi    = "y(i) = sum[j](A(i,j) * x(j)) / A(i,i)"
	branching = "C(i,l) = where(U(i,l) > 0, sum[j](A(i,j) * V(j,l)), U(i,l))"
)

// around returns a program's kernels just before a pass, and just after it.
func around(t *testing.T, pass, program, settings string) (before, after string) {
	t.Helper()
	dumps, stages := testplan.Dumps(t, engine.Config{}, program, settings), lower.Stages()
	return dumps[stages[slices.Index(stages, pass)-1]], dumps[pass]
}

// adds checks that a pass brings each pattern into a program's kernels.
func adds(t *testing.T, pass, program, settings string, patterns ...string) {
	t.Helper()
	before, after := around(t, pass, program, settings)
	checkOnlyIn(t, after, before, patterns)
}

// removes checks that a pass takes each pattern out of a program's kernels.
func removes(t *testing.T, pass, program, settings string, patterns ...string) {
	t.Helper()
	before, after := around(t, pass, program, settings)
	checkOnlyIn(t, before, after, patterns)
}

func checkOnlyIn(t *testing.T, with, without string, patterns []string) {
	t.Helper()
	for _, pattern := range patterns {
		if has := regexp.MustCompile(pattern).MatchString; !has(with) || has(without) {
			t.Errorf("%s should be in\n%s\nand not in\n%s", pattern, with, without)
		}
	}
}

// declines checks that a pass changes nothing in kernels that have a pattern, which might have drawn it.
func declines(t *testing.T, pass, program, settings, pattern string) {
	t.Helper()
	if before, after := around(t, pass, program, settings); !regexp.MustCompile(pattern).MatchString(before) {
		t.Errorf("%s is not in\n%s", pattern, before)
	} else if after != before {
		t.Errorf("%s turns\n%s\ninto\n%s", pass, before, after)
	}
}

// reference interprets kernels as they are emitted.
var reference = engine.New(engine.Config{Interpret: true, Debug: plan.Debug{Skip: optimize.Names()}})

// checkResult ends a test unless an engine's passes leave a program's result as it is.
func checkResult(t *testing.T, eng *engine.Engine, program string, operands engine.Tensors) {
	t.Helper()
	if got, want := testenv.Must(eng.Eval(t.Context(), program, operands)), testenv.Must(reference.Eval(t.Context(), program, operands)); !formats.Equal(got, want) {
		t.Fatalf("%s of %v: got %v, want %v", program, operands, got, want)
	}
}

func TestPassesFollowTheirConstraints(t *testing.T) {
	names := optimize.Names()
	for n, name := range names {
		if slices.Contains(names[:n], name) {
			t.Errorf("two passes are called %s", name)
		}
		for _, earlier := range optimize.After(name) {
			if !slices.Contains(names[:n], earlier) {
				t.Errorf("%s must follow %s, which is no earlier pass", name, earlier)
			}
		}
	}
}

// follows reports whether the constraints put a pass after another.
func follows(pass, earlier string) bool {
	return slices.ContainsFunc(optimize.After(pass), func(next string) bool { return next == earlier || follows(next, earlier) })
}

// outcome returns the lines of a kernel after some passes. They are sorted, since it
// does not matter which of two passes puts its statement first.
func outcome(kernel *ir.Func, passes ...string) []string {
	f := &ir.Func{Params: slices.Clone(kernel.Params), Body: ir.Clone(kernel.Body, map[*ir.Var]ir.Expr{})}
	if !slices.Contains(passes, "dead-code") {
		optimize.Apply("dead-code", f)
	}
	for _, pass := range passes {
		optimize.Apply(pass, f)
	}
	return slices.Sorted(strings.Lines(f.String()))
}

// TestConstraintsAreNeededAndEnough runs each two passes in both orders.
func TestConstraintsAreNeededAndEnough(t *testing.T) {
	var kernels []*ir.Func
	for _, c := range [][2]string{
		{matVec, ""}, {matVec, "f=A:ds"}, {matVec, "f=A:ds s=fuse(i,j,f),unroll(f,2)"}, {matMul, ""}, {matMul, "f=A:ds"},
		{matMul, "f=A:ds s=unroll(j,2)"}, {matMul, "f=A:ds f=B:ds f=C:ds"}, {sampled, "f=M:ds f=C:ds"}, {sum, "f=A:ss f=B:uq f=C:ss"},
		{scaled, "f=A:ds f=C:ds s=fuse(i,j,f)"}, {rowMinima, ""}, {rowMinima, "f=A:ds fill=A:inf"}, {mttkrp, "f=B:sss"}, {branching, "f=A:ds"},
		{stencil, ""}, {stencil, "s=unroll(j,2)"}, {"s = sum[i](x(i) * x(i-1))", ""},
		{pickedRows, "f=A:ds f=C:ds"}, {pickedRows, "f=A:ds f=C:ds s=unroll(i,2)"},
		{lowerHalf, "f=A:ds"}, {jacobi, "f=A:ds"}, {"y(i) = A(p(i),j) * x(j)", "f=A:ds"}, {"s = sum[i](sin(x(i)))", ""}, {"C(i,j) = sin(A(i,j))", ""},
		{"y(i) = any[j](A(i,j[2:9]))", "f=A:ds t=A:bool"}, {matVec, "f=A:ds f=y:s"}, {matVec, "f=A:ds f=y:s s=unroll(j,2)"}, {"C(i,k) = any[j](A(i,j) && B(j,k))", "f=A:ds t=A:bool t=B:bool"},
	} {
		kernels = append(kernels, testplan.Emitted(t, c[0], c[1])...)
	}
	names := optimize.Names()
	for n, pass := range names {
		for _, earlier := range names[:n] {
			matters := slices.ContainsFunc(kernels, func(kernel *ir.Func) bool {
				return !slices.Equal(outcome(kernel, earlier, pass), outcome(kernel, pass, earlier))
			})
			if matters && !follows(pass, earlier) {
				t.Errorf("it matters that %s follows %s, but no constraint says so", pass, earlier)
			} else if !matters && slices.Contains(optimize.After(pass), earlier) {
				t.Errorf("no kernel shows why %s must follow %s", pass, earlier)
			}
		}
	}
}

func TestASkippedPassDoesNothing(t *testing.T) {
	dumps := testplan.Dumps(t, engine.Config{Debug: plan.Debug{Skip: []string{"block"}}}, matMul, "f=A:ds")
	if dumps["block"] != dumps["prefetch-rows"] || dumps["prefetch-rows"] == dumps["unroll"] {
		t.Errorf("without block, these are the dumps: %v", dumps)
	}
}

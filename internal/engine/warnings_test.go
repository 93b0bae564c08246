package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/lower"
)

func TestTrapsEarnOneWarning(t *testing.T) {
	for _, c := range []struct {
		program string
		extra   engine.Tensors
		want    string
	}{
		{"total = x(i)", engine.Tensors{"totl": formats.Scalar(0.0)}, "neither reads nor writes totl, so Update leaves it as it is; did you mean total?"},
		{"s = x(k)", engine.Tensors{"k": formats.Scalar(int64(1))}, "takes k for an index"},
		{"s = x(k); t = s * k", engine.Tensors{"k": formats.Scalar(int64(1))}, "takes k for an index"},
		{"y(i) = x(p(i))", engine.Tensors{"p": formats.Vector([]bool{true, false})}, "p holds bools"},
		{"p(i) = x(i) > 1; y(i) = x(p(i))", nil, "p holds bools"},
		{"at = k; s = x(at)", engine.Tensors{"k": formats.Scalar(int64(1))}, ""},
		{"y(i) = x(int64(p(i)))", engine.Tensors{"p": formats.Vector([]bool{true, false})}, ""},
		{"s = x(r); t = r(i)", engine.Tensors{"r": formats.Vector(ramp(2))}, ""},
	} {
		var warnings []string
		eng := engine.New(engine.Config{Interpret: true, Warn: func(err error) { warnings = append(warnings, err.Error()) }})
		program, state := testenv.Must(eng.Prepare(c.program)), engine.Tensors{"x": formats.Vector(ramp(3))}
		if strings.Contains(c.program, "y(i) =") { // which runs only if it is wanted
			state["y"] = new(formats.Tensor)
		}
		for name, tensor := range c.extra {
			state[name] = tensor
		}
		for range 3 {
			succeed(t, program.Update(t.Context(), state))
		}
		if len(warnings) != min(len(c.want), 1) || !strings.Contains(strings.Join(warnings, ""), c.want) {
			t.Errorf("%s: the warnings are %q, want %q", c.program, warnings, c.want)
		}
	}
}

func diagonal(side int) *formats.Tensor {
	entries := formats.NewBuilder[float64](side, side)
	for n := range side {
		entries.Add(1, n, n)
	}
	return testenv.Must(entries.Build("csr"))
}

func TestVastSpaceEarnsAWarningBeforeTheRun(t *testing.T) {
	const n = 1 << 17
	ctx, cancel := context.WithCancel(t.Context())
	var warnings []string
	eng := engine.New(engine.Config{Interpret: true, Warn: func(err error) {
		warnings = append(warnings, err.Error())
		cancel()
	}})
	program := testenv.Must(eng.Prepare("y(i) = sum[j](exp(A(i,j) + x(j)))"))
	_, err := program.Run(ctx, engine.Tensors{"A": diagonal(n), "x": formats.Vector(ramp(n))})
	if !errors.Is(err, context.Canceled) || len(warnings) != 1 || !strings.Contains(warnings[0], "far more than") {
		t.Errorf("the run ends with %v, after the warnings %q", err, warnings)
	}
}

func TestCostlyStatementIsPlannedOnceForLikeOperands(t *testing.T) {
	plans := 0
	eng := engine.New(engine.Config{Interpret: true, Debug: plan.Debug{Dump: func(after string, _ fmt.Stringer) {
		if after == lower.Stages()[0] {
			plans++
		}
	}}})
	program := testenv.Must(eng.Prepare("y(i) = (A(i,j) - x(j)) * x(j)"))
	// The three sizes round up to one power of two, and only the first two are within a tenth.
	for _, c := range []struct{ n, plans int }{{4000, 1}, {4000, 1}, {4001, 1}, {2500, 2}, {4000, 2}} {
		testenv.Must(program.Run(t.Context(), engine.Tensors{"A": diagonal(c.n), "x": formats.Vector(ramp(c.n))}))
		if plans != c.plans {
			t.Fatalf("after size %d there have been %d plans, want %d", c.n, plans, c.plans)
		}
	}
}

func TestARecurrenceWarnsOfItsScheduleAndRuns(t *testing.T) {
	var warnings []string
	eng := engine.New(engine.Config{Interpret: true, Warn: func(err error) { warnings = append(warnings, err.Error()) }})
	got, err := eng.Eval(t.Context(), "for i: x(i) = b(i) + x(i-1)", engine.Tensors{"b": formats.Vector([]float64{1, 2, 3})}, engine.Schedule("parallelize(i,CPUThread,IgnoreRaces)"))
	if want := formats.Vector([]float64{1, 3, 6}); err != nil || !formats.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "a recurrence has its own order") {
		t.Errorf("the warnings are %q", warnings)
	}
}

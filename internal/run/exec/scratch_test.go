package exec_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

const (
	plusTimes = "C(i,j) = A(i,k) * A(k,j)"
	minPlus   = "C(i,j) = min[k](A(i,k) + A(k,j))"
	masked    = "C(i,j) = A(i,j) * A(i,k) * A(k,j)"
	corner    = 6 // the rows and columns that have entries
	ample     = 1 << 30
)

// squaring returns an interpreted job with a workspace. Its operand is full in one corner, and empty elsewhere.
func squaring(t *testing.T, program string, extent int, limit int64) exec.Job {
	entries, fill := formats.NewBuilder[float64](extent, extent), 0.0
	for n := range corner * corner {
		entries.Add(float64(1+n%5), n/corner, n%corner)
	}
	if program == minPlus {
		fill = math.Inf(1)
	}
	operand := opaque.Open(testenv.Must(formats.WithFill(testenv.Must(entries.Build("dcsr")), fill)))
	p := testplan.Plan(t, engine.Config{}, program, fmt.Sprintf("f=A:ss f=C:ss fill=A:%v d=i:%d s=reorder(i,k,j)", fill, extent))
	return exec.Job{Env: storage.NewEnv(limit, 1), Plan: p, Kernels: exec.Interpret(p), Operands: []*storage.Tensor{operand},
		Extents: slices.Repeat([]int64{int64(extent)}, 3), Result: new(storage.Tensor)}
}

// checkRun compares what a runner gives with what a new one does, and checks that the budget counts only that.
func checkRun(t *testing.T, r *exec.Runner, program string, extent int) {
	t.Helper()
	fresh := &exec.Runner{Job: squaring(t, program, extent, ample)}
	r.Job = squaring(t, program, extent, ample)
	testenv.Succeed(t, errors.Join(r.Run(t.Context()), fresh.Run(t.Context())))
	if got, want := opaque.Seal[formats.Tensor](r.Result), opaque.Seal[formats.Tensor](fresh.Result); got.Stored() != corner*corner || !formats.Equal(got, want) {
		t.Errorf("%s at extent %d: got %v, want %v", program, extent, got, want)
	}
	if held := ample - r.Budget.Left(); held != r.Result.Bytes() {
		t.Errorf("%s: the budget counts %d bytes for a result of %d", program, held, r.Result.Bytes())
	}
}

// A mark on an element that no kernel touches would be lost if its array were filled again, or replaced.
func TestWorkspacesAreFilledOnceWhateverThePlan(t *testing.T) {
	const extent, untouched = 5000, 900
	r, mark := new(exec.Runner), scalar.Of(int64(1))
	round := func(extent int) {
		for _, program := range []string{plusTimes, masked, minPlus} {
			checkRun(t, r, program, extent)
		}
	}
	marked := func() (count int) {
		for _, array := range r.IdleScratch() {
			if array.Len() > untouched && array.At(untouched).Convert(mark.Type) == mark {
				count++
			}
		}
		return count
	}
	round(extent)
	for _, array := range r.IdleScratch() {
		if array.Len() > untouched {
			array.Set(untouched, mark)
		}
	}
	arrays, marks := len(r.IdleScratch()), marked()
	round(extent / 4)
	round(extent)
	if marks == 0 || marked() != marks || len(r.IdleScratch()) != arrays {
		t.Errorf("%d of %d marks are left, on %d arrays of %d", marked(), marks, len(r.IdleScratch()), arrays)
	}
	if round(2 * extent); len(r.IdleScratch()) > arrays {
		t.Errorf("%d arrays have become %d: those that were outgrown are kept", arrays, len(r.IdleScratch()))
	}
}

func TestWorkspacesAreNotTrustedAfterAFailedCall(t *testing.T) {
	const extent = 100
	for _, program := range []string{plusTimes, masked, minPlus} {
		r := new(exec.Runner)
		for steps := int64(0); ; steps += 23 {
			r.Job = squaring(t, program, extent, ample)
			r.Kernels.Steps = new(steps)
			if r.Run(t.Context()) == nil {
				break
			}
			checkRun(t, r, program, extent)
		}
	}
}

func TestWorkspacesAreNotTrustedAfterAPanic(t *testing.T) {
	r := new(exec.Runner)
	checkRun(t, r, plusTimes, 100)
	kept := len(r.IdleScratch())
	r.Kernels.Interpreted = nil
	defer func() {
		if recover() == nil || kept == 0 || len(r.IdleScratch()) > 0 {
			t.Errorf("want a panic that drops all %d arrays, but %d are left", kept, len(r.IdleScratch()))
		}
	}()
	t.Error("no panic, but the error", r.Run(t.Context()))
}

func TestKeptWorkspacesCountAgainstTheBudgetWhenInUse(t *testing.T) {
	const extent, limit = 5000, 60_000 // which has room for the sums, and not for the list as well
	r := new(exec.Runner)
	checkRun(t, r, masked, extent)
	r.Job = squaring(t, masked, extent, limit)
	if err := r.Run(t.Context()); !errors.Is(err, memory.ErrExhausted) || r.Budget.Left() != limit {
		t.Errorf("got the error %v, with %d bytes of %d left", err, r.Budget.Left(), limit)
	}
	checkRun(t, r, masked, extent)
}

func TestIdleWorkspacesAreBounded(t *testing.T) {
	r := new(exec.Runner)
	for kind := range 2 * exec.MostIdle {
		r.Job = squaring(t, plusTimes, 5000, ample)
		step := r.Plan.Steps[0].(*plan.Compute)
		step.Workspaces = append(step.Workspaces, plan.Workspace{Var: step.Outer, Type: scalar.Int64, Initial: scalar.Of(int64(kind))})
		testenv.Succeed(t, r.Run(t.Context()))
		if kept := len(r.IdleScratch()); kept > exec.MostIdle+len(step.Workspaces) {
			t.Fatalf("%d arrays are kept", kept)
		}
	}
	const limit = 200_000
	r.Job = squaring(t, plusTimes, 5000, limit)
	testenv.Succeed(t, r.Run(t.Context()))
	bytes := 0
	for _, array := range r.IdleScratch() {
		bytes += len(array.Bytes)
	}
	if bytes > limit {
		t.Errorf("%d bytes are kept under a limit of %d", bytes, limit)
	}
}

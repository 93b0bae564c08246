package taco_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testenv"
)

// These tests are of how a caller watches, stops and limits a run, and learns why one failed.

// eachWayOfWriting calls test with a program for each way in which chunks make a result.
func eachWayOfWriting(t *testing.T, test func(t *testing.T, p *taco.Program, operands taco.Tensors)) {
	engine := privateEngine(t, taco.Config{Interpret: true, Threads: 2}).AlwaysChunk()
	operands := taco.Tensors{"A": scattered(1, "csr", 40), "B": scattered(2, "csr", 40), "x": formats.Vector(ramp(40))}
	for _, text := range []string{
		"y(i) = A(i,j) * x(j)", "y(j) = A(i,j) * x(i)", "s = A(i,j) * B(i,j)", "C(i,j) = A(i,j) + B(i,j)", "C(i,j) = A(i,k) * B(k,j)",
		"C(i,j) = A(i,j) + B(j,i)", "C(j,i) = A(i,j) * x(j)", "y(i) = A(i,j) * x(j); z(i) = B(i,j) * y(j)",
	} {
		t.Run(text, func(t *testing.T) { test(t, testenv.Must(engine.Prepare(text)), operands) })
	}
}

func TestProgressRisesToOne(t *testing.T) {
	eachWayOfWriting(t, func(t *testing.T, p *taco.Program, operands taco.Tensors) {
		var shares []float64
		ctx := taco.WithTrace(t.Context(), taco.Trace{Progress: func(done float64) { shares = append(shares, done) }})
		testenv.Must(p.Run(ctx, operands))
		if len(shares) < 2 || !slices.IsSorted(shares) || shares[0] <= 0 || shares[len(shares)-1] != 1 {
			t.Errorf("progress was %v", shares)
		}
	})
}

func TestCancellationStopsBetweenChunks(t *testing.T) {
	eachWayOfWriting(t, func(t *testing.T, p *taco.Program, operands taco.Tensors) {
		want := testenv.Must(p.Run(t.Context(), operands))
		result, reached, cause := testenv.Must(want.Clone()), 0.0, errors.New("enough")
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		ctx = taco.WithTrace(ctx, taco.Trace{Progress: func(done float64) {
			reached = done
			cancel(cause)
		}})
		if err := p.RunInto(ctx, result, operands); !errors.Is(err, cause) || reached == 1 {
			t.Errorf("the run reached %v and returned %v", reached, err)
		}
		if _, err := formats.FromLevels(result.Format(), result.Shape(), result.Levels(), testenv.Must(formats.Values[float64](result))); err != nil {
			t.Errorf("the abandoned result is not a valid tensor: %v", err)
		}
		if succeed(t, p.RunInto(t.Context(), result, operands)); !formats.Equal(result, want) {
			t.Errorf("the next run gives %v, want %v", result, want)
		}
	})
}

func TestErrorsCanBeTold(t *testing.T) {
	const outer = "C(i,j) = x(i) * x(j)"
	ctx, operands := t.Context(), taco.Tensors{"x": formats.Vector(ramp(1000)), "z": formats.Vector(ramp(3))}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	closed, small := privateEngine(t, taco.Config{Interpret: true}), privateEngine(t, taco.Config{Interpret: true, MemoryLimit: 1 << 20})
	prepared := testenv.Must(closed.Prepare("s = z(i)"))
	testenv.Must(prepared.Run(ctx, operands))
	succeed(t, closed.Close())
	failure := func(_ *taco.Tensor, err error) error { return err }
	for n, c := range [][2]error{
		{failure(taco.Eval(ctx, "s = x(i) * z(i)", operands)), taco.ErrShape},
		{failure(taco.Eval(ctx, "s = x(i,j)", operands)), taco.ErrShape},
		{testenv.Must(taco.Prepare("y(i) = x(i)")).RunInto(ctx, operands["z"], operands), taco.ErrShape},
		{failure(formats.Dense(ramp(3), 2, 2)), taco.ErrShape},
		{failure(formats.Zeros[bool]("dense", 1<<60)), taco.ErrMemory},
		{failure(small.Eval(ctx, outer, operands)), taco.ErrMemory},
		{failure(small.Eval(ctx, outer, operands, taco.Format("C", "csr"))), taco.ErrMemory},
		{failure(small.Eval(ctx, "s = x(i) * x(i)", operands)), nil},
		{failure(taco.Eval(cancelled, outer, operands)), context.Canceled},
		{failure(closed.Eval(ctx, outer, operands)), taco.ErrClosed},
		{failure(prepared.Run(ctx, operands)), taco.ErrClosed},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("case %d: got %v, want %v", n, c[0], c[1])
		}
	}
	_, err := taco.Prepare("y(i) = x(i) $ 2")
	if mistake, ok := errors.AsType[*taco.ProgramError](err); !ok || mistake.Offset != 12 {
		t.Errorf("got %#v, want a ProgramError at the $", err)
	}
	_, err = privateEngine(t, taco.Config{CompilerFlags: []string{"-fno-such-flag"}}).Eval(ctx, outer, operands)
	if refusal, ok := errors.AsType[*taco.CompileError](err); !ok || !strings.Contains(refusal.Output, "no-such-flag") {
		t.Errorf("got %v, want a CompileError that quotes the compiler", err)
	}
}

func TestMistakenArgumentsAreErrors(t *testing.T) {
	operands := taco.Tensors{"x": formats.Vector(ramp(3))}
	for want, option := range map[string]taco.Option{
		"no element type 99": taco.Type("y", 99),
		"no element type 0":  taco.Type("y", 0),
		"no tensor z":        taco.Format("z", "d"),
		"order 2":            taco.Format("y", "csr"),
	} {
		if _, err := taco.Eval(t.Context(), "y(i) = x(i)", operands, option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	p := testenv.Must(taco.Prepare("y(i) = x(i)", taco.Format("y", "s")))
	for want, err := range map[string]error{
		"result is nil": p.RunInto(t.Context(), nil, operands),
		"contradict":    p.RunInto(t.Context(), operands["x"], operands),
		"x is missing":  p.Update(t.Context(), taco.Tensors{"x": new(taco.Tensor)}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAMissingCompilerIsOneWarning(t *testing.T) {
	var warnings []error
	engine := taco.NewEngine(taco.Config{Compiler: "no-such-compiler", Warn: func(err error) { warnings = append(warnings, err) }})
	defer engine.Close()
	for text, want := range map[string]string{"s = x(i)": "6", "s = x(i) * x(i)": "14"} {
		if got := testenv.Must(engine.Eval(t.Context(), text, taco.Tensors{"x": formats.Vector(ramp(3))})); got.String() != want {
			t.Errorf("%s gives %v, want %s", text, got, want)
		}
	}
	if len(warnings) != 1 || !errors.Is(warnings[0], taco.ErrNoCompiler) {
		t.Errorf("the warnings are %v", warnings)
	}
}

// The goroutines share one program, its operands, and a cache too small for its kernels.
func TestConcurrentUse(t *testing.T) {
	engine := taco.NewEngine(taco.Config{MaxKernels: 1, Threads: 2}).AlwaysChunk()
	defer engine.Close()
	p := testenv.Must(engine.Prepare("C(i,j) = s * A(i,k) * B(k,j)"))
	a, view := scattered(1, "csr", 20), mat.NewDense(21, 21, ramp(441)).Slice(0, 20, 1, 21)
	others := []*taco.Tensor{scattered(2, "csr", 20), testenv.Must(formats.FromMatrix(view))}
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			b, c := others[worker%2], new(taco.Tensor)
			for round := range 20 {
				var want mat.Dense
				want.Mul(testenv.Must(a.Transpose()).T(), b)
				want.Scale(float64(round), &want)
				run := []func(context.Context, *taco.Tensor, taco.Tensors) error{p.RunInto, p.Refill}[worker/4]
				if err := run(t.Context(), c, taco.Tensors{"A": a, "B": b, "s": formats.Scalar(float64(round))}); err != nil || !mat.Equal(c, &want) {
					t.Errorf("worker %d, round %d: got %v, %v", worker, round, c, err)
					return
				}
			}
		})
	}
	group.Wait()
}

package engine_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/kernelcache"
)

// A small run is recorded and played again. These tests change, after each few runs,
// something that a recording must not hide.

func TestARepeatedRunFollowsEveryChange(t *testing.T) {
	eng := privateEngine(t, engine.Config{MaxKernels: 3})
	const text = "t(j) = A(i,j) * x(i); y(i) = min[j](A(i,j) + t(j)) + x(i+1)"
	p, interpreter := testenv.Must(eng.Prepare(text)), privateEngine(t, engine.Config{Interpret: true})
	xs, ys := ramp(7), make([]float64, 7)
	y, operands := formats.Vector(ys[:6]), engine.Tensors{"A": scattered(1, "csr", 6), "x": formats.Vector(xs[:6])}
	for _, change := range []func(){
		func() {},
		func() { xs[2] = -40 },
		func() { testenv.Must(formats.Values[float64](operands["A"]))[0] = 90 },
		func() { operands["A"] = scattered(2, "csr", 6) },
		func() { operands["A"] = testenv.Must(operands["A"].Transpose()) },
		func() { operands["A"] = scattered(2, "dense", 6) },
		func() { operands["x"] = formats.Vector(xs[1:]) },
		func() { operands["x"] = testenv.Must(formats.WithFill(operands["x"], 7.0)) },
		func() { y = formats.Vector(ys[1:]) },
		func() { y = operands["x"] },
		func() {
			y, operands["x"], operands["A"] = formats.Vector(ys), formats.Vector(xs), scattered(3, "csr", 7)
		},
		func() { // which evicts the kernels
			for _, other := range []string{"s = x(i)", "s = x(i) * x(i)", "s = abs(x(i))"} {
				testenv.Must(eng.Eval(t.Context(), other, operands))
			}
		},
	} {
		change()
		for range 3 {
			want := testenv.Must(interpreter.Eval(t.Context(), text, operands))
			if succeed(t, p.RunInto(t.Context(), y, operands)); !formats.Equal(y, want) {
				t.Fatalf("got %v, want %v", y, want)
			}
		}
	}
}

func TestARepeatedUpdateWritesWhatIsNamedNow(t *testing.T) {
	p := testenv.Must(privateEngine(t, engine.Config{}).Prepare("twice = 2 * s; s = twice"))
	state := engine.Tensors{"s": formats.Scalar(1.0)}
	for step := range 8 {
		if step == 4 {
			state["twice"] = formats.Scalar(0.0)
		}
		succeed(t, p.Update(t.Context(), state))
		for name, scalar := range state {
			if got, want := scalar.At(0, 0), math.Ldexp(2, step); got != want {
				t.Fatalf("after step %d, %s is %v, want %v", step, name, got, want)
			}
		}
	}
}

func TestARepeatedRunHearsCancelAndClose(t *testing.T) {
	eng := privateEngine(t, engine.Config{})
	p, y, operands := testenv.Must(eng.Prepare("y(i) = 2 * x(i)")), formats.Vector(ramp(3)), engine.Tensors{"x": formats.Vector(ramp(3))}
	ctx, cancel := context.WithCancel(t.Context())
	for range 3 {
		succeed(t, p.RunInto(ctx, y, operands))
	}
	if cancel(); !errors.Is(p.RunInto(ctx, y, operands), context.Canceled) {
		t.Error("a cancelled run went on")
	}
	succeed(t, p.RunInto(t.Context(), y, operands))
	if succeed(t, eng.Close()); !errors.Is(p.RunInto(t.Context(), y, operands), kernelcache.ErrClosed) {
		t.Error("a closed engine ran a kernel")
	}
}

// panicking is a context that stands for any code of the caller's that panics during a run.
type panicking struct{ context.Context }

func (panicking) Err() error { panic("the caller's own fault") }

func TestARunThatPanickedIsNotRepeated(t *testing.T) {
	p := testenv.Must(privateEngine(t, engine.Config{}).Prepare("y(i) = 2 * x(i)"))
	ys, operands := make([]float64, 3), engine.Tensors{"x": formats.Vector(ramp(3))}
	y := formats.Vector(ys)
	testenv.Must(p.Run(t.Context(), operands)) // which compiles the kernel
	func() {
		defer func() {
			if recover() == nil {
				t.Fatal("the run did not panic")
			}
		}()
		_ = p.RunInto(panicking{t.Context()}, y, operands)
	}()
	if succeed(t, p.RunInto(t.Context(), y, operands)); !slices.Equal(ys, []float64{2, 4, 6}) {
		t.Errorf("got %v", ys)
	}
}

func TestASmallRunDoesNotHoldALargeOperand(t *testing.T) {
	p, s := testenv.Must(privateEngine(t, engine.Config{}).Prepare("s = x(5)")), formats.Scalar(0.0)
	xs := make([]float64, 1<<23)
	held := weak.Make(&xs[0])
	succeed(t, p.RunInto(t.Context(), s, engine.Tensors{"x": formats.Vector(xs)}))
	if runtime.GC(); held.Value() != nil {
		t.Error("the operand outlived a collection")
	}
	runtime.KeepAlive(p)
}

package engine_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// These tests are of how a caller watches, stops and shares a run.

// eachWayOfWriting calls test with a program for each way in which chunks make a result.
func eachWayOfWriting(t *testing.T, test func(t *testing.T, p *engine.Program, operands engine.Tensors)) {
	eng := privateEngine(t, engine.Config{Interpret: true, Threads: 2, AlwaysChunk: true})
	operands := engine.Tensors{"A": scattered(1, "csr", 40), "B": scattered(2, "csr", 40), "x": formats.Vector(ramp(40))}
	for _, text := range []string{
		"y(i) = A(i,j) * x(j)", "y(j) = A(i,j) * x(i)", "s = A(i,j) * B(i,j)", "C(i,j) = A(i,j) + B(i,j)", "C(i,j) = A(i,k) * B(k,j)",
		"C(i,j) = A(i,j) + B(j,i)", "C(j,i) = A(i,j) * x(j)", "y(i) = A(i,j) * x(j); z(i) = B(i,j) * y(j)",
	} {
		t.Run(text, func(t *testing.T) { test(t, testenv.Must(eng.Prepare(text)), operands) })
	}
}

func TestProgressRisesToOne(t *testing.T) {
	eachWayOfWriting(t, func(t *testing.T, p *engine.Program, operands engine.Tensors) {
		var shares []float64
		ctx := engine.WithTrace(t.Context(), engine.Trace{Progress: func(done float64) { shares = append(shares, done) }})
		testenv.Must(p.Run(ctx, operands))
		if len(shares) < 2 || !slices.IsSorted(shares) || shares[0] <= 0 || shares[len(shares)-1] != 1 {
			t.Errorf("progress was %v", shares)
		}
	})
}

func TestCancellationStopsBetweenChunks(t *testing.T) {
	eachWayOfWriting(t, func(t *testing.T, p *engine.Program, operands engine.Tensors) {
		want := testenv.Must(p.Run(t.Context(), operands))
		result, reached, cause := testenv.Must(want.Clone()), 0.0, errors.New("enough")
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		ctx = engine.WithTrace(ctx, engine.Trace{Progress: func(done float64) {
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

// The goroutines share one program, its operands, and a cache too small for its kernels.
func TestConcurrentUse(t *testing.T) {
	eng := engine.New(engine.Config{MaxKernels: 1, Threads: 2, AlwaysChunk: true})
	defer eng.Close()
	p := testenv.Must(eng.Prepare("C(i,j) = s * A(i,k) * B(k,j)"))
	a, view := scattered(1, "csr", 20), mat.NewDense(21, 21, ramp(441)).Slice(0, 20, 1, 21)
	others := []*formats.Tensor{scattered(2, "csr", 20), testenv.Must(formats.FromMatrix(view))}
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			b, c := others[worker%2], new(formats.Tensor)
			for round := range 20 {
				var want mat.Dense
				want.Mul(testenv.Must(a.Transpose()).T(), b)
				want.Scale(float64(round), &want)
				run := []func(context.Context, *formats.Tensor, engine.Tensors) error{p.RunInto, p.Refill}[worker/4]
				if err := run(t.Context(), c, engine.Tensors{"A": a, "B": b, "s": formats.Scalar(float64(round))}); err != nil || !mat.Equal(c, &want) {
					t.Errorf("worker %d, round %d: got %v, %v", worker, round, c, err)
					return
				}
			}
		})
	}
	group.Wait()
}

// Cg solves A x = 1 by conjugate gradients, for a symmetric positive definite A.
//
//	go run ./examples/cg [FILE]
package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
)

const iteration = `
	q(i)  = A(i,j) * p(j)
	alpha = rr / sum[i](p(i) * q(i))
	x(i) += alpha * p(i)
	r(i)  = r(i) - alpha * q(i)
	old   = rr
	rr    = r(i) * r(i)
	p(i)  = r(i) + rr / old * p(i)`

// solve iterates until the residual's length is within tolerance, relative to b's.
func solve(ctx context.Context, a *taco.Tensor, b []float64, tolerance float64) (x []float64, iterations int, err error) {
	step, err := taco.Prepare(iteration)
	if err != nil {
		return nil, 0, err
	}
	var bb float64
	for _, value := range b {
		bb += value * value
	}
	// A vector shares the slice that it is made from, so the solution arrives in x.
	x = make([]float64, len(b))
	state := taco.Tensors{
		"A": a, "x": formats.Vector(x), "rr": formats.Scalar(bb),
		"r": formats.Vector(slices.Clone(b)), "p": formats.Vector(slices.Clone(b)),
	}
	for iterations := range 100 * len(b) {
		if state["rr"].At(0, 0) <= tolerance*tolerance*bb {
			return x, iterations, nil
		}
		if err := step.Update(ctx, state); err != nil {
			return nil, 0, err
		}
	}
	return nil, 0, errors.New("no convergence: is the matrix symmetric and positive definite?")
}

func run(ctx context.Context, a *taco.Tensor) error {
	rows, _ := a.Dims()
	x, iterations, err := solve(ctx, a, slices.Repeat([]float64{1}, rows), 1e-10)
	if err != nil {
		return err
	}
	residual, err := taco.Eval(ctx, "worst = max[i](abs(1 - sum[j](A(i,j) * x(j))))", taco.Tensors{"A": a, "x": formats.Vector(x)})
	if err != nil {
		return err
	}
	fmt.Printf("%d iterations, largest residual %.1e\n", iterations, residual.At(0, 0))
	return nil
}

func main() { sample.Main(run, func() (*taco.Tensor, error) { return sample.Laplacian(100) }) }

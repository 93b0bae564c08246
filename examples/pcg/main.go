// Pcg solves A x = 1 by conjugate gradients, with a symmetric Gauss-Seidel
// preconditioner. A is symmetric and positive definite.
//
//	go run ./examples/pcg [FILE]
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

// The two recurrences solve with A's lower triangle, and then with its upper one.
const method = `
	x(i) = 0 * b(i); p(i) = x(i); r(i) = b(i)
	rz = 1.0; iterations = 0; most = 10 * extent(b,0)
	while sum[i](r(i) ** 2) > tolerance ** 2 * sum[i](b(i) ** 2) && iterations < most {
		for i:      z(i) = (r(i) - sum[j](where(j < i, A(i,j) * z(j), 0))) / A(i,i)
		for i down: z(i) -= sum[j](where(j > i, A(i,j) * z(j), 0)) / A(i,i)
		before = rz
		rz    = r(i) * z(i)
		p(i)  = z(i) + rz / before * p(i)
		q(i)  = A(i,j) * p(j)
		step  = rz / sum[i](p(i) * q(i))
		x(i) += step * p(i)
		r(i) -= step * q(i)
		iterations += 1
	}
	converged = iterations < most && !isnan(rz)`

// solve iterates until the residual's length is within tolerance, relative to b's.
func solve(ctx context.Context, a *taco.Tensor, b []float64, tolerance float64) (x []float64, iterations int, err error) {
	program, err := taco.Prepare(method)
	if err != nil {
		return nil, 0, err
	}
	// Update writes the names that it is given. A vector shares the slice that it is made from.
	x = make([]float64, len(b))
	state := taco.Tensors{"A": a, "b": formats.Vector(b), "tolerance": formats.Scalar(tolerance),
		"x": formats.Vector(x), "iterations": formats.Scalar(0), "converged": formats.Scalar(false)}
	if err := program.Update(ctx, state); err != nil {
		return nil, 0, err
	}
	if state["converged"].At(0, 0) == 0 {
		return nil, 0, errors.New("no convergence: is the matrix symmetric and positive definite?")
	}
	return x, int(state["iterations"].At(0, 0)), nil
}

func run(ctx context.Context, a *taco.Tensor) error {
	rows, _ := a.Dims()
	x, iterations, err := solve(ctx, a, slices.Repeat([]float64{1}, rows), 1e-10)
	if err == nil {
		fmt.Printf("%d iterations, greatest unknown %.6g\n", iterations, slices.Max(x))
	}
	return err
}

func main() { sample.Main(run, func() (*taco.Tensor, error) { return sample.Laplacian(100) }) }

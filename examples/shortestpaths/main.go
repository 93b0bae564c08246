// Shortestpaths finds the distances from node 0 by Bellman and Ford's method, which
// is a product over the min-plus semiring. Entry (i,j) is the length of an edge.
//
//	go run ./examples/shortestpaths [FILE]
package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
)

const relax = `
	next(j) = min(d(j), min[i](d(i) + W(i,j)))
	changed = any[j](next(j) < d(j))
	d(j)    = next(j)`

var errNegativeCycle = errors.New("a cycle has a negative length")

func distances(ctx context.Context, a *taco.Tensor, source int) (*taco.Tensor, error) {
	step, err := taco.Prepare(relax)
	if err != nil {
		return nil, err
	}
	// A missing edge is infinitely long, which is what keeps the product sparse.
	w, err := formats.WithFill(a, math.Inf(1))
	if err != nil {
		return nil, err
	}
	nodes, _ := a.Dims()
	d, err := formats.Full(math.Inf(1), "dense", nodes)
	if err != nil {
		return nil, err
	}
	if err := formats.Set(d, 0.0, source); err != nil {
		return nil, err
	}
	state := taco.Tensors{"W": w, "d": d, "changed": formats.Scalar(true)}
	for range nodes {
		if err := step.Update(ctx, state); err != nil {
			return nil, err
		}
		if state["changed"].At(0, 0) == 0 {
			return d, nil
		}
	}
	return nil, errNegativeCycle
}

func run(ctx context.Context, a *taco.Tensor) error {
	d, err := distances(ctx, a, 0)
	if err == nil {
		fmt.Println(d)
	}
	return err
}

func main() { sample.Main(run, sample.Graph) }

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

// Only the nodes whose distance has just fallen are followed. A shortest way has fewer edges than there are nodes.
const relax = `
	fallen(i) = where(i == source, 0.0, inf)
	d(i) = fallen(i)
	edges = 0
	while any[i](fallen(i) < inf) && edges < extent(W,0) {
		edges += 1
		tried(j)  = min[i](fallen(i) + W(i,j))
		fallen(j) = where(tried(j) < d(j), tried(j), inf)
		d(j) min= fallen(j)
	}
	endless = any[i](fallen(i) < inf)`

var errNegativeCycle = errors.New("a cycle has a negative length")

func distances(ctx context.Context, a *taco.Tensor, source int) (*taco.Tensor, error) {
	program, err := taco.Prepare(relax, taco.Extent("i", "extent(W,0)"), taco.Format("fallen", "s"), taco.Format("d", "dense"))
	if err != nil {
		return nil, err
	}
	// A missing edge is infinitely long, which is what keeps the product sparse.
	w, err := formats.WithFill(a, math.Inf(1))
	if err != nil {
		return nil, err
	}
	results, err := program.RunAll(ctx, taco.Tensors{"W": w, "source": formats.Scalar(source)})
	if err != nil {
		return nil, err
	}
	if results["endless"].At(0, 0) != 0 {
		return nil, errNegativeCycle
	}
	return results["d"], nil
}

func run(ctx context.Context, a *taco.Tensor) error {
	d, err := distances(ctx, a, 0)
	if err == nil {
		fmt.Println(d)
	}
	return err
}

func main() { sample.Main(run, sample.Graph) }

// Operator spreads a rumor from node 0 through a graph, with a reduction that the
// notation does not have. Entry (i,j) is the chance that i tells j in one round, and
// the chances are taken to be independent.
//
//	go run ./examples/operator [FILE]
package main

import (
	"context"
	"fmt"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
)

// either is the chance that at least one of two independent things happens.
const either = `double either(double p, double q) { return p + q - p * q; }`

// A missing edge gives 0, which is either's identity, so only stored entries cost anything.
const round = `knows(j) = either(knows(j), either[i](knows(i) * A(i,j)))`

// spread returns the chance that each node knows the rumor after so many rounds.
func spread(ctx context.Context, a *taco.Tensor, source, rounds int) (*taco.Tensor, error) {
	step, err := taco.Prepare(round, taco.Operator(either), taco.Properties("either", "identity=0,commutative,associative"))
	if err != nil {
		return nil, err
	}
	nodes, _ := a.Dims()
	knows := formats.Vector(make([]float64, nodes))
	if err := formats.Set(knows, 1.0, source); err != nil {
		return nil, err
	}
	for range rounds {
		if err := step.Update(ctx, taco.Tensors{"A": a, "knows": knows}); err != nil {
			return nil, err
		}
	}
	return knows, nil
}

func run(ctx context.Context, a *taco.Tensor) error {
	knows, err := spread(ctx, a, 0, 4)
	if err == nil {
		fmt.Println(knows)
	}
	return err
}

func main() { sample.Main(run, sample.Graph) }

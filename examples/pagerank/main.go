// Pagerank ranks the nodes of a directed graph, whose edges are a matrix's stored entries.
//
//	go run ./examples/pagerank [FILE]
package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
)

// P is transposed once, so that each iteration gathers along its rows.
const setup = `
	degree(i) = stored(A(i,j))
	P(j,i)    = stored(A(i,j)) / degree(i)`

// A surfer who is stranded at a node with no way out jumps anywhere.
const iteration = `
	stranded = where(degree(i) == 0, rank(i), 0)
	next(j)  = damping * P(j,i) * rank(i) + (1 - damping + damping * stranded) / extent(rank,0)
	change   = abs(next(i) - rank(i))
	rank(i)  = next(i)`

func pageRank(ctx context.Context, a *taco.Tensor, damping, tolerance float64) ([]float64, error) {
	prepare, err := taco.Prepare(setup, taco.Format("degree", "dense"), taco.Format("P", "csr"))
	if err != nil {
		return nil, err
	}
	step, err := taco.Prepare(iteration)
	if err != nil {
		return nil, err
	}
	state, err := prepare.RunAll(ctx, taco.Tensors{"A": a})
	if err != nil {
		return nil, err
	}
	nodes, _ := a.Dims()
	rank := slices.Repeat([]float64{1 / float64(nodes)}, nodes)
	state["rank"], state["damping"], state["change"] = formats.Vector(rank), formats.Scalar(damping), formats.Scalar(1.0)
	for state["change"].At(0, 0) > tolerance {
		if err := step.Update(ctx, state); err != nil {
			return nil, err
		}
	}
	return rank, nil
}

func run(ctx context.Context, a *taco.Tensor) error {
	rank, err := pageRank(ctx, a, 0.85, 1e-12)
	for range min(5, len(rank)) {
		node := slices.Index(rank, slices.Max(rank))
		fmt.Printf("node %d has rank %.6f\n", node, rank[node])
		rank[node] = 0
	}
	return err
}

func main() { sample.Main(run, sample.Graph) }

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

// A surfer who is stranded at a node with no way out jumps anywhere.
const powerMethod = `
	degree(i) = stored(A(i,j))
	rank(i)   = 1 / extent(A,0)
	change    = inf
	while change > tolerance {
		stranded = where(degree(i) == 0, rank(i), 0)
		share(i) = damping * rank(i) / max(degree(i), 1)
		next(j)  = share(i) * stored(A(i,j)) + (1 - damping + damping * stranded) / extent(A,0)
		change   = abs(next(i) - rank(i))
		rank(i)  = next(i)
	}`

func pageRank(ctx context.Context, a *taco.Tensor, damping, tolerance float64) ([]float64, error) {
	program, err := taco.Prepare(powerMethod, taco.Extent("i", "extent(A,0)"))
	if err != nil {
		return nil, err
	}
	nodes, _ := a.Dims()
	rank := make([]float64, nodes)
	return rank, program.RunInto(ctx, formats.Vector(rank), taco.Tensors{"A": a, "damping": formats.Scalar(damping), "tolerance": formats.Scalar(tolerance)})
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

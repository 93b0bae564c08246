// Bfs searches a graph breadth first from node 0, by products over the or-and
// semiring. The edges are a matrix's stored entries.
//
//	go run ./examples/bfs [FILE]
package main

import (
	"context"
	"fmt"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
)

// The frontier is sparse, so a step follows only the edges that leave it.
const breadthFirst = `
	frontier(i) = i == source
	level(i) = -1
	depth = 0
	while any[i](frontier(i)) {
		level(i) = where(frontier(i), depth, level(i))
		frontier(j) = any[i](frontier(i) && stored(A(i,j))) && level(j) < 0
		depth += 1
	}`

// search returns the fewest edges on a way from source to each node, or -1 if there is none.
func search(ctx context.Context, a *taco.Tensor, source int) ([]int64, error) {
	program, err := taco.Prepare(breadthFirst, taco.Extent("i", "extent(A,0)"), taco.Format("frontier", "s"))
	if err != nil {
		return nil, err
	}
	results, err := program.RunAll(ctx, taco.Tensors{"A": a, "source": formats.Scalar(source)})
	if err != nil {
		return nil, err
	}
	return formats.Values[int64](results["level"])
}

func run(ctx context.Context, a *taco.Tensor) error {
	level, err := search(ctx, a, 0)
	if err != nil {
		return err
	}
	counts := map[int64]int{}
	for _, depth := range level {
		counts[depth]++
	}
	for depth := int64(0); counts[depth] > 0; depth++ {
		fmt.Printf("level %d: %d nodes\n", depth, counts[depth])
	}
	fmt.Printf("out of reach: %d nodes\n", counts[-1])
	return nil
}

func main() { sample.Main(run, sample.Graph) }

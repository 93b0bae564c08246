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
const advance = `next(j) = any[i](frontier(i) && stored(A(i,j))) && level(j) < 0`

// search returns the fewest edges on a way from source to each node, or -1 if there is none.
func search(ctx context.Context, a *taco.Tensor, source int) ([]int64, error) {
	step, err := taco.Prepare(advance)
	if err != nil {
		return nil, err
	}
	nodes, _ := a.Dims()
	frontier, err := formats.FromEntries("s", []int{nodes}, [][]int{{source}}, []bool{true})
	if err != nil {
		return nil, err
	}
	level := make([]int64, nodes)
	for node := range level {
		level[node] = -1
	}
	operands := taco.Tensors{"A": a, "frontier": frontier, "level": formats.Vector(level)}
	for depth := int64(0); frontier.Stored() > 0; depth++ {
		for node := range formats.All[bool](frontier) {
			level[node[0]] = depth
		}
		if err := step.RunInto(ctx, frontier, operands); err != nil {
			return nil, err
		}
	}
	return level, nil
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

// Triangles counts the triangles in a graph, whose edges are a matrix's stored
// entries, taken without their direction.
//
//	go run ./examples/triangles [FILE]
package main

import (
	"context"
	"fmt"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
)

// L has each edge once, from the higher node to the lower, so a triangle counts once.
// The product of two copies of L is never stored: the third masks it as it is formed.
const count = `
	L(i,j)    = j < i && (stored(A(i,j)) || stored(A(j,i)))
	triangles = L(i,j) * L(j,k) * L(i,k)`

func triangles(ctx context.Context, a *taco.Tensor) (int64, error) {
	total, err := taco.Eval(ctx, count, taco.Tensors{"A": a})
	if err != nil {
		return 0, err
	}
	return formats.At[int64](total)
}

func run(ctx context.Context, a *taco.Tensor) error {
	total, err := triangles(ctx, a)
	if err == nil {
		fmt.Println(total, "triangles")
	}
	return err
}

func main() { sample.Main(run, sample.Graph) }

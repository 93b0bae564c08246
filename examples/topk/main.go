// Topk finds, for each row of a matrix, the ten others that are most like it by cosine.
//
//	go run ./examples/topk [FILE]
package main

import (
	"context"
	"fmt"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
)

// Only one row of the scores exists at a time.
const search = `
	U(i,k) = A(i,k) / sqrt(sum[l](A(i,l) ** 2))
	S(i,j) = topk[j](sum[k](U(i,k) * U(j,k)) * (i != j), count)`

func nearest(ctx context.Context, a *taco.Tensor, count int) (*taco.Tensor, error) {
	return taco.Eval(ctx, search, taco.Tensors{"A": a, "count": formats.Scalar(count)})
}

func run(ctx context.Context, a *taco.Tensor) error {
	scores, err := nearest(ctx, a, 10)
	if err == nil {
		fmt.Println(scores)
	}
	return err
}

func main() { sample.Main(run, sample.Graph) }

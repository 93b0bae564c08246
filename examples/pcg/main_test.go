package main

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestSolvesInFewIterations(t *testing.T) {
	a, b := testenv.Must(sample.Laplacian(30)), slices.Repeat([]float64{1}, 900)
	x, iterations, err := solve(t.Context(), a, b, 1e-10)
	if err != nil {
		t.Fatal(err)
	}
	var product mat.VecDense
	product.MulVec(a, mat.NewVecDense(len(x), x))
	if !mat.EqualApprox(&product, mat.NewVecDense(len(b), b), 1e-8) || iterations > 45 {
		t.Errorf("after %d iterations, A x = %v", iterations, product.RawVector().Data)
	}
}

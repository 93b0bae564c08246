package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAgreesWithGonum(t *testing.T) {
	a := testenv.Must(sample.Laplacian(12))
	b := make([]float64, 144)
	for n := range b {
		b[n] = math.Sin(float64(n))
	}
	x, _, err := solve(t.Context(), a, b, 1e-12)
	if err != nil {
		t.Fatal(err)
	}
	var want mat.VecDense
	if err := want.SolveVec(a, mat.NewVecDense(len(b), b)); err != nil {
		t.Fatal(err)
	}
	if !mat.EqualApprox(mat.NewVecDense(len(x), x), &want, 1e-9) {
		t.Errorf("x = %v, want %v", x, want.RawVector().Data)
	}
}

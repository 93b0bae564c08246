package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// denseFit evaluates the model at every coordinate.
func denseFit(x *taco.Tensor, factors []*mat.Dense) float64 {
	var squares, errors float64
	for coords, want := range formats.All[float64](testenv.Must(x.Convert("dense"))) {
		got := 0.0
		for r := range factors[0].RawMatrix().Cols {
			term := 1.0
			for mode, factor := range factors {
				term *= factor.At(coords[mode], r)
			}
			got += term
		}
		squares, errors = squares+want*want, errors+(got-want)*(got-want)
	}
	return 1 - math.Sqrt(errors/squares)
}

func TestRecoversALowRankTensor(t *testing.T) {
	x := testenv.Must(sample.LowRank(3))
	for rank, atLeast := range map[int]float64{2: 0.3, 3: 0.9999} {
		factors, fit, err := decompose(t.Context(), x, rank, 1e-7)
		if err != nil {
			t.Fatal(err)
		}
		if want := denseFit(x, factors); !(math.Abs(fit-want) < 1e-6 && want > atLeast) {
			t.Errorf("rank %d: the fit is given as %v, is %v, and should pass %v", rank, fit, want, atLeast)
		}
	}
}

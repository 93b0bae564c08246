package main

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A triangle is six closed walks of three edges.
func TestAgreesWithGonum(t *testing.T) {
	a := testenv.Must(sample.Graph())
	var both, cube mat.Dense
	both.Apply(func(i, j int, weight float64) float64 {
		if weight+a.At(j, i) > 0 {
			return 1
		}
		return 0
	}, a)
	cube.Pow(&both, 3)
	if got, want := testenv.Must(triangles(t.Context(), a)), int64(cube.Trace())/6; got != want || want == 0 {
		t.Errorf("%d triangles, want %d", got, want)
	}
}

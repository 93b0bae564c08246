package main

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAgreesWithSortingEveryScore(t *testing.T) {
	a := testenv.Must(sample.Graph())
	scores, rows := testenv.Must(nearest(t.Context(), a, 10)), a.Shape()[0]
	dense := mat.DenseCopyOf(a)
	for i := range 20 {
		want, own := make([]float64, rows), dense.RawRowView(i)
		for j := range rows {
			if dot := floats.Dot(own, dense.RawRowView(j)); dot != 0 && i != j {
				want[j] = dot / floats.Norm(own, 2) / floats.Norm(dense.RawRowView(j), 2)
			}
		}
		slices.Sort(want)
		clear(want[:rows-10])
		if got := slices.Sorted(slices.Values(mat.Row(nil, i, scores))); !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("row %d has the scores %v, want %v", i, got[rows-11:], want[rows-11:])
		}
	}
}

package main

import (
	"slices"
	"testing"

	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The reference multiplies the chances of not hearing.
func TestAgreesWithPlainLoops(t *testing.T) {
	a := testenv.Must(sample.Graph())
	ignorant := slices.Repeat([]float64{1}, a.Shape()[0])
	ignorant[3] = 0
	for range 4 {
		before := slices.Clone(ignorant)
		a.DoNonZero(func(i, j int, chance float64) { ignorant[j] *= 1 - (1-before[i])*chance })
	}
	want := make([]float64, len(ignorant))
	for node := range want {
		want[node] = 1 - ignorant[node]
	}
	if got := testenv.Must(spread(t.Context(), a, 3, 4)); !formats.EqualApprox(got, formats.Vector(want), 1e-12) {
		t.Errorf("got %v, want %v", got, formats.Vector(want))
	}
}

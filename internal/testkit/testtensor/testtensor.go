// Package testtensor makes the operands that the tests of several packages need. Their
// values are small integers, so that sums are exact in any order.
package testtensor

import (
	"math/rand/v2"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// Scattered returns a square matrix with about a third of its entries set.
func Scattered(seed uint64, format string, side int) *formats.Tensor {
	random, entries := rand.New(rand.NewPCG(seed, 0)), formats.NewBuilder[float64](side, side)
	for range side * side / 3 {
		entries.Add(float64(1+random.IntN(9)), random.IntN(side), random.IntN(side))
	}
	return testenv.Must(entries.Build(format))
}

// Ramp returns values that climb from 1 to 7 and start again.
func Ramp(count int) []float64 {
	values := make([]float64, count)
	for n := range values {
		values[n] = float64(n%7 + 1)
	}
	return values
}

// WidenPositions gives a tensor the positions of one with billions of entries.
func WidenPositions(t *storage.Tensor) {
	for n, level := range t.Levels {
		if level.Pos.Len() > 0 {
			t.Levels[n].Pos = storage.ArrayOf(t.WidePositions(n))
		}
	}
}

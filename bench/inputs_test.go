package bench

import (
	"math/rand/v2"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// skewed draws a coordinate below extent from a power law, scattered so that the
// heavy ones do not lie together.
func skewed(random *rand.Rand, extent int) int {
	u := random.Float64()
	return int(u*u*u*float64(extent)) * 1_000_003 % extent
}

// powerLaw returns a tensor of about so many entries, whose last mode has fibers of
// about eight if there are three.
func powerLaw[T float32 | float64](format string, entries int, shape ...int) *taco.Tensor {
	random := rand.New(rand.NewPCG(uint64(entries), 1))
	coords, values := make([][]int, len(shape)), make([]T, entries)
	for n := range values {
		values[n] = T(1 + random.Float64())
		for mode, extent := range shape {
			coordinate := skewed(random, extent)
			if len(shape) > 2 && mode < 2 && n%8 > 0 {
				coordinate = coords[mode][n-1]
			}
			coords[mode] = append(coords[mode], coordinate)
		}
	}
	return testenv.Must(formats.FromEntries(format, shape, coords, values))
}

func randomDense[T float32 | float64](shape ...int) *taco.Tensor {
	size := 1
	for _, extent := range shape {
		size *= extent
	}
	values := make([]T, size)
	for n := range values {
		values[n] = T(rand.Float64())
	}
	return testenv.Must(formats.Dense(values, shape...))
}

package storage

import (
	"math"
	"slices"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func patternOf(format string, extent int64, pairs [][2]int64) *Tensor {
	env := NewEnv(0, 1)
	entries := testenv.Must(NewEntries(env.Budget, []int64{extent, extent}, scalar.Float64, int64(len(pairs))))
	for n, pair := range pairs {
		entries.Coords[0].SetInt(n, pair[0])
		entries.Coords[1].SetInt(n, pair[1])
	}
	return testenv.Must(entries.Pack(env, testenv.Must(ParseFormat(format, 2)), scalar.Zero(scalar.Float64)))
}

func TestDegreesWeighEachEntry(t *testing.T) {
	pairs := [][2]int64{{0, 0}, {0, 1}, {0, 2}, {3, 2}}
	for format, firstFiber := range map[string]float64{"csr": 4, "dcsr": 2, "coo": 4} {
		if got, want := patternOf(format, 4, pairs).Degrees(), []Degrees{{firstFiber, 2, 2.5}, {2.5, 3, 1.5}}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", format, got, want)
		}
	}
}

func TestDegreesOfAVastModeAreEstimated(t *testing.T) {
	var pairs [][2]int64
	for n := range int64(30_000) {
		pairs = append(pairs, [2]int64{n, n / 3 * 1_000_003})
	}
	if got := patternOf("dcsr", 1<<40, pairs).Degrees()[1]; math.Abs(got.Distinct/10_000-1) > 0.1 || math.Abs(got.Degree/3-1) > 0.1 {
		t.Errorf("got %+v for 10,000 columns of 3 entries", got)
	}
}

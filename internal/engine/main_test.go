package engine_test

import (
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func privateEngine(t *testing.T, config engine.Config) *engine.Engine {
	config.MaxCacheBytes = -1
	config.Warn = func(err error) { t.Error(err) }
	eng := engine.New(config)
	t.Cleanup(func() { _ = eng.Close() })
	return eng
}

// shared serves the tests that need no settings of their own.
var shared = sync.OnceValue(func() *engine.Engine { return engine.New(engine.Config{}) })

// scattered returns a square matrix with about a third of its entries set, to small integers.
func scattered(seed uint64, format string, side int) *formats.Tensor {
	random, entries := rand.New(rand.NewPCG(seed, 0)), formats.NewBuilder[float64](side, side)
	for range side * side / 3 {
		entries.Add(float64(1+random.IntN(9)), random.IntN(side), random.IntN(side))
	}
	return testenv.Must(entries.Build(format))
}

func ramp(count int) []float64 {
	values := make([]float64, count)
	for n := range values {
		values[n] = float64(n%7 + 1)
	}
	return values
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package engine_test

import (
	"sync"
	"testing"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testtensor"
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

var scattered, ramp, succeed = testtensor.Scattered, testtensor.Ramp, testenv.Succeed

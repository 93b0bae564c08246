package taco_test

import (
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testtensor"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func privateEngine(t *testing.T, config taco.Config) *taco.Engine {
	config.MaxCacheBytes = -1
	config.Warn = func(err error) { t.Error(err) }
	engine := taco.NewEngine(config)
	t.Cleanup(func() { _ = engine.Close() })
	return engine
}

var scattered, ramp, succeed = testtensor.Scattered, testtensor.Ramp, testenv.Succeed

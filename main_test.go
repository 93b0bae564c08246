package taco_test

import (
	"testing"

	"github.com/taco-go/taco/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

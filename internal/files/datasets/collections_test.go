package datasets_test

// The package's own tests use both collections, and cannot import what imports them.
import (
	_ "github.com/taco-go/taco/frostt"
	_ "github.com/taco-go/taco/suitesparse"
)

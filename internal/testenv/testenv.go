// Package testenv holds what the tests of several packages need: folders of their
// own in place of the user's, and a way to stop at an error that no case expects.
package testenv

import (
	"log"
	"os"
	"path/filepath"
	"testing"
)

// Main runs a package's tests with a temporary kernel cache and data folder.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "taco-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	os.Setenv("TACO_CACHE_DIR", filepath.Join(dir, "kernels"))
	os.Setenv("TACO_DATA_DIR", filepath.Join(dir, "data"))
	m.Run()
}

// Must returns value, and panics if there is an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

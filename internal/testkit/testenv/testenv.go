// Package testenv holds what the tests of several packages need: folders of their
// own in place of the user's, fixed seeds, a setting for their effort, and a way to stop
// at an error that no case expects.
package testenv

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"testing"

	_ "pgregory.net/rapid" // for its flags
)

// Property tests draw the same cases each time, so that a run can be repeated. For fresh
// ones, pass -rapid.seed=0. A failure prints its seed, and so needs no file.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
}

// Main runs a package's tests with a temporary kernel cache and data folder, and with
// the loop IR verified after every pass.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "taco-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	os.Setenv("TACO_CACHE_DIR", filepath.Join(dir, "kernels"))
	os.Setenv("TACO_DATA_DIR", filepath.Join(dir, "data"))
	os.Setenv("TACO_VERIFY_IR", "1")
	m.Run()
}

// Must returns value, and panics if there is an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Succeed ends a test if there is an error.
func Succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

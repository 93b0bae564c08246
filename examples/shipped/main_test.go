package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestKernelsFromASmallRunServeALargeOneWithNoCompiler(t *testing.T) {
	dir := t.TempDir()
	bundle, overlay, binary := filepath.Join(dir, "bundle"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "shipped")
	testenv.Succeed(t, export(t.Context(), 300, bundle))
	// The overlay stands for go generate, which would write into the source tree.
	replaced := map[string]map[string]string{"Replace": {testenv.Must(filepath.Abs("kernels/bundle")): bundle}}
	testenv.Succeed(t, os.WriteFile(overlay, testenv.Must(json.Marshal(replaced)), 0o600))
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	shipped := exec.CommandContext(t.Context(), binary, "-side", "300000")
	shipped.Env = []string{"PATH=" + t.TempDir(), "TACO_CACHE_DIR=" + filepath.Join(dir, "empty")}
	if output, err := shipped.CombinedOutput(); err != nil || string(output) != "600000\n" {
		t.Errorf("it printed %q: %v", output, err)
	}
}

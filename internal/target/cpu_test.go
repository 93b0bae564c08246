package target

import (
	"runtime"
	"slices"
	"testing"
)

// Left to itself, gcc uses half of each vector on the first Zen cores and on Intel's with AVX-512.
func TestTheCompilerIsToldTheWidthThatKernelsAreShapedFor(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has several")
	}
	for name, want := range map[string]string{"x86-64-v2": "128", "x86-64-v3": "256", "x86-64-v4": "512"} {
		cpus, err := ParseCPUs(name)
		if err != nil || !slices.Contains(cpus[0].Flags(), "-mprefer-vector-width="+want) {
			t.Errorf("%s gives %v, %v", name, cpus, err)
		}
	}
}

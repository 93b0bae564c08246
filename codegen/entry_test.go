package codegen_test

import (
	"os"
	"testing"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// TestCallersInC links a program written by hand against files that it includes as headers.
func TestCallersInC(t *testing.T) {
	var files string
	for _, s := range []sample{
		{name: "", program: "C(i,j) = A(i,j) + B(i,j)", settings: "f=A:ds f=B:ds f=C:ds"},
		{name: "fused_", program: "y(i) = 2 * x(i)", settings: "f=x:s f=y:s"},
		{name: "large_", program: "y(i) = where(x(i) > 1, x(i), 0)", settings: "f=x:s f=y:s"},
		{name: "least_", program: "s = min[i](x(i[1:extent(x,0)]))"},
		{name: "total_", program: "s = sum[i](x(i) + 1)", settings: "f=x:s"},
		{name: "triple_", program: "y(i) = 3 * x(i)"},
		{name: "repeat_", program: "C(i,j) = x(i)"},
	} {
		files += codegen.File(opaque.Open(s.source(t)), s.name, s.name == "fused_")
	}
	caller := string(testenv.Must(os.ReadFile("testdata/caller.c")))
	forCompilers(t, func(t *testing.T, _ int, command []string) {
		if output := buildAndRun(t, command, files, "#define TACO_DECLARATIONS_ONLY\n"+files+caller); string(output) != "done\n" {
			t.Errorf("the caller prints %q", output)
		}
	})
}

func TestPrefixMustBeAName(t *testing.T) {
	source := samples[0].source(t)
	for _, prefix := range []string{"1st", "a b", "a-", "α"} {
		if _, err := source.File(prefix); err == nil {
			t.Errorf("the prefix %q is accepted", prefix)
		}
	}
}

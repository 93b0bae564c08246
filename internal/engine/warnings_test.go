package engine_test

import (
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestTrapsEarnOneWarning(t *testing.T) {
	for _, c := range []struct {
		program string
		extra   engine.Tensors
		want    string
	}{
		{"total = x(i)", engine.Tensors{"totl": formats.Scalar(0.0)}, "neither reads nor writes totl, so Update leaves it as it is; did you mean total?"},
		{"s = x(k)", engine.Tensors{"k": formats.Scalar(int64(1))}, "takes k for an index"},
		{"s = x(k); t = s * k", engine.Tensors{"k": formats.Scalar(int64(1))}, "takes k for an index"},
		{"y(i) = x(p(i))", engine.Tensors{"p": formats.Vector([]bool{true, false})}, "p holds bools"},
		{"p(i) = x(i) > 1; y(i) = x(p(i))", nil, "p holds bools"},
		{"at = k; s = x(at)", engine.Tensors{"k": formats.Scalar(int64(1))}, ""},
		{"y(i) = x(int64(p(i)))", engine.Tensors{"p": formats.Vector([]bool{true, false})}, ""},
		{"s = x(r); t = r(i)", engine.Tensors{"r": formats.Vector(ramp(2))}, ""},
	} {
		var warnings []string
		eng := engine.New(engine.Config{Interpret: true, Warn: func(err error) { warnings = append(warnings, err.Error()) }})
		program, state := testenv.Must(eng.Prepare(c.program)), engine.Tensors{"x": formats.Vector(ramp(3))}
		for name, tensor := range c.extra {
			state[name] = tensor
		}
		for range 3 {
			succeed(t, program.Update(t.Context(), state))
		}
		if len(warnings) != min(len(c.want), 1) || !strings.Contains(strings.Join(warnings, ""), c.want) {
			t.Errorf("%s: the warnings are %q, want %q", c.program, warnings, c.want)
		}
	}
}

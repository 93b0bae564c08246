package taco_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testenv"
)

func TestTrapsEarnOneWarning(t *testing.T) {
	for _, c := range []struct {
		program string
		extra   taco.Tensors
		want    string
	}{
		{"total = x(i)", taco.Tensors{"totl": formats.Scalar(0.0)}, "neither reads nor writes totl, so Update leaves it as it is; did you mean total?"},
		{"s = x(k)", taco.Tensors{"k": formats.Scalar(int64(1))}, "takes k for an index"},
		{"s = x(k); t = s * k", taco.Tensors{"k": formats.Scalar(int64(1))}, "takes k for an index"},
		{"y(i) = x(p(i))", taco.Tensors{"p": formats.Vector([]bool{true, false})}, "p holds bools"},
		{"p(i) = x(i) > 1; y(i) = x(p(i))", nil, "p holds bools"},
		{"at = k; s = x(at)", taco.Tensors{"k": formats.Scalar(int64(1))}, ""},
		{"y(i) = x(int64(p(i)))", taco.Tensors{"p": formats.Vector([]bool{true, false})}, ""},
		{"s = x(r); t = r(i)", taco.Tensors{"r": formats.Vector(ramp(2))}, ""},
	} {
		var warnings []string
		engine := taco.NewEngine(taco.Config{Interpret: true, Warn: func(err error) { warnings = append(warnings, err.Error()) }})
		program, state := testenv.Must(engine.Prepare(c.program)), taco.Tensors{"x": formats.Vector(ramp(3))}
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

func TestErrorsNameOptionsAndNotFlags(t *testing.T) {
	operands := taco.Tensors{"A": scattered(1, "csr", 3), "V": testenv.Must(formats.Zeros[float64]("ss", 1<<40, 1<<40))}
	for _, c := range []struct {
		program, want string
		option        taco.Option
	}{
		{"y(i) = f(A(i,j))", `taco.Declare("f")`, taco.Declare("A")},
		{"y(i) = f[j](A(i,j))", `taco.Properties("f", "commutative,associative")`, taco.Operator("double f(double a, double b) { return a + b * b; }")},
		{"C(i,k) = A(i,j)", `taco.Extent("k", "100")`, taco.Declare("A")},
		{"C(i,j) = V(i,j)", `taco.Fill("C", …)`, taco.Fill("C", 1.0)},
	} {
		_, err := taco.Eval(t.Context(), c.program, operands, c.option)
		if err == nil || !strings.Contains(err.Error(), c.want) || regexp.MustCompile(` -[a-z]`).MatchString(err.Error()) {
			t.Errorf("%s: got %v, want %s", c.program, err, c.want)
		}
	}
}

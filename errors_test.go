package taco_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestErrorsCanBeTold(t *testing.T) {
	const outer = "C(i,j) = x(i) * x(j)"
	ctx, operands := t.Context(), taco.Tensors{"x": formats.Vector(ramp(1000)), "z": formats.Vector(ramp(3))}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	closed, small := privateEngine(t, taco.Config{Interpret: true}), privateEngine(t, taco.Config{Interpret: true, MemoryLimit: 1 << 20})
	prepared := testenv.Must(closed.Prepare("s = z(i)"))
	testenv.Must(prepared.Run(ctx, operands))
	succeed(t, closed.Close())
	failure := func(_ *taco.Tensor, err error) error { return err }
	for n, c := range [][2]error{
		{failure(taco.Eval(ctx, "s = x(i) * z(i)", operands)), taco.ErrShape},
		{failure(taco.Eval(ctx, "s = x(i,j)", operands)), taco.ErrShape},
		{testenv.Must(taco.Prepare("y(i) = x(i)")).RunInto(ctx, operands["z"], operands), taco.ErrShape},
		{failure(formats.Dense(ramp(3), 2, 2)), taco.ErrShape},
		{failure(formats.Zeros[bool]("dense", 1<<60)), taco.ErrMemory},
		{failure(small.Eval(ctx, outer, operands)), taco.ErrMemory},
		{failure(small.Eval(ctx, outer, operands, taco.Format("C", "csr"))), taco.ErrMemory},
		{failure(small.Eval(ctx, "s = x(i) * x(i)", operands)), nil},
		{failure(taco.Eval(cancelled, outer, operands)), context.Canceled},
		{failure(closed.Eval(ctx, outer, operands)), taco.ErrClosed},
		{failure(prepared.Run(ctx, operands)), taco.ErrClosed},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("case %d: got %v, want %v", n, c[0], c[1])
		}
	}
	_, err := taco.Prepare("y(i) = x(i) $ 2")
	if mistake, ok := errors.AsType[*taco.ProgramError](err); !ok || mistake.Offset != 12 {
		t.Errorf("got %#v, want a ProgramError at the $", err)
	}
	_, err = privateEngine(t, taco.Config{CompilerFlags: []string{"-fno-such-flag"}}).Eval(ctx, outer, operands)
	if refusal, ok := errors.AsType[*taco.CompileError](err); !ok || !strings.Contains(refusal.Output, "no-such-flag") {
		t.Errorf("got %v, want a CompileError that quotes the compiler", err)
	}
}

func TestMistakenArgumentsAreErrors(t *testing.T) {
	operands := taco.Tensors{"x": formats.Vector(ramp(3))}
	for want, option := range map[string]taco.Option{
		"no element type 99": taco.Type("y", 99),
		"no element type 0":  taco.Type("y", 0),
		"no tensor z":        taco.Format("z", "d"),
		"order 2":            taco.Format("y", "csr"),
	} {
		if _, err := taco.Eval(t.Context(), "y(i) = x(i)", operands, option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	p := testenv.Must(taco.Prepare("y(i) = x(i)", taco.Format("y", "s")))
	for want, err := range map[string]error{
		"result is nil": p.RunInto(t.Context(), nil, operands),
		"contradict":    p.RunInto(t.Context(), operands["x"], operands),
		"x is missing":  p.Update(t.Context(), taco.Tensors{"x": new(taco.Tensor)}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAMissingCompilerIsOneWarning(t *testing.T) {
	var warnings []error
	engine := taco.NewEngine(taco.Config{Compiler: "no-such-compiler", Warn: func(err error) { warnings = append(warnings, err) }})
	defer engine.Close()
	for text, want := range map[string]string{"s = x(i)": "6", "s = x(i) * x(i)": "14"} {
		if got := testenv.Must(engine.Eval(t.Context(), text, taco.Tensors{"x": formats.Vector(ramp(3))})); got.String() != want {
			t.Errorf("%s gives %v, want %s", text, got, want)
		}
	}
	if len(warnings) != 1 || !errors.Is(warnings[0], taco.ErrNoCompiler) {
		t.Errorf("the warnings are %v", warnings)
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

func TestFilesNameOptionsOrWholeCommands(t *testing.T) {
	for _, c := range []struct {
		name, content, want string
		option              taco.ReadOption
	}{
		{"a.tns", "1 9007199254740993\n", "with taco.ReadType", taco.ReadOption{}},
		{"a.tns", "1 100\n1 100\n", "with taco.ReadType", taco.ReadType(formats.Int8)},
		{"a.csv", "who\nann\nbob\n", "taco-go convert -modes", taco.ReadOption{}},
		{"a.csv", "i,j,v\n1,,2\n1,1,2\n", "taco-go convert -empty=keep", taco.ReadOption{}},
	} {
		path, said := filepath.Join(t.TempDir(), c.name), ""
		succeed(t, os.WriteFile(path, []byte(c.content), 0o600))
		if _, err := taco.Read(path, c.option, taco.ReadWarnings(func(message string) { said += message })); err != nil {
			said += err.Error()
		}
		if !strings.Contains(said, c.want) {
			t.Errorf("reading %q says %q, want %s", c.content, said, c.want)
		}
	}
}

// Package testplan plans programs without data, for the tests of what lowering and
// codegen make of them.
package testplan

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/lower"
)

// Options reads settings that are like the command's flags: "f=A:ds t=A:int32 fill=A:inf d=i:7 s=unroll(i,2)".
func Options(settings string) (options []engine.Option) {
	for setting := range strings.FieldsSeq(settings) {
		kind, rest, _ := strings.Cut(setting, "=")
		switch name, value, _ := strings.Cut(rest, ":"); kind {
		case "f":
			options = append(options, engine.Format(name, value))
		case "t":
			options = append(options, engine.Type(name, testenv.Must(scalar.ParseType(value))))
		case "fill":
			options = append(options, engine.Fill(name, testenv.Must(scalar.Parse(value)).Convert(scalar.Float64)))
		case "d":
			options = append(options, engine.Extent(name, value))
		case "s":
			options = append(options, engine.Schedule(rest))
		default:
			panic("no such setting: " + setting)
		}
	}
	return options
}

// prepare takes target.Typical unless the configuration names a target, so that nothing depends on the host.
func prepare(t testing.TB, config engine.Config, program, settings string) *engine.Program {
	t.Helper()
	config.Target, config.Debug.Verify = cmp.Or(config.Target, target.Typical), true
	prepared, err := engine.New(config).Prepare(program, Options(settings)...)
	if err != nil {
		t.Fatal(err)
	}
	return prepared
}

// Plan plans a program's last statement, as for C that stands alone.
func Plan(t testing.TB, config engine.Config, program, settings string) *plan.Plan {
	t.Helper()
	planned, err := prepare(t, config, program, settings).Source(nil)
	if err != nil {
		t.Fatal(err)
	}
	return planned.Plans[len(planned.Plans)-1]
}

// Dumps returns, by their names, what each stage and pass leaves of a program's last statement, as it would run.
func Dumps(t testing.TB, config engine.Config, program, settings string) map[string]string {
	t.Helper()
	dumps := map[string]string{}
	config.Debug.Dump = func(after string, result fmt.Stringer) { dumps[after] = result.String() }
	lowerAsRun(t, config, program, settings)
	return dumps
}

// Emitted returns that statement's kernels before any pass.
func Emitted(t testing.TB, program, settings string) (kernels ir.Funcs) {
	t.Helper()
	keep := func(_ string, result fmt.Stringer) {
		if funcs, ok := result.(ir.Funcs); ok {
			kernels = funcs
		}
	}
	lowerAsRun(t, engine.Config{Debug: plan.Debug{Skip: lower.Passes(), Dump: keep}}, program, settings)
	return kernels
}

func lowerAsRun(t testing.TB, config engine.Config, program, settings string) {
	t.Helper()
	if _, err := prepare(t, config, program, settings).Explain(nil); err != nil {
		t.Fatal(err)
	}
}

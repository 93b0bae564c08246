package property

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testgen"
)

// The steps of an iteration are planned apart: they update in place, keep indices, and refill through maps.
func TestRandomProgramsAsSteps(t *testing.T) {
	engines := []*engine.Engine{newEngine(t, engine.Config{Interpret: true, Threads: 3, AlwaysChunk: true}),
		newEngine(t, engine.Config{Interpret: true, Debug: plan.Debug{Eager: true}})}
	forRandomCases(t, testenv.Count(20, 300), func(t *rapid.T, c *testgen.Case) {
		program, operands := prepare(t, rapid.SampledFrom(engines).Draw(t, "engine"), c)
		check := func(err error, result *formats.Tensor) {
			if err == nil {
				err = c.Check(opaque.Open(result))
			}
			if err != nil {
				t.Fatalf("%v\n%v", err, c)
			}
		}
		result := new(formats.Tensor)
		for range 3 {
			check(program.Refill(t.Context(), result, operands), result)
			values := opaque.Open(result).Values
			values.Fill(scalar.One(values.Type))
		}
		for run := 0; run < 2 && suitsUpdate(c, opaque.Open(result)); run++ {
			state := maps.Clone(operands)
			if state[c.Result] = new(formats.Tensor); c.Operands[c.Result] != nil {
				state[c.Result] = opaque.Seal[formats.Tensor](testenv.Must(c.Operands[c.Result].Clone(storage.NewEnv(0, 1).Budget)))
			}
			check(program.Update(t.Context(), state), state[c.Result])
		}
	})
}

// suitsUpdate reports whether the only operand that an Update would write is the result's earlier value, stored as the result is.
func suitsUpdate(c *testgen.Case, result *storage.Tensor) bool {
	old := c.Operands[c.Result]
	return (c.Result == "R0" || c.Operands["R0"] == nil) && (old == nil || old.Type() == result.Type() && old.Format == result.Format)
}

// Package property tests the engine on random programs, against the dense evaluator in testgen.
package property

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testgen"
	"github.com/taco-go/taco/internal/testkit/testtensor"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// newEngine returns an engine that keeps no kernel on disk, and fails the test if it warns
// of anything but the schedules that the tests give to recurrences too.
func newEngine(t *testing.T, config engine.Config) *engine.Engine {
	config.MaxCacheBytes, config.Warn = -1, func(err error) {
		if !strings.HasSuffix(err.Error(), "a recurrence has its own order") {
			t.Error(err)
		}
	}
	eng := engine.New(config)
	t.Cleanup(func() { _ = eng.Close() })
	return eng
}

// effort is about how many of the plainest cases take as long as one of a family's.
var effort = map[testgen.Family]uint64{testgen.Relations: 4, testgen.Scatters: 4, testgen.Along: 4, testgen.Loops: 12, testgen.Recurrences: 4, testgen.Chains: 6, testgen.Structures: 2}

// forRandomCases gives each family the time of so many plain cases. A failure prints the
// flag that repeats it.
func forRandomCases(t *testing.T, count int, check func(*rapid.T, *testgen.Case)) {
	const perRound = 100
	setChecks(t, min(count, perRound))
	for _, family := range testgen.Families {
		t.Run(family.String(), func(t *testing.T) {
			t.Parallel()
			for round := range uint64((count + perRound - 1) / perRound) {
				rapid.Check(t, func(t *rapid.T) {
					// rapid favours small numbers, which would repeat if they were the whole seed.
					seed := round<<50 ^ rapid.Uint64().Draw(t, "high")<<20 ^ rapid.Uint64().Draw(t, "low")
					if rand.NewPCG(seed, 0).Uint64()%max(effort[family], 1) == 0 {
						check(t, testgen.New(family, seed))
					}
				})
			}
		})
	}
}

// setChecks has rapid try so many cases at a time, until the test ends. It takes that only from a flag.
func setChecks(t *testing.T, count int) {
	checks := flag.Lookup("rapid.checks").Value
	before := checks.String()
	if err := checks.Set(fmt.Sprint(count)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = checks.Set(before) })
}

// prepare returns a case's program and its operands.
func prepare(t *rapid.T, eng *engine.Engine, c *testgen.Case, options ...engine.Option) (*engine.Program, engine.Tensors) {
	operands := engine.Tensors{}
	for name, operand := range c.Operands {
		operands[name] = opaque.Seal[formats.Tensor](operand)
	}
	for name, extent := range c.Extents {
		options = append(options, engine.Extent(name, fmt.Sprint(extent)))
	}
	for name, format := range c.Formats {
		options = append(options, engine.Format(name, format))
	}
	for name, fill := range c.Fills {
		options = append(options, engine.Fill(name, scalar.Of(fill)))
	}
	program, err := eng.Prepare(c.Program, options...)
	if err != nil {
		t.Fatalf("%v\n%v", err, c)
	}
	return program, operands
}

func checkCase(t *rapid.T, eng *engine.Engine, c *testgen.Case, options ...engine.Option) {
	program, operands := prepare(t, eng, c, options...)
	// The second run finds the first one's result and workspaces in its way. The third
	// may be a replay of the second.
	result := new(formats.Tensor)
	for run := range 3 {
		if run == 2 && !opaque.Open(result).Format.IsDense() {
			break
		}
		if run > 0 {
			values := opaque.Open(result).Values
			values.Fill(scalar.One(values.Type))
		}
		err := program.RunInto(t.Context(), result, operands)
		if err == nil {
			err = c.Check(opaque.Open(result))
		}
		if err != nil {
			plan, _ := program.Explain(operands)
			t.Fatalf("%v\n%v%s", err, c, plan)
		}
	}
}

func TestRandomProgramsInterpreted(t *testing.T) {
	eng := newEngine(t, engine.Config{Interpret: true})
	forRandomCases(t, testenv.Count(40, 600), func(t *rapid.T, c *testgen.Case) { checkCase(t, eng, c) })
}

// Operands this small never pay for a rewrite, so the planner is told to take them all.
func TestRandomProgramsRewritten(t *testing.T) {
	eng := newEngine(t, engine.Config{Interpret: true, Debug: plan.Debug{Eager: true}})
	forRandomCases(t, testenv.Count(12, 600), func(t *rapid.T, c *testgen.Case) { checkCase(t, eng, c) })
}

func TestRandomProgramsInChunks(t *testing.T) {
	eng := newEngine(t, engine.Config{Interpret: true, Threads: 3, AlwaysChunk: true})
	forRandomCases(t, testenv.Count(20, 300), func(t *rapid.T, c *testgen.Case) { checkCase(t, eng, c) })
}

// Positions are taken to hold two entries, so that most statements overflow and run again.
func TestRandomProgramsWithWidePositions(t *testing.T) {
	engines := []*engine.Engine{newEngine(t, engine.Config{Interpret: true, MostNarrow: 2}),
		newEngine(t, engine.Config{Interpret: true, MostNarrow: 2, Threads: 3, AlwaysChunk: true})}
	forRandomCases(t, testenv.Count(12, 300), func(t *rapid.T, c *testgen.Case) {
		if rapid.Bool().Draw(t, "wide operands") {
			for _, operand := range c.Operands {
				testtensor.WidenPositions(operand)
			}
		}
		checkCase(t, rapid.SampledFrom(engines).Draw(t, "engine"), c)
	})
}

func TestRandomProgramsCompiled(t *testing.T) {
	config := engine.Config{Threads: 2, CompilerFlags: []string{"-Wall", "-Wextra", "-Werror", "-Wno-tautological-compare"}}
	chunked := config
	chunked.AlwaysChunk = true
	engines := []*engine.Engine{newEngine(t, config), newEngine(t, chunked)}
	forRandomCases(t, testenv.Count(3, 100), func(t *rapid.T, c *testgen.Case) { checkCase(t, engines[rapid.IntRange(0, 1).Draw(t, "chunked")], c) })
}

package property

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testgen"
	"github.com/taco-go/taco/lower"
)

// checkWithoutPasses runs random programs, half of them with a schedule, on engines that lack one pass or all.
func checkWithoutPasses(t *testing.T, config engine.Config, count int) {
	omissions := [][]string{lower.Passes()}
	for _, pass := range lower.Passes() {
		omissions = append(omissions, []string{pass})
	}
	var engines []*engine.Engine
	for _, omitted := range omissions {
		config.Debug = plan.Debug{Skip: omitted}
		engines = append(engines, newEngine(t, config))
	}
	forRandomCases(t, count, func(t *rapid.T, c *testgen.Case) {
		n, schedule := rapid.IntRange(0, len(engines)-1).Draw(t, "engine"), ""
		if rapid.Bool().Draw(t, "scheduled") {
			schedule = randomSchedule(t, c)
		}
		t.Log("without", omissions[n], "schedule:", schedule)
		checkCase(t, engines[n], c, engine.Schedule(schedule))
	})
}

func TestNoPassIsNeededToInterpret(t *testing.T) {
	checkWithoutPasses(t, engine.Config{Interpret: true, Threads: 3, AlwaysChunk: true}, testenv.Count(40, 600))
}

func TestNoPassIsNeededToCompile(t *testing.T) {
	flags := []string{"-Wall", "-Werror", "-Wno-tautological-compare", "-Wno-unused"}
	checkWithoutPasses(t, engine.Config{Threads: 2, CompilerFlags: flags}, testenv.Count(2, 20))
}

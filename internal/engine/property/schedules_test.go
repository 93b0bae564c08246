package property

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testgen"
)

// randomSchedule draws valid commands for a case's last statement.
func randomSchedule(t *rapid.T, c *testgen.Case) string {
	if strings.Contains(c.Program, ";") {
		return "" // whose statements do not all have the same indices
	}
	loops, last := slices.Concat(c.Free, c.Summed), regexp.MustCompile(` [-+*/a-z]*= `).Split(c.Program, 2)[1]
	accesses := regexp.MustCompile(`T\d+\([i-l,]+\)`).FindAllString(last, -1)
	var commands []string
	for n := range rapid.IntRange(1, 6).Draw(t, "commands") {
		if len(loops) == 0 || len(accesses) == 0 {
			break
		}
		loops = rapid.Permutation(loops).Draw(t, "loops")
		loop, size, access := loops[0], rapid.Int64Range(1, 4).Draw(t, "size"), rapid.SampledFrom(accesses).Draw(t, "access")
		oneOf := func(words ...string) string { return rapid.SampledFrom(words).Draw(t, "word") }
		a, b := fmt.Sprint("a", n), fmt.Sprint("b", n)
		command := "reorder(" + strings.Join(loops, ",") + ")"
		switch kind := oneOf("reorder", "split", "divide", "reorder", "fuse", "pos", "precompute", "bound", "unroll", "parallelize", "assemble", "mergeby"); kind {
		case "split", "divide":
			if c.Extents["i"]+c.Extents["j"]+c.Extents["k"]+c.Extents["l"] > 1<<20 {
				kind = "divide" // tiles of a fixed size would be too many
			}
			command, loops = fmt.Sprintf("%s(%s,%s,%s,%d)", kind, loop, a, b, size), append(loops[1:], a, b)
		case "fuse":
			if len(loops) > 1 {
				command, loops = fmt.Sprintf("fuse(%s,%s,%s)", loop, loops[1], a), append(loops[2:], a)
			}
		case "pos":
			command, loops[0] = fmt.Sprintf("pos(%s,%s,%s)", loop, a, oneOf(strings.Split(access, "(")[0], strings.Split(access, "(")[0], c.Result)), a
		case "precompute":
			if !strings.Contains(last, "int64(T") && !slices.Contains(slices.Collect(maps.Values(c.Extents)), 0) {
				command = fmt.Sprintf("precompute(%s,%s,%[2]s)", access, loop)
			}
		case "bound":
			if extent, ok := c.Extents[loop]; ok {
				command, loops[0] = fmt.Sprintf("bound(%s,%s,%d,%s)", loop, a, extent, oneOf("MaxExact", "MaxConstraint")), a
			}
		case "unroll":
			command = fmt.Sprintf("unroll(%s,2)", loop)
		case "parallelize":
			command = fmt.Sprintf("parallelize(%s,%s,%s)", loop, oneOf("CPUThread", "CPUVector", "NotParallel"), oneOf("IgnoreRaces", "Atomics", "Temporary"))
		case "assemble":
			command = fmt.Sprintf("assemble(%s,%s)", c.Result, oneOf("Insert", "Append"))
		case "mergeby":
			command = fmt.Sprintf("mergeby(%s,%s)", loop, oneOf("TwoFinger", "Gallop"))
		}
		commands = append(commands, command)
	}
	return strings.Join(commands, ",")
}

func TestRandomSchedulesChangeNoResult(t *testing.T) {
	eng := newEngine(t, engine.Config{Interpret: true, Threads: 3})
	forRandomCases(t, testenv.Count(40, 500), func(t *rapid.T, c *testgen.Case) {
		schedule := randomSchedule(t, c)
		t.Log("schedule:", schedule)
		checkCase(t, eng, c, engine.Schedule(schedule))
	})
}

package engine_test

import (
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

// The fill is not the identity of these reductions, so each chunk must fold it in for just the coordinates that it skipped.
func TestThreadsShareAReductionThatFoldsInItsFill(t *testing.T) {
	const extent = 40
	eng := privateEngine(t, engine.Config{Interpret: true, Threads: 3, AlwaysChunk: true})
	for _, c := range []struct {
		program string
		stored  int // the first entries, each of them -2
		want    float64
	}{
		{"s = max[i](x(i))", extent, -2},
		{"s = max[i](x(i))", extent - 1, 0},
		{"s = max[i](x(i))", 0, 0},
		{"s = sum[i](max(x(i), -1) + 3)", 10, 10*2 + 30*3},
		{"s = prod[i](x(i) + 1)", 7, -1},
	} {
		entries := formats.NewBuilder[float64](extent)
		for i := range c.stored {
			entries.Add(-2, i)
		}
		program, operands := testenv.Must(eng.Prepare(c.program)), engine.Tensors{"x": testenv.Must(entries.Build("s"))}
		if got := testenv.Must(program.Run(t.Context(), operands)); !formats.Equal(got, formats.Scalar(c.want)) {
			t.Errorf("%s with %d entries: got %v, want %v", c.program, c.stored, got, c.want)
		}
		if step := testplan.Plan(t, engine.Config{}, c.program, "f=x:s").Steps[0].(*plan.Compute); step.Split != plan.Private {
			t.Errorf("threads do not share %s", c.program)
		}
	}
}

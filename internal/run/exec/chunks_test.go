package exec_test

import (
	"math"
	"testing"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/internal/storage"
)

func TestAShortStepGivesEachThreadAsManyChunks(t *testing.T) {
	for _, c := range []struct {
		work                  float64
		rows                  int64
		threads, wantedChunks int
	}{
		{1e5, 1000, 2, 1},
		{1.6e5, 1000, 2, 2},
		{1.6e5, 1000, 4, 3},
		{4.6e5, 1000, 2, 8},
		{4.6e5, 1000, 3, 9},
		{math.Inf(1), 1000, 2, 1000},
		{1e7, 3, 2, 3}, // rows that are heavy each get their own
	} {
		job := exec.Job{Env: storage.Env{Threads: c.threads}, Extents: []int64{c.rows}}
		step := new(plan.Compute)
		step.Method, step.Split, step.Outer, step.Work = plan.InPlace, plan.Disjoint, new(tree.Var), c.work
		if got := job.ChunkCount(step); got != c.wantedChunks {
			t.Errorf("%+v: %d chunks", c, got)
		}
	}
}

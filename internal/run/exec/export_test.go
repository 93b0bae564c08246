package exec

import (
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

const MostIdle = mostIdle

func (j *Job) ChunkCount(step *plan.Compute) int { return j.chunkCount(step) }

// IdleScratch returns the arrays that the first worker keeps for later steps.
func (r *Runner) IdleScratch() (arrays []storage.Array) {
	for _, array := range r.worker(0).scratch.idle {
		arrays = append(arrays, array.Array)
	}
	return arrays
}

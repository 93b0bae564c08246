package exec

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// This file keeps to the width that a plan's kernels take positions in. How many entries a step
// makes is not known until it runs, so a plan is narrow until one has proved too many.

// ErrNarrow is wrapped by the error of a job that needs a plan with plan.Spec.Wide. Run by itself, it has changed no operand.
var ErrNarrow = errors.New("there are too many entries for positions of 32 bits")

func (j *Job) mostNarrow() int64 { return cmp.Or(j.MostNarrow, math.MaxInt32) }

// MayOverflow reports whether the job's estimates come anywhere near ErrNarrow. A Pipeline cannot run again after that.
func (j *Job) MayOverflow() bool {
	const margin = 8
	return !j.Plan.Wide && slices.ContainsFunc(j.Plan.Steps, func(step plan.Step) bool {
		return !step.Writes().Format.IsDense() && step.Writes().Entries().Bound() > j.mostNarrow()/margin
	})
}

// reserveFor sizes the arrays that a step's kernels are to write.
func (j *Job) reserveFor(step *plan.Compute, t *storage.Tensor, counts []int64) error {
	if !j.Plan.Wide && len(counts) > 0 && slices.Max(counts) > j.mostNarrow() {
		if bytes := t.Format.Bytes(t.Dims, step.Result.Type, counts); bytes > j.Budget.Left() {
			return j.Budget.Reserve(bytes) // which fails, as it would for any plan
		}
		return ErrNarrow
	}
	return t.Reserve(j.Budget, scalar.Sized(scalar.Signed, j.Plan.PositionType().Size()), step.Result.Type, counts)
}

// checkWidth sees that the kernels can read a temporary, and that a result is no wider than it need be.
func (j *Job) checkWidth(written *storage.Tensor) error {
	switch {
	case !written.HasWidePositions():
	case written == j.Result:
		wide := written.Bytes()
		written.NarrowPositions(j.Budget)
		j.Budget.Release(2 * (wide - written.Bytes()))
	case !j.Plan.Wide:
		return ErrNarrow
	}
	return nil
}

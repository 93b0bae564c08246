// Package exec runs plans. It allocates results and workspaces within a budget,
// cuts each step's outermost loop into chunks of about equal entries, and calls the
// step's kernels on them from several goroutines. Kernels never allocate, and
// start no threads.
//
// A dense result is written in place (dense.go). A sparse one is bounded or counted
// first (sizing.go), and then appended to by all chunks at once (append.go, compact.go),
// or collected and sorted (collect.go). A Recording repeats the calls of small dense jobs
// from run to run, and a Repetition those of a short one within a loop. A Lap is a Recording of a
// loop's repetitions. A Pipeline fuses the loops of large jobs.
package exec

import (
	"context"
	"fmt"
	"time"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/storage"
)

// Job is one evaluation of a statement.
type Job struct {
	storage.Env
	Plan     *plan.Plan
	Kernels  Kernels
	Operands []*storage.Tensor // as the statement reads them
	Shapes   tree.Shapes
	Extents  []int64         // by variable ID
	Result   *storage.Tensor // overwritten, in its own memory where that has the room
	Team     *parallel.Team  // if set, it serves one job after another
	Hoisted  *Hoisted        // needed if some step is Invariant
	// Refill says that Result holds this plan's index for these operands' patterns,
	// and that the last step's Values kernel is to compute only the values.
	Refill bool
	Maps   bool // a collected Result is to get the map that a later refill needs
	// Iterates says that the job is a step of a loop, whose Result may keep spare room for the next.
	Iterates bool
	// LeastWork is taken as a step's work if that is less, so that tests can cut small steps into chunks.
	// Every level then counts as ragged.
	LeastWork float64
	// MostNarrow, if set, is the most nodes that a narrow plan may write, so that tests can exceed it.
	MostNarrow int64
	// Progress, if set, is called after each chunk, by one goroutine at a time.
	Progress func(step, done, total int)
}

// Runner runs jobs, one at a time. Between them it keeps the memory of temporaries and
// workspaces (scratch.go), but nothing that was computed, so that a repeated job allocates nothing.
type Runner struct {
	Job
	Recording  Recording   // of the calls since its Start
	Repetition *Repetition // if set, it is told of the job, and has been told of no other

	ctx         context.Context
	tensors     []*storage.Tensor // by Index
	temporaries []*storage.Tensor
	workers     []*worker
	shares      []storage.Array // private results
	dims        []int64
	cuts        []int64 // chunk n is [cuts[n], cuts[n+1])
	pieces      []piece
	progress    progress
	promoter    memory.Promoter

	// For a sparse result: the nodes of each chunk, and where it writes them.
	sizes, starts table
	compactor     compactor
}

// Run runs r.Job.
func (r *Runner) Run(ctx context.Context) error {
	r.ctx = ctx
	r.listTensors()
	defer r.forget()
	if r.Plan.Work() >= promotedWork {
		r.promote()
		defer r.promoter.Earn(time.Now())
	}
	for n, step := range r.Plan.Steps {
		if err := r.runStep(n); err != nil {
			return err
		}
		if r.record(step); r.Repetition != nil && n < len(r.Plan.Steps)-1 {
			r.Repetition.noteTemporary(r, step)
		}
	}
	if r.releaseTemporaries(); r.Repetition != nil {
		r.Repetition.finish(r)
	}
	return nil
}

// listTensors gives each of the plan's tensors its memory.
func (r *Runner) listTensors() {
	r.tensors = append(r.tensors[:0], r.Operands...)
	for n := range len(r.Plan.Steps) - 1 {
		if n == len(r.temporaries) {
			r.temporaries = append(r.temporaries, new(storage.Tensor))
		}
		r.tensors = append(r.tensors, r.temporaries[n])
	}
	r.tensors = append(r.tensors, r.Result)
}

func (r *Runner) runStep(n int) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	r.progress.step, r.progress.done = n, 0
	step, run := r.Plan.Steps[n], r.step
	if step.Writes().Invariant {
		run = r.hoistedStep
	}
	if err := run(step); err != nil {
		return err
	}
	return r.checkWidth(r.tensors[step.Writes().Index])
}

func (r *Runner) releaseTemporaries() {
	for _, t := range r.Plan.Tensors[len(r.Operands) : len(r.tensors)-1] {
		if !t.Invariant {
			r.Budget.Release(r.tensors[t.Index].Bytes())
		}
	}
}

// forget lets go of the caller's tensors.
func (r *Runner) forget() {
	clear(r.tensors)
	for _, w := range r.workers {
		w.forget()
	}
	r.ctx = nil
}

func (r *Runner) step(step plan.Step) error {
	result := r.tensors[step.Writes().Index]
	compute, ok := step.(*plan.Compute)
	if !ok {
		return r.restore(step.(*plan.Restore), result)
	}
	dims := r.dimsOf(compute)
	refill := r.Refill && result == r.Result && (compute.Method != plan.Collect || result.Map != nil)
	if !refill {
		result.Reshape(dims, compute.Result.Format)
	}
	r.worker(0)
	background, err := r.background(compute)
	setFill(result, compute.Result.Fill, background)
	switch {
	case err != nil:
	case compute.Method == plan.InPlace:
		err = r.inPlace(compute, result, background)
	case refill && compute.Method == plan.Collect:
		err = r.refillSlots(compute, result)
	case refill:
		err = r.refill(compute, result)
	case compute.Method == plan.Append:
		err = r.appendTo(compute, result)
	default:
		err = r.collect(compute, result)
	}
	return r.failed(compute, err)
}

// setFill gives a step's result the fill that is planned, or else the value that it has where the loops do not go.
func setFill(result *storage.Tensor, planned, background scalar.Value) {
	if result.Fill = planned; result.Fill.Type == 0 {
		result.Fill = background
	}
}

// dimsOf sets r.dims to the shape of a step's result, and returns that.
func (r *Runner) dimsOf(step *plan.Compute) []int64 {
	r.dims = r.dims[:0]
	for _, v := range step.Vars {
		r.dims = append(r.dims, r.Extents[v.ID])
	}
	return r.dims
}

// failed says which step an error comes from.
func (r *Runner) failed(step *plan.Compute, err error) error {
	if err == nil || r.ctx.Err() != nil {
		return err
	}
	shape := storage.Shape(r.tensors[step.Result.Index].Dims)
	return fmt.Errorf("computing %s, a %s tensor in format %q: %w", r.nameOf(step.Result), shape, step.Result.Format, err)
}

// nameOf returns what the user would call a tensor that a step writes.
func (r *Runner) nameOf(t *plan.Tensor) string {
	result := r.Plan.Statement.Result
	if t.Name == result.Name {
		return result.Written()
	}
	return "a part of " + result.Written()
}

func (r *Runner) background(step *plan.Compute) (scalar.Value, error) {
	if step.Fill == nil {
		return step.Background, nil
	}
	w := r.workers[0]
	err := w.call(step.Fill, 0, 0)
	return w.fillOut(step.Result.Type), err
}

func (r *Runner) restore(step *plan.Restore, result *storage.Tensor) (err error) {
	from := r.tensors[step.From.Index]
	if step.To.Kept {
		r.tensors[step.To.Index], err = from.Reindexed(r.Env, step.Format)
		return err
	}
	if step.Only != nil {
		return from.SelectColumns(r.Env, result, r.tensors[step.Only.Index].Levels[0].Crd)
	}
	if step.Modes != nil {
		from = from.Permuted(step.Modes)
	}
	return from.ConvertInto(r.Env, result, step.Conversion)
}

package exec

import (
	"context"
	"slices"
	"sync"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/storage"
)

// worker is one goroutine's state.
type worker struct {
	*Runner
	counts        []int64
	scratch       scratchPool
	output        []byte // stands in for the result's values, if set
	partial       []byte
	privateOrigin int64    // where either of those starts in the whole result, in bytes
	part          [2]int64 // for a Part kernel
	slabs         []*slab  // by Index: those that stand in for tensors, in a pipeline
	fill          [2]uint64
	step          *plan.Compute
	bound         *plan.Call // the step's call whose arguments it holds, or nil
	arguments
}

// worker returns the state of the nth goroutine.
func (r *Runner) worker(n int) *worker {
	for len(r.workers) <= n {
		r.workers = append(r.workers, &worker{Runner: r})
	}
	return r.workers[n]
}

func (w *worker) forget() {
	clear(w.arrays)
	w.output, w.partial, w.step, w.bound = nil, nil, nil, nil
}

// acquireWorkers readies at most count workers for a step, and returns how many. Each will need
// private bytes beside its workspaces. The caller must release them.
func (r *Runner) acquireWorkers(step *plan.Compute, count int, private int64) (int, error) {
	if count = min(count, r.Threads); count > 1 {
		count = min(count, r.affordable(step, private))
	}
	for n := range count {
		if err := r.worker(n).prepare(step); err != nil {
			r.releaseWorkers(n + 1)
			return 0, err
		}
	}
	return count, nil
}

// prepare gives the worker its counts and its workspaces for a step.
func (w *worker) prepare(step *plan.Compute) error {
	w.step, w.output, w.bound = step, nil, nil
	// Each worker's counts have a cache line to themselves.
	w.counts = slices.Grow(w.counts[:0], len(step.Vars)+8)[:len(step.Vars)]
	for _, workspace := range step.Workspaces {
		if err := w.scratch.take(w.Budget, workspace, w.workspaceLength(workspace)); err != nil {
			return err
		}
	}
	// No budget counts idle arrays, so together they stay within what this one has to spare.
	w.scratch.evict(w.Budget.Left() / 2 / int64(w.Threads))
	return nil
}

// releaseWorkers gives the workers' workspaces back to the budget.
func (r *Runner) releaseWorkers(workers int) {
	for _, w := range r.workers[:workers] {
		w.scratch.release(r.Budget)
	}
}

// affordable returns how many threads may each have a step's workspaces and private bytes to
// themselves. Together the extra ones touch no more memory than the operands take. A hashed row
// has room for the worst case and touches only what it needs, so the budget alone limits those.
func (r *Runner) affordable(step *plan.Compute, private int64) int {
	const negligible = 4 << 20
	touched, reserved := private, private
	for _, w := range step.Workspaces {
		bytes := memory.Product(r.workspaceLength(w), int64(w.Type.Size()))
		if reserved = memory.Sum(reserved, bytes); !w.IsHashed() {
			touched = memory.Sum(touched, bytes)
		}
	}
	extra := min(max(r.operandBytes(), negligible)/max(touched, 1), r.Budget.Left()/2/max(reserved, 1))
	return int(min(int64(r.Threads), 1+extra))
}

// operandBytes returns the size of the statement's operands.
func (r *Runner) operandBytes() (bytes int64) {
	for _, t := range r.Operands {
		bytes += t.Bytes()
	}
	return bytes
}

func (r *Runner) workspaceLength(w plan.Workspace) int64 {
	if w.Length > 0 {
		return w.Length
	}
	if !w.IsHashed() {
		return r.Extents[w.Var.ID]>>w.Shift + 1
	}
	keys := int64(1)
	for _, bound := range w.Keys {
		keys += r.tensors[bound.Tensor.Index].Positions(bound.Level)
	}
	return memory.Product(keys, w.PerKey)
}

// resizeApart resizes an array that one thread writes, with room to spare after it. Small
// ones would otherwise share a cache line, and the threads would take turns to own that.
func resizeApart(budget *memory.Budget, a *storage.Array, t scalar.Type, count int64) error {
	const linePair = 128
	if err := a.Resize(budget, t, memory.Sum(count, linePair/int64(t.Size()))); err != nil {
		return err
	}
	*a = a.Slice(0, int(count))
	budget.Release(linePair) // whoever frees the array counts only its length
	return nil
}

// each runs tasks on so many workers, until one fails or the job is cancelled.
func (r *Runner) each(workers, tasks int, run func(w *worker, task int) error) error {
	return r.team().Tasks(workers, tasks, func(worker, task int) error {
		if r.ctx.Err() != nil {
			return context.Cause(r.ctx)
		}
		return run(r.workers[worker], task)
	})
}

func (j *Job) team() *parallel.Team {
	if j.Team == nil {
		j.Team = new(parallel.Team)
	}
	return j.Team
}

// progress counts the chunks of the current step that are done.
type progress struct {
	sync.Mutex
	step, done int
}

// runChunk calls a kernel that does a chunk's real work, and reports the progress.
func (w *worker) runChunk(call *plan.Call, chunk int) error {
	err := w.call(call, w.cuts[chunk], w.cuts[chunk+1])
	if err == nil {
		w.reportChunk()
	}
	return err
}

func (r *Runner) reportChunk() {
	if r.Progress == nil {
		return
	}
	r.progress.Lock()
	defer r.progress.Unlock()
	r.progress.done = min(r.progress.done+1, len(r.cuts)-1)
	r.Progress(r.progress.step, r.progress.done, len(r.cuts)-1)
}

package exec

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/parallel"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// How work, in the plan's rough nanoseconds, is cut up.
const (
	serialWork      = 1e6 // below which threads cost more than they save
	smallChunk      = 1e5
	largeChunk      = 5e7 // so that cancellation is heard soon
	chunksPerThread = 32  // beyond the first, so that an uneven chunk leaves no thread idle for long
	mostChunks      = 1 << 14
)

// chunkCount returns how many chunks a step deserves.
func (r *Runner) chunkCount(step *plan.Compute) int {
	work := max(step.Work, r.LeastWork)
	if step.Threaded {
		work = max(work, serialWork, smallChunk*float64(r.Threads))
	}
	if step.Split == plan.Serial || work < serialWork {
		return 1
	}
	perThread := chunksPerThread
	if step.Method == plan.Append {
		perThread *= 2 // so that a chunk is still in the cache when it slides
	}
	wanted := max(float64(perThread*(r.Threads-1)), work/largeChunk)
	return int(max(1, min(wanted, work/smallChunk, mostChunks, float64(r.Extents[step.Outer.ID]))))
}

// cut divides the outermost loop into count ranges of about equal weight.
func (r *Runner) cut(step *plan.Compute, count int) {
	const slack = 1.0 / 16 // of a chunk
	var extent int64
	if step.Outer != nil {
		extent = r.Extents[step.Outer.ID]
	}
	r.cuts = append(r.cuts[:0], 0)
	for n := 1; n < count; n++ {
		r.cuts = append(r.cuts, r.quantile(step, r.cuts[n-1], extent, float64(n)/float64(count), slack/float64(count)))
	}
	r.cuts = append(r.cuts, extent)
}

// quantile returns the coordinate, from lo on, below which a share of the weight lies,
// give or take slack.
func (r *Runner) quantile(step *plan.Compute, lo, extent int64, share, slack float64) int64 {
	even := max(lo, min(int64(share*float64(extent)), extent))
	if step.Driver == nil {
		return even
	}
	driver := r.tensors[step.Driver.Index]
	// Each value of the loop may cost something too, though never more in all than the entries.
	each := math.Min(1, float64(driver.Stored()+1)/float64(extent))
	weight := func(at int64) float64 { return float64(driver.EntriesBefore(at)) + each*float64(at) }
	total := weight(extent)
	if math.Abs(weight(even)-share*total) <= slack*total {
		return even
	}
	for hi, wanted := extent, share*total; lo < hi; {
		if middle := lo + (hi-lo)/2; weight(middle) < wanted {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	return lo
}

// operandBytes returns the size of the statement's operands.
func (r *Runner) operandBytes() (bytes int64) {
	for _, t := range r.Operands {
		bytes += t.Bytes()
	}
	return bytes
}

// affordable returns how many threads may each have so many bytes to themselves.
// Together the extra ones take no more than the operands do.
func (r *Runner) affordable(bytes int64) int {
	const negligible = 4 << 20
	spare := min(max(r.operandBytes(), negligible), r.Budget.Left()/2)
	return int(min(int64(r.Threads), 1+spare/max(bytes, 1)))
}

func (r *Runner) workspaceLength(w plan.Workspace) int64 { return r.Extents[w.Var.ID]>>w.Shift + 1 }

// hire readies at most count workers for a step, and returns how many. The caller
// must dismiss them.
func (r *Runner) hire(step *plan.Compute, count int, private int64) (int, error) {
	if count = min(count, r.Threads); count > 1 {
		for _, w := range step.Workspaces {
			private = memory.Sum(private, memory.Product(r.workspaceLength(w), int64(w.Initial.Type.Size())))
		}
		count = min(count, r.affordable(private))
	}
	for n := range count {
		w := r.worker(n)
		w.step, w.output = step, nil
		// Each worker's counts have a cache line to themselves.
		w.counts = slices.Grow(w.counts[:0], len(step.Vars)+8)[:len(step.Vars)]
		w.scratch = slices.Grow(w.scratch[:0], len(step.Workspaces))[:len(step.Workspaces)]
		for k, workspace := range step.Workspaces {
			array := storage.Array{Type: workspace.Initial.Type, Bytes: w.scratch[k]}
			if err := resizeApart(r.Budget, &array, array.Type, r.workspaceLength(workspace)); err != nil {
				return 0, err
			}
			array.Fill(workspace.Initial)
			w.scratch[k] = array.Bytes
		}
	}
	return count, nil
}

// resizeApart resizes an array that one thread writes, with room to spare after it. Small
// ones would otherwise share a cache line, and the threads would take turns to own that.
func resizeApart(budget *memory.Budget, a *storage.Array, t scalar.Type, count int64) error {
	const linePair = 128
	if err := a.Resize(budget, t, memory.Sum(count, linePair/int64(t.Size()))); err != nil {
		return err
	}
	*a = a.Slice(0, int(count))
	budget.Release(linePair)
	return nil
}

func (r *Runner) dismiss(workers int) {
	for _, w := range r.workers[:workers] {
		for _, scratch := range w.scratch {
			memory.Free(r.Budget, scratch)
		}
	}
}

// each runs tasks on so many workers, until one fails or the job is cancelled.
func (r *Runner) each(workers, tasks int, run func(w *worker, task int) error) error {
	return parallel.Tasks(workers, tasks, func(worker, task int) error {
		if r.ctx.Err() != nil {
			return context.Cause(r.ctx)
		}
		return run(r.workers[worker], task)
	})
}

// meter counts the chunks of the current step that are done.
type meter struct {
	sync.Mutex
	step, done int
}

// runChunk calls a kernel that does a chunk's real work, and reports the progress.
func (w *worker) runChunk(call *plan.Call, chunk int) error {
	if err := w.call(call, w.cuts[chunk], w.cuts[chunk+1]); err != nil || w.Progress == nil {
		return err
	}
	w.meter.Lock()
	defer w.meter.Unlock()
	w.meter.done++
	w.Progress(w.meter.step, w.meter.done, len(w.cuts)-1)
	return nil
}

// ThreadsFor returns the most threads that a step of the job will use.
func (r *Runner) ThreadsFor(step *plan.Compute) int { return min(r.Threads, r.chunkCount(step)) }

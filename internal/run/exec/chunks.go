package exec

import (
	"math"

	"github.com/taco-go/taco/internal/plan"
)

// How work, in the plan's rough nanoseconds, is cut up.
const (
	serialWork      = 5e5 // below which threads cost more than they save
	smallChunk      = 1e5
	largeChunk      = 5e7 // so that cancellation is heard soon
	chunksPerThread = 32  // beyond the first, so that an uneven chunk leaves no thread idle for long
	mostChunks      = 1 << 14
)

// chunkCount returns how many chunks a step deserves.
func (j *Job) chunkCount(step *plan.Compute) int {
	work := max(step.Work, j.LeastWork)
	if step.Threaded {
		work = max(work, serialWork, smallChunk*float64(j.Threads))
	}
	least, small := serialWork, smallChunk
	if step.Method == plan.InPlace && (step.Split == plan.Disjoint || len(step.Vars) == 0) {
		least, small = least/4, small/2 // since the chunks need not be measured, moved or merged
	}
	if step.Split == plan.Serial || work < least {
		return 1
	}
	perThread := chunksPerThread
	if step.Method == plan.Append {
		perThread *= 2 // so that a chunk is still in the cache when it is moved down
	}
	wanted := max(float64(perThread*(j.Threads-1)), work/largeChunk)
	if grains := (j.Extents[step.Outer.ID]-1)/max(step.Grain, 1) + 1; step.Grain > 0 {
		wanted = min(wanted, math.Ceil(float64(grains)/float64(j.Threads))*float64(j.Threads))
	}
	if step.Part == nil {
		wanted = min(wanted, float64(j.Extents[step.Outer.ID]))
	}
	affordable := math.Floor(work / small)
	if threads := float64(j.Threads); affordable > threads { // a few chunks are best shared evenly
		affordable = threads * math.Floor(affordable/threads)
	}
	return int(max(1, min(wanted, affordable, mostChunks)))
}

// ThreadsFor returns the most threads that a step of the job will use.
func (j *Job) ThreadsFor(step *plan.Compute) int { return min(j.Threads, j.chunkCount(step)) }

// cut divides the outermost loop into count ranges of about equal weight.
func (r *Runner) cut(step *plan.Compute, count int) {
	const slack = 1.0 / 16 // of a chunk
	var extent int64
	if step.Outer != nil {
		extent = r.Extents[step.Outer.ID]
	}
	r.cuts = append(r.cuts[:0], 0)
	for n := 1; n < count; n++ {
		cut := r.quantile(step, r.cuts[n-1], extent, float64(n)/float64(count), slack/float64(count))
		r.cuts = append(r.cuts, cut-cut%max(step.Alignment, 1))
	}
	r.cuts = append(r.cuts, extent)
}

// quantile returns the coordinate, from lo on, below which a share of the weight lies,
// give or take slack.
func (r *Runner) quantile(step *plan.Compute, lo, extent int64, share, slack float64) int64 {
	if step.Driver == nil {
		return max(lo, min(int64(share*float64(extent)), extent))
	}
	driver := r.tensors[step.Driver.Index]
	// Each value of the loop may cost something too, though never more in all than the entries.
	each := math.Min(1, float64(driver.Stored()+1)/float64(extent))
	weight := func(at int64) float64 { return float64(driver.EntriesBefore(at)) + each*float64(at) }
	below, above := weight(lo), weight(extent)
	wanted, near := share*above, slack*above
	// Each look is a cache miss. Interpolating takes one or two on an even matrix, and halving in between bounds the rest.
	for hi, halves := extent, false; lo < hi && below < wanted; halves = !halves {
		at := lo + (hi-lo)/2
		if !halves {
			at = lo + min(int64(float64(hi-lo)*(wanted-below)/(above-below)), hi-lo-1)
		}
		switch found := weight(at); {
		case math.Abs(found-wanted) <= near:
			return at
		case found < wanted:
			lo, below = at+1, found
		default:
			hi, above = at, found
		}
	}
	return lo
}

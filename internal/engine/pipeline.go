package engine

import (
	"context"
	"slices"

	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/kernelcache"
)

// This file fuses neighbouring statements that share their outermost loop. From a large statement
// it plans the next ones ahead, and exec.Pipeline says how many of them can run as one.

// mostFused limits the statements that are planned ahead.
const mostFused = 16

// fused is a statement in the frame's pipeline.
type fused struct {
	*statement
	number  int
	variant *variant
	to      destination
}

// keepsLayout reports whether the tensor that is about to be written already has the result's layout, but for its fill.
func (m fused) keepsLayout() bool { return m.to.shaped && m.to.tensor.Format.IsDense() }

// fuse runs the current statement, which has just been planned, together with some that follow
// it. If it reports that it cannot, the statement must be planned again.
func (f *frame) fuse(ctx context.Context, m fused) (done bool, err error) {
	defer f.clearPipeline()
	for going := true; going && len(f.fused) < mostFused && f.writesDirectly(m); {
		if m, err = f.withRoomForPositions(ctx, m); err != nil {
			return true, err
		}
		f.fused = append(f.fused, m)
		job := f.job(m.variant)
		if job.Result = m.to.tensor; !f.pipeline.Add(job, m.number, f.lastReader(m)) {
			break
		}
		if !m.keepsLayout() {
			f.promise(m.statement, m.variant, m.to.tensor)
		}
		m, going = f.planNeighbour(ctx, m.number)
	}
	if !f.pipeline.Close() {
		return false, nil
	}
	return true, f.runPipeline(ctx)
}

// withRoomForPositions gives the current statement a wide plan if it may need one, and has its kernels.
func (f *frame) withRoomForPositions(ctx context.Context, m fused) (_ fused, err error) {
	if job := f.job(m.variant); !job.MayOverflow() {
		return m, nil
	}
	wide := m
	wide.to.wide = true
	if wide.variant, err = f.plan(ctx, m.statement, wide.to); err != nil || !wide.variant.lacking {
		return wide, err
	}
	m.variant, err = f.plan(ctx, m.statement, m.to)
	return m, err
}

// lastReader returns the last statement that needs m's result. One that is deferred may run at any time.
func (f *frame) lastReader(m fused) int {
	if slices.ContainsFunc(f.deferred, func(d deferral) bool { return d.statement != nil && slices.Contains(d.Reads, m.Result) }) {
		return forever
	}
	return f.uses[m.number].lastReader
}

// planNeighbour plans the statement after the nth, unless that is better left to its turn. So is any error.
func (f *frame) planNeighbour(ctx context.Context, n int) (m fused, ok bool) {
	if m.number = f.neighbour(n); m.number < 0 || f.checkDefined(f.statements[m.number]) != nil {
		return m, false
	}
	m.statement = f.statements[m.number]
	if slices.ContainsFunc(f.fused, m.seesFillOf) {
		return m, false
	}
	m.to = f.destinationOf(m.statement, f.results)
	var err error
	if m.variant, err = f.plan(ctx, m.statement, m.to); err != nil {
		return m, false
	}
	_, vast := f.sizeOf(m.statement, m.variant)
	return m, !vast && !m.variant.lacking || !f.uses[m.number].inlinable
}

// seesFillOf reports whether the statement would be planned for the fill that a tensor has before an earlier one writes it.
func (s *statement) seesFillOf(earlier fused) bool {
	at := slices.Index(s.Reads, earlier.Result)
	return at >= 0 && earlier.keepsLayout() && s.seesFill(at, earlier.to.tensor.Format)
}

// neighbour returns the next statement to run after the nth, if it can be planned ahead; or -1.
func (f *frame) neighbour(n int) int {
	next := n + 1
	// A deferred statement runs late, just before the one that waits for it.
	for _, waiting := range f.waiting {
		if waiting > n {
			next = waiting
		}
	}
	for next < len(f.statements) && f.statements[next].Loop == f.statements[n].Loop && f.statements[next].settles == 0 && f.skips(next) {
		next++
	}
	if next == len(f.statements) {
		return -1
	}
	s := f.statements[next]
	switch {
	case !s.runsWith(f.statements[n]), s.Moves, s.Result.Reach, s.settles > 0, len(s.picks) > 0,
		s.ReadsOneOf(f.missing) != nil, slices.ContainsFunc(s.Reads, f.isDeferred), f.isStrided(s):
		return -1
	}
	return next
}

// isStrided reports whether a statement reads a tensor whose elements must first be gathered.
func (f *frame) isStrided(s *statement) bool {
	for _, ref := range s.Reads {
		if t := f.tensors[ref.Slot]; t != nil && t.Home != nil {
			return true
		}
	}
	return false
}

// writesDirectly reports whether a plan's result goes straight to its destination, with nothing to be done around that.
func (f *frame) writesDirectly(m fused) bool {
	to, t := m.to, m.to.tensor
	writable := !to.refill && t.Home == nil && !t.ReadOnly
	firstOfVariable := m.Result.Variable && !to.shaped
	return writable && !firstOfVariable && (to.shaped && m.variant.InPlace() || !f.overlapsOperand(t))
}

func (f *frame) runPipeline(ctx context.Context) error {
	f.runner.Recording.Erase()
	members := f.fused[:f.pipeline.Len()]
	for k, m := range members {
		kernels, pinned, origin, err := f.load(ctx, m.statement, m.variant)
		if err != nil {
			return err
		}
		if pinned != nil {
			f.pinned = append(f.pinned, pinned)
		}
		f.number, f.pipeline.Job(k).Kernels = m.number, kernels
		f.report(m.statement, f.pipeline.Job(k), origin, f.fusionOf(k))
	}
	if err := f.pipeline.Run(ctx); err != nil {
		for _, m := range members {
			m.to.discard(m.variant.Plan)
		}
		return err
	}
	for k, m := range members {
		f.finish(m.number, m.to)
		f.ranAhead[m.number] = k > 0
	}
	return nil
}

// hasRunAhead reports, once, that the nth statement has run in a pipeline before its turn.
func (f *frame) hasRunAhead(n int) bool {
	ran := f.ranAhead[n]
	f.ranAhead[n] = false
	return ran
}

// fusionOf says how the kth statement of the pipeline takes part in it.
func (f *frame) fusionOf(k int) string {
	switch {
	case f.trace == nil || !f.pipeline.IsFused(k):
		return ""
	case f.pipeline.IsTransient(k):
		return "it shares its outermost loop with its neighbours, and only a few rows of its result exist at a time"
	}
	return "it shares its outermost loop with its neighbours"
}

func (f *frame) clearPipeline() {
	for _, m := range f.fused {
		f.forgetPromise(m.Result)
	}
	for _, kernel := range f.pinned {
		kernel.Unpin()
	}
	f.pipeline.Clear()
	clear(f.fused)
	clear(f.pinned)
	f.fused, f.pinned = f.fused[:0], f.pinned[:0]
}

// fusing is a frame's state for both kinds of fusion.
type fusing struct {
	promises []promise  // by slot
	deferred []deferral // by slot
	pipeline exec.Pipeline
	fused    []fused
	pinned   []*kernelcache.Kernel
	ranAhead []bool // by statement
	waiting  []int  // the statements that wait for a deferred one, the earliest last
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/kernelcache"
)

// This file takes one statement from its operands to its result.

// plan makes a statement the current one, and returns its plan.
func (f *frame) plan(ctx context.Context, s *statement, to destination) (*variant, error) {
	if err := f.listOperands(s); err != nil {
		return nil, err
	}
	f.extents = slices.Grow(f.extents[:0], len(s.Vars))[:len(s.Vars)]
	if err := s.Extents(f.shapes, f.extents); err != nil {
		return nil, err
	}
	if err := f.shapes.CheckReach(s.affine, f.extents); err != nil {
		return nil, err
	}
	f.checkPicks(s)
	v, err := f.variantFor(ctx, s, to)
	if err == nil {
		f.extents = s.appendAddedExtents(f.extents, v.Plan, f.shapes)
	}
	return v, err
}

func (f *frame) listOperands(s *statement) error {
	f.operands = f.operands[:0]
	for _, ref := range s.Reads {
		t := cmp.Or(f.promises[ref.Slot].tensor, f.tensors[ref.Slot])
		if t.Home != nil { // an earlier statement may have written its memory under another name
			if err := t.Gather(f.env.Budget, &f.temporaries[ref.Slot]); err != nil {
				return err
			}
			t = &f.temporaries[ref.Slot]
		}
		f.operands = append(f.operands, t)
	}
	return nil
}

// job returns that of the current statement, without its kernels and its result.
func (f *frame) job(v *variant) exec.Job {
	return exec.Job{Env: f.env, Plan: v.Plan, Operands: f.operands, Shapes: f.shapes, Extents: f.extents, Team: &f.team, Hoisted: &f.hoisted,
		LeastWork: f.engine.config.leastWork(), MostNarrow: f.engine.config.MostNarrow}
}

// load is Program.load for a plan that is about to run.
func (f *frame) load(ctx context.Context, s *statement, v *variant) (exec.Kernels, *kernelcache.Kernel, kernelcache.Origin, error) {
	f.checkCost(s, v)
	kernels, pinned, origin, err := f.Program.load(ctx, s, v)
	if v.standsIn && f.trace != nil {
		origin += ", and stands in for the plan that these sizes would have"
	}
	return kernels, pinned, origin, err
}

// evaluate runs the current statement by itself. After exec.ErrNarrow, planning it again gives a wide plan.
func (f *frame) evaluate(ctx context.Context, s *statement, v *variant, to destination) error {
	kernels, pinned, origin, err := f.load(ctx, s, v)
	if err != nil {
		return err
	}
	if pinned != nil {
		defer pinned.Unpin()
		if f.runner.Recording.Whole() {
			f.kernels = append(f.kernels, pinned)
		}
	}
	f.runner.Job = f.job(v)
	f.runner.Kernels, f.runner.Iterates = kernels, s.Loop != nil && !s.Loop.Recurs
	f.report(s, &f.runner.Job, origin, "")
	held := f.env.Budget.Used()
	if err = f.execute(ctx, s, to); errors.Is(err, exec.ErrNarrow) {
		v.overflowed.Store(true)
		f.env.Budget.Release(f.env.Budget.Used() - held)
	}
	return err
}

// report tells the trace of a job that is about to run, unless an earlier iteration has.
func (f *frame) report(s *statement, job *exec.Job, origin kernelcache.Origin, fusion string) {
	if f.trace == nil || s.Moves || s.Loop != nil && f.done[f.number] {
		return
	}
	if f.trace.Plan != nil {
		text := job.Plan.Explain(job.ThreadsFor) + "  kernel: " + string(origin) + "\n"
		if len(s.inlines) > 0 {
			text += "  inlined: it computes what it needs of " + strings.Join(s.inlines, ", ") + "\n"
		}
		if job.Plan.Wide {
			text += "  positions: in 64 bits\n"
		}
		if fusion != "" {
			text += "  fused: " + fusion + "\n"
		}
		if s.invariant {
			text += "  hoisted: it runs in the first iteration only\n"
		}
		f.trace.Plan(plan.Indented(text, s.Loop))
	}
	if progress, number, steps := f.trace.Progress, f.number, len(job.Plan.Steps); progress != nil && s.Loop == nil {
		job.Progress = func(step, done, total int) {
			share := (float64(step) + float64(done)/float64(total)) / float64(steps)
			f.progress = max(f.progress, (float64(number)+share)/float64(len(f.statements))) // fused statements run out of turn
			progress(f.progress)
		}
	}
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/storage"
)

// frame is the state of one run. Frames are pooled, so that a run allocates none of it.
type frame struct {
	*Program
	env         storage.Env
	runner      exec.Runner
	team        parallel.Team
	trace       *Trace
	progress    float64           // the most that the trace has been told
	tensors     []*storage.Tensor // by slot
	temporaries []storage.Tensor  // by slot: the memory of results that the caller does not get
	shapes      tree.Shapes
	missing     []*tree.Tensor   // the inputs that are only updated, were not given, and are yet to be made
	absent      []*tree.Tensor   // those that start at an identity
	spares      []storage.Tensor // by slot: where a result is computed that cannot be written in place
	results     results          // that the caller takes
	uses        []use            // by statement
	looping
	fusing
	recordedRun

	// For the current statement.
	number     int
	operands   []*storage.Tensor
	measurable []*storage.Tensor // see existing
	aliases    []int             // see plan.Spec.Overwrites
	extents    []int64
	guard      []byte
}

func (p *Program) newFrame() *frame {
	slots := len(p.tree.Tensors)
	return &frame{Program: p, env: storage.Env{Budget: memory.NewBudget(p.engine.config.MemoryLimit), Threads: p.engine.config.Threads},
		tensors: make([]*storage.Tensor, slots), temporaries: make([]storage.Tensor, slots), shapes: make(tree.Shapes, slots),
		spares: make([]storage.Tensor, slots), looping: looping{done: make([]bool, len(p.statements)), onesSeen: make([]onesSeen, len(p.statements)),
			lastRuns: make([]lastRun, len(p.statements))},
		fusing: fusing{promises: make([]promise, slots), deferred: make([]deferral, slots), ranAhead: make([]bool, len(p.statements))}}
}

func (p *Program) run(ctx context.Context, operands Tensors, to results) error {
	p.checkNames(operands, to.updates)
	f, ok := p.frames.Get().(*frame)
	if !ok {
		f = p.newFrame()
	}
	err := f.run(ctx, operands, to)
	// This is not deferred: a panic leaves half a recording, so its frame must not serve again.
	f.release()
	return err
}

func (f *frame) run(ctx context.Context, operands Tensors, to results) error {
	f.trace, _ = ctx.Value(traceKey{}).(*Trace)
	repeatable := f.listArguments(operands, to) && !f.hasLoops
	if repeatable {
		if played, err := f.replay(ctx, to); played {
			return err
		}
	}
	if f.eraseRecording(); repeatable && f.worthRecording() {
		f.startRecording(to)
	}
	err := f.runStatements(ctx, operands, to)
	f.dropTensors()
	// A run that changed more than its results' values is not one to repeat.
	if err != nil || !f.runner.Recording.Whole() || !f.unchanged() {
		f.eraseRecording()
	}
	return err
}

func (f *frame) runStatements(ctx context.Context, operands Tensors, to results) error {
	f.env.Budget.Reset()
	if err := f.bind(operands); err != nil {
		return err
	}
	f.results, f.progress = to, 0
	f.findUses()
	_, err := f.runBlock(ctx, nil, 0)
	return err
}

// findUses notes what becomes of each statement's result.
func (f *frame) findUses() {
	wanted := func(s *tree.Statement) bool { return f.results.tensorFor(f.tree, s) != nil }
	f.guard = f.guard[:0]
	for _, s := range f.statements {
		f.guard = append(f.guard, byte(scalar.OfBool(wanted(s.Statement)).Uint()))
	}
	var known bool
	if f.uses, known = f.usage.Get(f.guard); !known {
		f.uses = f.usesFor(wanted)
		f.usage.Put(f.guard, f.uses, maxVariants)
	}
}

// isLive reports whether any of some statements is needed.
func (f *frame) isLive(first, end int) bool {
	return slices.ContainsFunc(f.uses[first:end], func(u use) bool { return u.live })
}

// runBlock runs a loop's body once, or the whole program, but no statement before the first. It reports whether the loop goes on.
func (f *frame) runBlock(ctx context.Context, l *tree.Loop, first int) (goesOn bool, err error) {
	goesOn = f.tree.Each(l, func(n int) bool {
		s := f.statements[n]
		if n >= first {
			err = f.runStatement(ctx, n)
		}
		return err == nil && (l == nil || l.Condition != s.Statement || f.tensors[s.Result.Slot].Values.Bytes[0] != 0)
	}, func(inner *tree.Loop) bool {
		if l == nil {
			err = f.prepareLoop(ctx, inner.First)
		}
		if err == nil {
			err = f.runLoop(ctx, inner)
		}
		return err == nil
	})
	return goesOn, err
}

// skips reports whether the nth statement need not run: nothing needs it, or it is hoisted and has run.
func (f *frame) skips(n int) bool { return !f.uses[n].live || f.statements[n].invariant && f.done[n] }

func (f *frame) runStatement(ctx context.Context, n int) error {
	if f.number = n; f.hasRunAhead(n) {
		return nil
	}
	if ran, err := f.rerun(ctx, n); ran {
		return err
	}
	s := f.statements[n]
	if s.Loop == nil {
		if err := f.prepareLoop(ctx, n); err != nil {
			return err
		}
	}
	if f.skips(n) {
		return nil
	}
	f.disturbLap()
	if err := f.supplyMissing(s); err != nil {
		return err
	}
	if err := f.checkDefined(s); err != nil && s.Moves && (f.results.last == nil || s.Result != f.tree.Result()) {
		return nil // it is an error only if something reads it
	} else if err != nil {
		return err
	}
	to := f.destinationOf(s, f.results)
	if s.Moves && f.moved(s, f.specOf(s), to) {
		f.finish(n, to)
		return nil
	}
	f.deferred[s.Result.Slot] = deferral{} // of the iteration before
	return f.compute(ctx, n, to, true)
}

// compute gives the nth statement its result: alone, with others, or only once that is read.
func (f *frame) compute(ctx context.Context, n int, to destination, mayDefer bool) error {
	s := f.statements[n]
	v, err := f.plan(ctx, s, to)
	if err != nil || mayDefer && f.deferIfVast(ctx, n, v, to) {
		return err
	}
	if slices.ContainsFunc(s.Reads, f.isDeferred) {
		joint, jointPlan := f.inlineIfCheaper(ctx, s, v, &to)
		if joint == nil {
			if err := f.force(ctx, n); err != nil || f.hasRunAhead(n) {
				return err
			}
			return f.compute(ctx, n, to, false)
		}
		s, v = joint, jointPlan
	}
	if v, to.ones, err = f.forOnes(ctx, s, v, to); err != nil {
		return err
	}
	if !s.Moves && exec.MayFuse(v.Plan, f.engine.config.leastWork()) && f.neighbour(n) >= 0 {
		if done, err := f.fuse(ctx, fused{s, n, v, to}); done {
			return err
		}
		if v, err = f.plan(ctx, s, to); err != nil {
			return err
		}
	}
	f.noteRun(s, v, to)
	if err = f.evaluate(ctx, s, v, to); errors.Is(err, exec.ErrNarrow) {
		return f.compute(ctx, n, to, false)
	} else if err == nil {
		f.finish(n, to)
	}
	return err
}

// finish makes the nth statement's result known.
func (f *frame) finish(n int, to destination) {
	result := f.statements[n].Result
	f.forgetPromise(result)
	f.deferred[result.Slot], f.done[n] = deferral{}, true
	f.set(result, to.tensor)
	to.publish()
}

// dropTensors lets go of the tensors that the statements used.
func (f *frame) dropTensors() {
	clear(f.tensors)
	clear(f.operands[:cap(f.operands)])
	clear(f.measurable[:cap(f.measurable)])
	clear(f.deferred)
	clear(f.ranAhead)
	clear(f.onesSeen)
	for _, t := range f.tree.Tensors {
		f.forgetPromise(t)
	}
	f.runner.Job, f.results = exec.Job{}, results{}
}

// release returns the frame to its pool. It holds nothing of the caller's but its recording.
func (f *frame) release() {
	clear(f.arguments)
	f.arguments, f.trace = f.arguments[:0], nil
	f.frames.Put(f)
}

func (f *frame) set(ref *tree.Tensor, t *storage.Tensor) {
	f.tensors[ref.Slot] = t
	f.shapes.Set(ref, t)
}

func (f *frame) bind(operands Tensors) error {
	f.missing, f.absent = f.missing[:0], f.absent[:0]
	clear(f.shapes)
	for _, ref := range f.tree.Tensors {
		if !ref.Input {
			continue
		}
		switch t := opaque.Open(operands[ref.Name]); {
		case t == nil && ref.Optional:
			f.missing = append(f.missing, ref)
		case t == nil:
			return missingOperand(ref, operands)
		case !ref.Accepts(t.Order()):
			return orderError(ref, t)
		default:
			f.set(ref, t)
		}
	}
	return nil
}

func orderError(ref *tree.Tensor, t *storage.Tensor) error {
	return fmt.Errorf("%w: the program takes %s to have order %d, but its shape is %s", tree.ErrShape, ref.Name, ref.Order, storage.Shape(t.Dims))
}

// supplyMissing makes an empty tensor for the missing input that a statement reads, if there is one.
func (f *frame) supplyMissing(s *statement) error {
	if len(f.missing) == 0 {
		return nil
	}
	err := f.tree.SettleMissing(f.missing, s.Statement, f.shapes, func(writer *tree.Statement) []int64 {
		if given := opaque.Open(f.results.tensorFor(f.tree, writer)); given != nil {
			return given.Dims
		}
		return nil
	})
	ref := s.ReadsOneOf(f.missing)
	if err != nil || ref == nil {
		return err
	}
	empty, err := f.specFor(ref).Empty(f.env, f.shapes[ref.Slot])
	if err != nil {
		return err
	}
	f.set(ref, empty)
	if f.missing = slices.DeleteFunc(f.missing, func(other *tree.Tensor) bool { return other == ref }); f.specFor(ref).IsAbsent(ref) {
		f.absent = append(f.absent, ref)
	}
	return nil
}

func missingOperand(ref *tree.Tensor, operands Tensors) error {
	hint := cmp.Or(suggest.Hint(ref.Name, slices.Sorted(maps.Keys(operands))), ref.FunctionHint())
	return fmt.Errorf("the operand %s is missing%s", ref.Name, hint)
}

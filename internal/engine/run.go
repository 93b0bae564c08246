package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// frame is the state of one run. Frames are pooled, so that a run allocates none of it.
type frame struct {
	*Program
	env         storage.Env
	runner      exec.Runner
	trace       *Trace
	tensors     []*storage.Tensor // by slot
	temporaries []storage.Tensor  // by slot: the memory of results that the caller does not get
	shapes      tree.Shapes
	missing     []*tree.Tensor   // the inputs that are only updated, were not given, and are yet to be made
	absent      []*tree.Tensor   // those that start at an identity
	spares      []storage.Tensor // by slot: where a result is computed that cannot be written in place
	live        []bool           // by statement: whether any result that the caller takes needs it
	looping
	recordedRun

	// For the current statement.
	number   int
	operands []*storage.Tensor
	aliases  []int // see plan.Spec.Overwrites
	extents  []int64
	guard    []byte
}

func (p *Program) newFrame() *frame {
	slots := len(p.tree.Tensors)
	return &frame{Program: p, env: storage.Env{Budget: memory.NewBudget(p.engine.config.MemoryLimit), Threads: p.engine.config.Threads},
		tensors: make([]*storage.Tensor, slots), temporaries: make([]storage.Tensor, slots), shapes: make(tree.Shapes, slots),
		spares: make([]storage.Tensor, slots), looping: looping{done: make([]bool, len(p.statements))}}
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
	f.findLive(to)
	_, err := f.runBlock(ctx, nil, to)
	return err
}

// findLive notes the statements that the caller's results need.
func (f *frame) findLive(to results) {
	wanted := func(s *tree.Statement) bool { return to.tensorFor(f.tree, s) != nil }
	f.guard = f.guard[:0]
	for _, s := range f.statements {
		f.guard = append(f.guard, byte(scalar.OfBool(wanted(s.Statement)).Uint()))
	}
	var known bool
	if f.live, known = f.liveness.Get(f.guard); !known {
		f.live = f.tree.Live(wanted)
		f.liveness.Put(f.guard, f.live, maxVariants)
	}
}

// runBlock runs a loop's body once, or the whole program. It reports whether the loop goes on.
func (f *frame) runBlock(ctx context.Context, l *tree.Loop, to results) (goesOn bool, err error) {
	goesOn = f.tree.Each(l, func(n int) bool {
		s := f.statements[n]
		err = f.runStatement(ctx, n, to)
		return err == nil && (l == nil || l.Condition != s.Statement || f.tensors[s.Result.Slot].Values.Bytes[0] != 0)
	}, func(inner *tree.Loop) bool {
		if l == nil {
			err = f.prepareLoop(ctx, inner.First, to)
		}
		if err == nil {
			err = f.runLoop(ctx, inner, to)
		}
		return err == nil
	})
	return goesOn, err
}

func (f *frame) runStatement(ctx context.Context, n int, to results) error {
	s := f.statements[n]
	if s.Loop == nil {
		if err := f.prepareLoop(ctx, n, to); err != nil {
			return err
		}
	}
	if f.number = n; !f.live[n] || s.invariant && f.done[n] {
		return nil
	}
	if err := f.supplyMissing(s, to); err != nil {
		return err
	}
	if err := f.checkDefined(s); err != nil && s.Moves && (to.last == nil || s.Result != f.tree.Result()) {
		return nil // it is an error only if something reads it
	} else if err != nil {
		return err
	}
	result := f.destinationOf(s, to)
	if !s.Moves || !f.moved(s, f.specOf(s), result) {
		if err := f.evaluate(ctx, s, result); err != nil {
			return err
		}
	}
	f.set(s.Result, result.tensor)
	result.publish()
	f.done[n] = true
	return nil
}

// dropTensors lets go of the tensors that the statements used.
func (f *frame) dropTensors() {
	clear(f.tensors)
	clear(f.operands[:cap(f.operands)])
	f.runner.Job = exec.Job{}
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
			hint := cmp.Or(suggest.Hint(ref.Name, slices.Sorted(maps.Keys(operands))), ref.FunctionHint())
			return fmt.Errorf("the operand %s is missing%s", ref.Name, hint)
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
func (f *frame) supplyMissing(s *statement, to results) error {
	if len(f.missing) == 0 {
		return nil
	}
	err := f.tree.SettleMissing(f.missing, s.Statement, f.shapes, func(writer *tree.Statement) []int64 {
		if given := opaque.Open(to.tensorFor(f.tree, writer)); given != nil {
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

// evaluate runs one statement.
func (f *frame) evaluate(ctx context.Context, s *statement, to destination) error {
	f.operands = f.operands[:0]
	for _, ref := range s.Reads {
		t := f.tensors[ref.Slot]
		if t.Home != nil { // an earlier statement may have written its memory under another name
			if err := t.Gather(f.env.Budget, &f.temporaries[ref.Slot]); err != nil {
				return err
			}
			t = &f.temporaries[ref.Slot]
		}
		f.operands = append(f.operands, t)
	}
	f.checkPicks(s)
	f.extents = slices.Grow(f.extents[:0], len(s.Vars))[:len(s.Vars)]
	if err := s.Extents(f.shapes, f.extents); err != nil {
		return err
	}
	if err := f.shapes.CheckReach(s.affine, f.extents); err != nil {
		return err
	}
	v, err := f.variantFor(ctx, s, to)
	if err != nil {
		return err
	}
	f.extents = s.appendAddedExtents(f.extents, v.Plan, f.shapes)
	kernels, pinned, origin, err := f.engine.load(ctx, v)
	if err != nil {
		return err
	}
	if pinned != nil {
		defer pinned.Unpin()
		if f.runner.Recording.Whole() {
			f.kernels = append(f.kernels, pinned)
		}
	}
	f.runner.Job = exec.Job{Env: f.env, Plan: v.Plan, Kernels: kernels, Operands: f.operands, Shapes: f.shapes, Extents: f.extents, LeastWork: f.engine.config.leastWork()}
	if f.trace != nil && !s.Moves && (s.Loop == nil || !f.done[f.number]) {
		f.report(v, string(origin))
	}
	return f.execute(ctx, s, to)
}

func (f *frame) report(v *variant, origin string) {
	if f.trace.Plan != nil {
		text := v.Explain(f.runner.ThreadsFor) + "  kernel: " + origin + "\n"
		if f.statements[f.number].invariant {
			text += "  hoisted: it runs in the first iteration only\n"
		}
		f.trace.Plan(plan.Indented(text, v.Statement.Loop))
	}
	if progress := f.trace.Progress; progress != nil && v.Statement.Loop == nil {
		f.runner.Progress = func(step, done, total int) {
			share := (float64(step) + float64(done)/float64(total)) / float64(len(v.Steps))
			progress((float64(f.number) + share) / float64(len(f.statements)))
		}
	}
}

package distribute

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/base/lru"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Evaluation is a program that has been run. It remembers its steps, so that it can be
// run again without being planned again.
type Evaluation struct {
	// Tensors holds the last value of every name, the operands' included.
	Tensors map[string]*Tensor

	rank     *Rank
	program  *engine.Program
	checked  *tree.Program
	operands map[string]*Tensor
	steps    []step
	computed map[*Tensor]bool // the tensors that the steps write
	derived  *lru.Table[*engine.Program]
	silent   bool // all that there is to explain has been
}

type step func(context.Context) error

// Evaluate runs a program. It may move its operands among the ranks.
func (r *Rank) Evaluate(ctx context.Context, program *engine.Program, operands map[string]*Tensor) (*Evaluation, error) {
	e := &Evaluation{Tensors: map[string]*Tensor{}, rank: r, program: program, checked: opaque.Open(program.Notation()), operands: operands,
		computed: map[*Tensor]bool{}, derived: new(lru.Table[*engine.Program])}
	if err := e.whole(ctx); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(e.checked.Statements, func(s *tree.Statement) bool { return s.Loop != nil }) {
		e.steps = []step{func(ctx context.Context) error {
			again, ctx := e.again(ctx)
			return again.whole(ctx)
		}}
	}
	return e, nil
}

func (e *Evaluation) whole(ctx context.Context) error {
	maps.Copy(e.Tensors, e.operands)
	b, err := e.bind()
	if err == nil {
		_, err = e.block(ctx, b, nil)
	}
	return err
}

// statement evaluates the nth one.
func (e *Evaluation) statement(ctx context.Context, b *binding, n int) (err error) {
	s, spec := e.checked.Statements[n], e.program.Spec(n)
	if s.Result.Variable {
		spec = spec.StoredAs(&b.layouts[s.Result.Slot])
	}
	if spec.Absent, err = e.supplyMissing(b, s); err != nil {
		return err
	}
	for _, ref := range s.Needs() {
		if b.values[ref] == nil && !ref.Input && s.Moves {
			return nil // it is an error only if something reads it
		} else if b.values[ref] == nil && !ref.Input {
			return tree.Errorf(s.Source, s.Offset, "%v", tree.NoValue(ref.Written()))
		}
	}
	result, err := e.resultOf(ctx, b, s, spec)
	if err != nil {
		return err
	}
	if s.Result.Variable && !s.Moves && b.values[s.Result] != nil && !slices.Equal(result.dims, b.shapes[s.Result.Slot]) {
		return s.ChangedShape(storage.Shape(result.dims), storage.Shape(b.shapes[s.Result.Slot]))
	}
	if b.values[s.Result], b.shapes[s.Result.Slot] = result, result.dims; s.Result.Reach {
		b.shapes.Set(s.Result, result.local)
	} else if !s.Result.Hidden {
		e.Tensors[s.Result.Name] = result
	}
	return nil
}

func (e *Evaluation) resultOf(ctx context.Context, b *binding, s *tree.Statement, spec plan.Spec) (*Tensor, error) {
	if s.Moves && spec.Absent == nil && spec.Admits(b.values[s.Reads[0]].local) {
		return b.values[s.Reads[0]], nil
	}
	if asked := spec.Format; asked != nil && !asked.IsPlain() {
		spec.Format = nil
		plain, err := e.resultOf(ctx, b, s, spec)
		if err != nil {
			return nil, err
		}
		return e.result(ctx, func(context.Context) (*Tensor, error) {
			return e.rank.restructured(plain, storage.Conversion{Format: *asked, Computed: true})
		})
	}
	t, err := newTask(s, spec, b.shapes, maps.Clone(b.values))
	if err != nil {
		return nil, err
	}
	if err := e.rank.checkDivisible(t); err != nil {
		return nil, err
	}
	return e.evaluate(ctx, t)
}

// Repeat computes the results again, and returns when every rank has.
func (e *Evaluation) Repeat(ctx context.Context) error {
	for _, step := range e.steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return e.rank.Group.Barrier()
}

// do runs a step, and remembers it.
func (e *Evaluation) do(ctx context.Context, s step) error {
	e.steps = append(e.steps, s)
	return s(ctx)
}

// binding is the program's tensors so far.
type binding struct {
	values  map[*tree.Tensor]*Tensor
	shapes  tree.Shapes
	missing []*tree.Tensor // the inputs that are only updated, were not given, and are yet to be made
	absent  []*tree.Tensor // those that start at an identity
	layouts []plan.Layout  // by slot: what the present loop's variables have settled on
}

// bind finds the program's inputs.
func (e *Evaluation) bind() (*binding, error) {
	b := &binding{values: map[*tree.Tensor]*Tensor{}, shapes: e.checked.UnknownShapes()}
	for _, ref := range e.checked.Inputs() {
		switch t := e.operands[ref.Name]; {
		case t != nil:
			b.values[ref] = t
			copy(b.shapes[ref.Slot], t.dims)
		case ref.Optional:
			b.missing = append(b.missing, ref)
		default:
			return nil, fmt.Errorf("the operand %s is missing", ref.Name)
		}
	}
	return b, nil
}

// supplyMissing makes an empty tensor for the missing input that a statement reads, if there
// is one. It returns the operand that is absent, or nil.
func (e *Evaluation) supplyMissing(b *binding, s *tree.Statement) (*tree.Tensor, error) {
	p := e.checked
	if len(b.missing) > 0 {
		if err := p.SettleMissing(b.missing, s, b.shapes, func(*tree.Statement) []int64 { return nil }); err != nil {
			return nil, err
		}
	}
	if ref := s.ReadsOneOf(b.missing); ref != nil {
		spec := e.program.Spec(slices.IndexFunc(p.Statements, func(s *tree.Statement) bool { return s.Result == p.Last(ref.Name) }))
		empty, err := spec.Empty(e.rank.env(), b.shapes[ref.Slot])
		if err != nil {
			return nil, err
		}
		b.values[ref], b.missing = Replicated(empty), slices.DeleteFunc(b.missing, func(other *tree.Tensor) bool { return other == ref })
		if spec.IsAbsent(ref) {
			b.absent = append(b.absent, ref)
		}
	}
	return s.ReadsOneOf(b.absent), nil
}

// checkDivisible refuses a statement that more ranks would not help to fit in memory.
func (r *Rank) checkDivisible(t task) error {
	access := t.indivisible()
	if access == nil {
		return nil
	}
	name, size := access.Tensor.Name, int64(t.values[access.Tensor].bytes())
	if size < r.Large {
		r.Warn(fmt.Sprintf("%s cannot be partitioned in %q, since %v picks its coordinates; each rank holds all of it", name, t.text, access))
		return nil
	}
	return fmt.Errorf("%s cannot be partitioned in %q: %v picks its coordinates, so each rank would need all %s of it; "+
		"run this statement in one process, or write the selection as a product with a sparse matrix", name, t.text, access, memory.Size(size))
}

// evaluate returns a task's result.
func (e *Evaluation) evaluate(ctx context.Context, t task) (*Tensor, error) {
	if n := t.invariant(t.body, tree.Set(t.free...)); n != nil {
		return e.split(ctx, t, n, e.evaluate)
	}
	p := t.choose(e.rank.Group.Size)
	switch {
	case p.node == nil:
		return e.divide(ctx, t, p.v)
	case p.node == t.body && t.spec.Fill.Type == 0:
		return e.reduce(ctx, t, p)
	}
	return e.split(ctx, t, p.node, func(ctx context.Context, part task) (*Tensor, error) { return e.reduce(ctx, part, p) })
}

// split computes a node of t's body by itself, and then the rest.
func (e *Evaluation) split(ctx context.Context, t task, n *tree.Node, compute func(context.Context, task) (*Tensor, error)) (*Tensor, error) {
	err := t.settleFormat()
	if err != nil {
		return nil, err
	}
	e.unschedule(&t, "the ranks compute it in parts")
	part, read := t.part(n)
	t.values[read.Tensor] = nil // which reserves its name
	if t.values[read.Tensor], err = compute(ctx, part); err != nil {
		return nil, err
	}
	return e.evaluate(ctx, t.replaced(n, read))
}

// unschedule drops a schedule that does not fit what the ranks compute. It changes no result.
func (e *Evaluation) unschedule(t *task, reason string) {
	if t.spec.Schedule != nil {
		e.rank.Warn(fmt.Sprintf("the schedule is not applied to %q, since %s", t.text, reason))
		t.spec.Schedule = nil
	}
}

// divide computes a slab of the result on each rank. A task with no index at all has a
// scalar result, which costs less to compute everywhere than to send.
func (e *Evaluation) divide(ctx context.Context, t task, v *tree.Var) (*Tensor, error) {
	l, err := e.localise(ctx, t, partition{v: v})
	if err != nil {
		return nil, err
	}
	return e.result(ctx, func(ctx context.Context) (*Tensor, error) {
		slab, err := l.run(ctx)
		switch {
		case err != nil:
			return nil, err
		case v == nil:
			return Replicated(slab), nil
		}
		return e.rank.distributed(slab, slices.Index(t.free, v), l.spans)
	})
}

// reduce computes a partial result on each rank whose span is not empty, and combines them.
func (e *Evaluation) reduce(ctx context.Context, t task, p partition) (*Tensor, error) {
	l, err := e.localise(ctx, t, p)
	if err != nil {
		return nil, err
	}
	c := e.newCombiner(t, p.op, l.format)
	return e.result(ctx, func(ctx context.Context) (*Tensor, error) {
		if l.spans[e.rank.Group.Rank].length() == 0 {
			return c.combine(ctx, nil)
		}
		partial, err := l.run(ctx)
		if err != nil {
			return nil, err
		}
		return c.combine(ctx, partial)
	})
}

// result returns the tensor that a new step writes.
func (e *Evaluation) result(ctx context.Context, compute func(context.Context) (*Tensor, error)) (*Tensor, error) {
	result := new(Tensor)
	e.computed[result] = true
	return result, e.do(ctx, func(ctx context.Context) error {
		fresh, err := compute(ctx)
		if err == nil {
			*result = *fresh
		}
		return err
	})
}

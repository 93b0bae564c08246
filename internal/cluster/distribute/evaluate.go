package distribute

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/run/memory"
)

// Evaluation is a program that has been run. It remembers its steps, so that it can be
// run again without being planned again.
type Evaluation struct {
	// Tensors holds the last value of every name, the operands' included.
	Tensors map[string]*Tensor

	rank     *Rank
	program  *engine.Program
	steps    []step
	computed map[*Tensor]bool // the tensors that the steps write
}

type step func(context.Context) error

// Evaluate runs a program. It may move its operands among the ranks.
func (r *Rank) Evaluate(ctx context.Context, program *engine.Program, operands map[string]*Tensor) (*Evaluation, error) {
	e := &Evaluation{Tensors: maps.Clone(operands), rank: r, program: program, computed: map[*Tensor]bool{}}
	checked := opaque.Open(program.Notation())
	values, shapes, err := e.bind(checked)
	if err != nil {
		return nil, err
	}
	for n, s := range checked.Statements {
		t, err := newTask(s, program.Spec(n), shapes, values)
		if err != nil {
			return nil, err
		}
		if err := r.checkDivisible(t); err != nil {
			return nil, err
		}
		result, err := e.evaluate(ctx, t)
		if err != nil {
			return nil, err
		}
		if values[s.Result], shapes[s.Result.Slot] = result, result.dims; !s.Result.Hidden {
			e.Tensors[s.Result.Name] = result
		}
	}
	return e, nil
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

// bind finds the program's inputs. One that is only updated starts empty if it is missing.
func (e *Evaluation) bind(p *tree.Program) (map[*tree.Tensor]*Tensor, tree.Shapes, error) {
	values, shapes := map[*tree.Tensor]*Tensor{}, p.UnknownShapes()
	var missing []*tree.Tensor
	for _, ref := range p.Inputs() {
		switch t := e.Tensors[ref.Name]; {
		case t != nil:
			values[ref] = t
			copy(shapes[ref.Slot], t.dims)
		case ref.Optional:
			missing = append(missing, ref)
		default:
			return nil, nil, fmt.Errorf("the operand %s is missing", ref.Name)
		}
	}
	if len(missing) > 0 {
		if _, err := p.Infer(shapes, p.UnknownShapes(), tree.Unknown); err != nil {
			return nil, nil, err
		}
	}
	for _, ref := range missing {
		writer := slices.IndexFunc(p.Statements, func(s *tree.Statement) bool { return s.Result == p.Last(ref.Name) })
		empty, err := e.program.Spec(writer).Empty(e.rank.env(), shapes[ref.Slot])
		if err != nil {
			return nil, nil, err
		}
		values[ref] = Replicated(empty)
	}
	return values, shapes, nil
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

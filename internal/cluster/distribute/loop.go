package distribute

import (
	"context"
	"fmt"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// This file runs loops. Every rank has each count and each condition, so all go round together.
// An iteration partitions its statements anew, and a slab that is where it is needed stays there.

// block evaluates a loop's body once, or the whole program. It reports whether the loop goes on.
func (e *Evaluation) block(ctx context.Context, b *binding, l *tree.Loop) (goesOn bool, err error) {
	goesOn = e.checked.Each(l, func(n int) bool {
		s := e.checked.Statements[n]
		if l == nil {
			err = e.settle(ctx, b, n)
		}
		if err == nil {
			err = e.statement(ctx, b, n)
		}
		return err == nil && (l == nil || l.Condition != s || b.values[s.Result].local.Values.At(0).Bool())
	}, func(inner *tree.Loop) bool {
		if l == nil {
			err = e.settle(ctx, b, inner.First)
		}
		if err == nil {
			err = e.loop(ctx, b, inner)
		}
		return err == nil
	})
	return goesOn, err
}

func (e *Evaluation) loop(ctx context.Context, b *binding, l *tree.Loop) error {
	if e.rank.Explain != nil {
		e.rank.Explain(l.Heading())
	}
	count, _ := b.shapes.Size(l.Count)
	for iteration := int64(0); l.Count == nil || iteration < count; iteration++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if goesOn, err := e.block(ctx, b, l); !goesOn {
			return err
		}
		e, ctx = e.again(ctx)
	}
	return nil
}

// again returns what evaluates statements once more, with nothing said twice and no step remembered.
func (e *Evaluation) again(ctx context.Context) (*Evaluation, context.Context) {
	if !e.silent {
		ctx = engine.WithTrace(ctx, engine.Trace{})
	}
	next, rank := *e, *e.rank
	rank.Explain, rank.Warn = nil, func(string) {}
	next.rank, next.steps, next.computed, next.silent = &rank, nil, map[*Tensor]bool{}, true
	return &next, ctx
}

// settle finds how a loop's variables are stored, if the nth statement is the first that leads into it.
func (e *Evaluation) settle(ctx context.Context, b *binding, n int) (err error) {
	end := e.program.LoopAfter(n)
	if end == 0 {
		return nil
	}
	for _, s := range e.checked.Statements[n:end] {
		if s.Recurrence != nil {
			return fmt.Errorf("%s cannot be partitioned in %q: each slice of a recurrence waits for those before it; run it in one process", s.Result.Name, s.Text)
		}
		if _, err := e.supplyMissing(b, s); err != nil {
			return err
		}
	}
	layouts, shapes := make([]plan.Layout, len(e.checked.Tensors)), e.checked.UnknownShapes()
	for ref, t := range b.values {
		layouts[ref.Slot] = t.layout()
		copy(shapes[ref.Slot], b.shapes[ref.Slot])
	}
	b.layouts, err = e.program.Settle(ctx, n, layouts, shapes, b.absent)
	return err
}

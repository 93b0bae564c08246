package taco

import (
	"context"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/notation"
)

// Program is a checked program, ready to run on any operands. It is safe for
// concurrent use, as long as no two runs write one result.
type Program struct {
	inner *engine.Program
}

// Prepare checks a program. It compiles nothing until the program meets its operands.
func (e *Engine) Prepare(program string, options ...Option) (*Program, error) {
	if err := e.inner.Ready(); err != nil {
		return nil, err
	}
	prepared, err := e.inner.Prepare(program, appendOptions(nil, options)...)
	if err != nil {
		return nil, err
	}
	return &Program{prepared}, nil
}

// Notation returns the checked text, which knows the names of the operands and the result.
func (p *Program) Notation() *notation.Program { return p.inner.Notation() }

// Compile builds and loads the kernels of all statements, several at a time, so that the first run need not wait.
// Any operand may be missing: it is then as the options [Format], [Type], [Fill] and [Extent] describe it, or
// else dense, of float64. The kernels serve operands of those formats and types at any size.
// A program with a ... is compiled for the orders that the operands and the options give; call it once for each.
func (p *Program) Compile(ctx context.Context, operands Tensors) error {
	return p.inner.Compile(ctx, operands)
}

// Run returns the last statement's result. The operands are only read, and the
// result shares no memory with them.
func (p *Program) Run(ctx context.Context, operands Tensors) (*Tensor, error) {
	return p.inner.Run(ctx, operands)
}

// RunAll is like Run, but returns the last value of every name that the program assigns to.
func (p *Program) RunAll(ctx context.Context, operands Tensors) (Tensors, error) {
	return p.inner.RunAll(ctx, operands)
}

// RunInto is like Run, but overwrites result, and allocates nothing once result has
// the room. result may also be an operand.
//
// A zero Tensor takes on whatever the program gives. Any other must have the right
// shape, and keeps its format and its type; a dense one also keeps its memory. After
// an error, a dense result's values are unspecified, and a sparse one may be empty.
func (p *Program) RunInto(ctx context.Context, result *Tensor, operands Tensors) error {
	return p.inner.RunInto(ctx, result, operands)
}

// Refill is like RunInto, for operands whose values change but whose patterns do
// not. If result was last written by this method from the same patterns, and its own
// pattern does not depend on values, only its values are computed.
func (p *Program) Refill(ctx context.Context, result *Tensor, operands Tensors) error {
	return p.inner.Refill(ctx, result, operands)
}

// Update runs one step of an iteration over its state. Each name in tensors is an
// operand, and if the program assigns to it, its last value is written into that
// tensor as by RunInto. Every other name is a temporary. The map itself is only read.
//
// Statements take effect in order, so an error leaves the earlier ones done.
func (p *Program) Update(ctx context.Context, tensors Tensors) error {
	return p.inner.Update(ctx, tensors)
}

// Trace receives news of a run. Either function may be nil.
type Trace struct {
	// Plan is told in words how each statement is about to be evaluated.
	Plan func(explanation string)
	// Progress is told after each chunk of work what share of the run, from 0 to 1,
	// is done. It is called by one goroutine at a time, and should return quickly.
	Progress func(done float64)
}

// WithTrace returns a context under which runs report to trace.
func WithTrace(ctx context.Context, trace Trace) context.Context {
	return engine.WithTrace(ctx, engine.Trace{Plan: trace.Plan, Progress: trace.Progress})
}

// Package taco compiles tensor index notation over sparse and dense formats to C,
// loads the result without cgo, and runs it.
//
//	A, err := taco.Read("west0479.mtx")
//	y, err := taco.Eval(ctx, "y(i) = A(i,j) * x(j)", taco.Tensors{"A": A, "x": x})
//
// Programs are values that hold no data, and tensors are data that hold no program.
// An [Engine] owns the compiled kernels. It plans each statement when it meets the
// operands, from their formats, types, fills and rough sizes, and every equivalent
// statement shares one kernel, whatever its names, extents and literals.
//
// The stages have packages of their own: notation parses, lower plans, codegen
// prints C, loader builds and loads it, and kernelcache keeps it.
package taco

import (
	"context"
	"sync"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/kernelcache"
	"github.com/taco-go/taco/loader"
	"github.com/taco-go/taco/notation"
)

// Tensor is an array of any order in some format. Package formats builds and reads them.
type Tensor = formats.Tensor

// Tensors binds a program's names to tensors.
type Tensors map[string]*Tensor

// The errors that callers may test for with errors.Is.
var (
	ErrShape      = tree.ErrShape         // extents disagree, or nothing settles one
	ErrMemory     = memory.ErrExhausted   // a tensor would not fit the memory limit
	ErrClosed     = kernelcache.ErrClosed // the engine has been closed
	ErrNoCompiler = loader.ErrNoCompiler  // passed to Config.Warn, and returned only under Config.RequireNative
)

// The errors that callers may test for with errors.As.
type (
	// ProgramError is a mistake in the text of a program or an operator. Its fields are
	// Source, that text; Offset, the place in it, in bytes; and Message.
	ProgramError = notation.Error
	// CompileError is a failure of the C compiler.
	CompileError = loader.CompileError
)

var defaultEngine = sync.OnceValue(func() *Engine { return NewEngine(Config{}) })

// Eval runs a program on the default engine, and returns its last result.
func Eval(ctx context.Context, program string, operands Tensors, options ...Option) (*Tensor, error) {
	return defaultEngine().Eval(ctx, program, operands, options...)
}

// Prepare checks a program, to be run on the default engine.
func Prepare(program string, options ...Option) (*Program, error) {
	return defaultEngine().Prepare(program, options...)
}

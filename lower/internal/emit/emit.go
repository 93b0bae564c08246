// Package emit turns a nest into kernels of the loop IR. The code is plain, with more
// in it than a given kernel needs: package optimize tidies it and makes it fast.
//
// A loop steps one cursor for each sparse level that its variable completes (cursor.go),
// and visits what the support allows (space.go, solve.go) in code that is linear in the number
// of operands (loop.go, merge.go). Each value is computed in the outermost loop where
// it can be (value.go), a reduction in loops of its own (reduce.go, workspace.go). The
// nest's own loops end in a sink (dense.go, append.go).
package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/lower/internal/nest"
)

// Options is what the kernels are asked to be, beyond the nest.
type Options struct {
	Target            target.Machine
	Positions         scalar.Type // of the arrays that hold them
	Parts, Standalone bool        // as in plan.Spec
	AnySize           bool        // the extents may exceed their classes
}

// Kernels returns the code of one of a program's nests.
func Kernels(p *nest.Program, n *nest.Nest, options Options) plan.Kernels {
	s := &step{Program: p, nest: n, Options: options, scratchNumbers: map[scratchKey]int{}}
	if n.Fill != nil {
		s.kernels.Fill = s.kernel("fill", "Computes the value wherever the loops do not go.", mode{index: true, values: true, bare: true}, func(e *emitter) {
			e.locate(n.Fill)
			e.Store(e.param(plan.Arg{Source: plan.FillOut}, "fill", n.Fill.Type), ir.Int(0), e.value(n.Fill))
		})
	}
	if n.Method == plan.InPlace {
		s.denseKernels()
	} else {
		s.sparseKernels()
	}
	return s.kernels
}

// step is what the kernels of one nest share.
type step struct {
	*nest.Program
	Options
	nest           *nest.Nest
	kernels        plan.Kernels
	scratchNumbers map[scratchKey]int // in kernels.Workspaces
}

// mode says which part of a nest's work a kernel does.
type mode struct {
	index    bool // it writes the result's positions and coordinates
	values   bool // it writes the result's values
	bare     bool // it gets no workspaces
	estimate bool // it bounds its innermost loop instead of running it
}

var everything = mode{index: true, values: true}

// emitter evaluates expressions at a point of one kernel.
type emitter struct {
	*signature
	builder
	mode   mode
	shared tree.VarSet // whose ranges are shared out among the threads
}

// kernel returns the function whose body build emits.
func (s *step) kernel(name, comment string, m mode, build func(*emitter)) *plan.Call {
	e := &emitter{signature: newSignature(s), builder: newBuilder(), mode: m}
	build(e)
	return e.call(&ir.Func{Name: name + "_" + s.nest.Result.Name, Comment: comment, Body: e.Stmts})
}

// needsValues reports whether the kernel's outcome depends on the values that it computes.
func (e *emitter) needsValues() bool { return e.mode.values || e.nest.Drops }

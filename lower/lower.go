// Package lower turns a statement and its operands' formats into a plan, with kernels
// in the loop IR. There is one mechanism for every program: no kernel is recognised by
// name or by pattern.
//
// Each stage has a package under internal:
//
//   - sparsity derives each subexpression's fill, and where it may differ from that.
//   - planner orders the contractions and the loops, and chooses the temporaries.
//   - nest is what it hands on: loops, accesses, workspaces and sinks. A schedule rewrites that.
//   - emit turns a nest into kernels, asking package level how each level is reached.
//   - optimize is the passes over those kernels.
//
// The package serves package taco. Its types are internal to the module, and no
// other program can construct its arguments.
package lower

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/lower/internal/emit"
	"github.com/taco-go/taco/lower/internal/nest"
	"github.com/taco-go/taco/lower/internal/optimize"
	"github.com/taco-go/taco/lower/internal/planner"
)

// lowering is a statement on its way through the stages.
type lowering struct {
	*plan.Problem
	nests *nest.Program
	plan  *plan.Plan
}

// stages are run in this order. Each returns what a dump after it shows; the passes show their own.
var stages = []struct {
	name string
	run  func(*lowering) (fmt.Stringer, error)
}{
	{"plan", (*lowering).chooseNests},
	{"schedule", (*lowering).schedule},
	{"emit", (*lowering).emit},
	{"optimize", (*lowering).optimize},
}

// Passes lists, in their order, the passes over the loop IR. Each can be switched off.
func Passes() []string { return optimize.Names() }

// Stages lists, in their order, the stages and passes whose result can be dumped.
func Stages() (names []string) {
	for _, stage := range stages {
		if stage.name == "optimize" {
			names = append(names, Passes()...)
		}
		names = append(names, stage.name)
	}
	return names
}

// Statement plans a statement and generates its kernels.
func Statement(problem *plan.Problem) (*plan.Plan, error) {
	l := lowering{Problem: new(*problem)}
	l.Target = cmp.Or(l.Target, target.Typical)
	if err := checkDebug(l.Debug); err != nil {
		return nil, err
	}
	if l.Forecast {
		return planner.Forecast(l.Problem)
	}
	for _, stage := range stages {
		result, err := stage.run(&l)
		if err != nil {
			return nil, err
		}
		if l.Debug.Dump != nil {
			l.Debug.Dump(stage.name, result)
		}
	}
	return l.plan, l.nests.Err()
}

func checkDebug(debug plan.Debug) error {
	for _, name := range debug.Skip {
		if passes := Passes(); !slices.Contains(passes, name) {
			return fmt.Errorf("there is no pass %s; the passes are %s%s", name, strings.Join(passes, ", "), suggest.Hint(name, passes))
		}
	}
	return nil
}

func (l *lowering) chooseNests() (_ fmt.Stringer, err error) {
	if l.nests, err = planner.Plan(l.Problem); err != nil {
		return nil, err
	}
	if last, ok := l.nests.Steps[len(l.nests.Steps)-1].(*nest.Nest); ok {
		var overwritten []*plan.Tensor
		for _, operand := range l.Overwrites {
			overwritten = append(overwritten, l.nests.Tensors[operand])
		}
		l.nests.Overwrite(last, overwritten)
	}
	return l.nests, nil
}

func (l *lowering) schedule() (fmt.Stringer, error) {
	l.nests.Schedule(l.Schedule)
	return l.nests, nil
}

func (l *lowering) emit() (fmt.Stringer, error) {
	l.plan = &plan.Plan{ID: rand.Uint64(), Statement: l.nests.Statement, Tensors: l.nests.Tensors, Wide: l.Wide || l.Standalone}
	for _, step := range l.nests.Steps {
		if n, ok := step.(*nest.Nest); ok {
			compute := &plan.Compute{Panels: n.Panels, Mirrors: n.Mirrors, Walks: n.Walks, Sink: n.Sink, Sharing: n.Sharing, Estimate: n.Estimate,
				Kernels: emit.Kernels(l.nests, n, emit.Options{Target: l.Target, Positions: l.plan.PositionType(), Parts: l.Parts, Standalone: l.Standalone, AnySize: l.Standalone || l.StandsIn}),
				Loops:   n.Order, Body: n.Body, Schedule: n.Commands, Visits: l.nests.Visits(n)}
			step, l.plan.Calls = compute, append(l.plan.Calls, compute.Calls()...)
		}
		l.plan.Steps = append(l.plan.Steps, step)
	}
	return l.kernels(), nil
}

func (l *lowering) optimize() (fmt.Stringer, error) {
	args := map[*ir.Var]plan.Arg{}
	for _, call := range l.plan.Calls {
		for n, param := range call.Func.Params {
			args[param] = call.Args[n]
		}
	}
	if err := optimize.Run(l.kernels(), l.Target, l.Standalone, l.Debug); err != nil {
		return nil, err
	}
	for number, call := range l.plan.Calls {
		call.Number, call.Args = number, call.Args[:0]
		for _, param := range call.Func.Params { // some may be gone
			call.Args = append(call.Args, args[param])
		}
	}
	return l.kernels(), nil
}

func (l *lowering) kernels() ir.Funcs {
	kernels := make(ir.Funcs, len(l.plan.Calls))
	for n, call := range l.plan.Calls {
		kernels[n] = call.Func
	}
	return kernels
}

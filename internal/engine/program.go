package engine

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/lru"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/notation"
)

// Tensors binds a program's names to tensors.
type Tensors = map[string]*formats.Tensor

// Program is a checked program, ready to run on any operands. It is safe for
// concurrent use, as long as no two runs write one result.
type Program struct {
	engine     *Engine
	parsed     *notation.Program
	tree       *tree.Program
	specs      map[string]plan.Spec
	statements []*statement
	hasLoops   bool
	hasReach   bool     // values decide some extent in a loop
	outline    *outline // set if the text has a ..., and then the program runs only through its expansions
	origin     *Program // of an expansion: its outline
	warnings   warnings
	usage      lru.Table[[]use] // by the results that are wanted
	frames     sync.Pool        // of *frame; the collector empties it, so an idle program holds no data
}

// Prepare checks a program. It compiles nothing until the program meets its operands.
func (e *Engine) Prepare(program string, options ...Option) (*Program, error) {
	return e.prepare(program, nil, options)
}

func (e *Engine) prepare(text string, declared []string, options []Option) (*Program, error) {
	parsed, err := parse(text, declared, options)
	if err != nil {
		return nil, err
	}
	p := &Program{engine: e, parsed: parsed, tree: opaque.Open(parsed)}
	if err := p.complete(declared, options); err != nil {
		return nil, err
	}
	return p, nil
}

// complete applies the options to a program that has only its checked text.
func (p *Program) complete(declared []string, options []Option) (err error) {
	if p.tree.IsOutline() {
		return p.completeOutline(declared, options)
	}
	p.warnings.tensorOnly = tensorOnlyNames(p.tree)
	if p.specs, err = specs(p.tree, options); err != nil {
		return err
	}
	schedules, err := bindSchedule(p.tree, declared, options)
	if err != nil {
		return err
	}
	for n, s := range p.tree.Statements {
		spec := p.specFor(s.Result)
		if spec.Schedule = schedules[n]; s.Result.Variable && spec.Format != nil && spec.Format.IsAuto() {
			spec.Format = nil // it has one format throughout its loop
		}
		p.add(s, spec)
	}
	p.analyseLoops()
	return nil
}

func (p *Program) specFor(t *tree.Tensor) plan.Spec {
	if t.Hidden {
		return plan.Spec{}
	}
	return p.specs[t.Name]
}

// Notation returns the checked text, which knows the names of the operands and the result.
func (p *Program) Notation() *notation.Program { return p.parsed }

// Spec returns what the options ask of the nth statement.
func (p *Program) Spec(n int) plan.Spec { return p.statements[n].spec }

// Derive prepares a checked program of one statement, on the engine that prepared p.
// It serves those who rewrite p's statements as trees.
func (p *Program) Derive(checked *tree.Program, spec plan.Spec) *Program {
	derived := &Program{engine: p.engine, parsed: opaque.Seal[notation.Program](checked), tree: checked}
	derived.add(checked.Statements[0], spec)
	return derived
}

// Run returns the last statement's result, in fresh memory.
func (p *Program) Run(ctx context.Context, operands Tensors) (*formats.Tensor, error) {
	result := new(formats.Tensor)
	if err := p.start(ctx, operands, results{last: result}); err != nil {
		return nil, err
	}
	return result, nil
}

// RunAll is like Run, but returns the last value of every name that the program assigns to.
func (p *Program) RunAll(ctx context.Context, operands Tensors) (Tensors, error) {
	p, err := p.forRun(operands)
	if err != nil {
		return nil, err
	}
	all := Tensors{}
	for _, s := range p.statements {
		if s.final {
			all[s.Result.Name] = new(formats.Tensor)
		}
	}
	if err := p.run(ctx, operands, results{named: all}); err != nil {
		return nil, err
	}
	maps.DeleteFunc(all, func(_ string, t *formats.Tensor) bool { return opaque.Open(t) == nil }) // of a loop that did not run
	return all, nil
}

// RunSome writes the last value of each name in some, as by RunInto, and computes only what those need.
func (p *Program) RunSome(ctx context.Context, some, operands Tensors) error {
	return p.start(ctx, operands, results{named: some})
}

// RunInto is like Run, but overwrites result, which may also be an operand.
func (p *Program) RunInto(ctx context.Context, result *formats.Tensor, operands Tensors) error {
	return p.runInto(ctx, result, operands, false)
}

// Refill is like RunInto, but keeps the result's pattern while the operands keep theirs.
func (p *Program) Refill(ctx context.Context, result *formats.Tensor, operands Tensors) error {
	return p.runInto(ctx, result, operands, true)
}

func (p *Program) runInto(ctx context.Context, result *formats.Tensor, operands Tensors, refill bool) error {
	if result == nil {
		return errors.New("the result is nil; pass new(taco.Tensor) for a fresh one")
	}
	return p.start(ctx, operands, results{last: result, refill: refill})
}

// Update takes tensors as the operands, and writes the last value of each name among them as by RunInto.
func (p *Program) Update(ctx context.Context, tensors Tensors) error {
	return p.start(ctx, tensors, results{named: tensors, updates: true})
}

// start runs the program that serves the operands.
func (p *Program) start(ctx context.Context, operands Tensors, to results) error {
	p, err := p.forRun(operands)
	if err != nil {
		return err
	}
	return p.run(ctx, operands, to)
}

// Trace receives news of a run, as taco.Trace describes. Either function may be nil.
type Trace struct {
	Plan     func(explanation string)
	Progress func(done float64)
	// Iteration is told when an outermost loop has gone round. count is 0 for a while.
	Iteration func(loop string, done, count int64)
}

type traceKey struct{}

// WithTrace returns a context under which runs report to trace.
func WithTrace(ctx context.Context, trace Trace) context.Context {
	return context.WithValue(ctx, traceKey{}, &trace)
}

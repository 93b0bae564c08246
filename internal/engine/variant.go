package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/internal/bundle"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/internal/run/script"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/kernelcache"
	"github.com/taco-go/taco/lower"
)

// variant is a plan, and the way to its kernels.
type variant struct {
	*plan.Plan
	cpu   target.CPU
	sizes plan.Sizes // that it was planned for
	// kernel is where the kernels were last time. It pins nothing between runs.
	kernel      atomic.Pointer[kernelcache.Kernel]
	interpreted func() exec.Kernels
	work        float64     // as from Work, or more if it is lacking
	warning     string      // as from Warning
	overflowed  atomic.Bool // a run has needed wide positions

	siblings []*variant // the same for each other processor that kernels are compiled for
	built    atomic.Bool
	provenance
}

// newVariant plans a problem for a processor. The engine's configuration may overrule its description.
func (e *Engine) newVariant(problem *plan.Problem, cpu target.CPU) (*variant, error) {
	var measured *plan.Statistics
	aimed := *problem
	if aimed.Target = cmp.Or(e.config.Target, cpu.Machine); problem.Measure != nil {
		aimed.Measure = func() plan.Statistics {
			measured = new(problem.Measure())
			return *measured
		}
	}
	p, err := lower.Statement(&aimed)
	if err != nil {
		return nil, err
	}
	sizes := problem.Sizes(measured)
	if !p.SelectsColumns() {
		sizes.Grown = 0
	}
	return &variant{Plan: p, cpu: cpu, sizes: sizes, work: p.Work(), warning: p.Warning(),
		interpreted: sync.OnceValue(func() exec.Kernels { return exec.Interpret(p) })}, nil
}

// request returns what asks the cache for a variant's kernels.
func (e *Engine) request(v *variant) bundle.Request {
	entries := make([]string, len(v.Calls), len(v.Calls)+1)
	for n, call := range v.Calls {
		entries[n] = codegen.Entry(call)
	}
	r := bundle.NewRequest(v.cpu, codegen.Unit(v.Plan), append(entries, script.Entry), v.sizes)
	if shelved := e.supply().shelf.Kernel(r.Key); shelved.Image != nil {
		r.Kernel = shelved
	} else {
		r.Flags = e.config.flags()
	}
	return r
}

// load returns a variant's kernels. If they are compiled, the caller must unpin them.
func (p *Program) load(ctx context.Context, s *statement, v *variant) (exec.Kernels, *kernelcache.Kernel, kernelcache.Origin, error) {
	e := p.engine
	if kernel := v.kernel.Load(); kernel != nil && kernel.Pin() {
		return exec.Kernels{Compiled: kernel.Functions}, kernel, kernelcache.FromMemory, nil
	}
	switch {
	case e.closed.Load():
		return exec.Kernels{}, nil, "", kernelcache.ErrClosed
	case len(v.Calls) == 0:
		return exec.Kernels{}, nil, "none needed", nil
	}
	if err := e.buildSiblings(ctx, v); err != nil {
		return exec.Kernels{}, nil, "", err
	}
	if v.lack != nil {
		return p.interpret(s, v)
	}
	kernel, origin, err := e.supply().cache.Fetch(ctx, e.request(v))
	if err != nil {
		return exec.Kernels{}, nil, "", err
	}
	v.kernel.Store(kernel)
	return exec.Kernels{Compiled: kernel.Functions}, kernel, origin, nil
}

// buildSiblings compiles the kernels that are only to be kept, unless it has.
func (e *Engine) buildSiblings(ctx context.Context, v *variant) error {
	if v.built.Load() {
		return nil
	}
	for _, sibling := range v.siblings {
		kernel, _, err := e.supply().cache.Fetch(ctx, e.request(sibling))
		if err != nil {
			return fmt.Errorf("compiling for %v: %w", sibling.cpu, err)
		}
		kernel.Unpin()
	}
	v.built.Store(true)
	return nil
}

// interpret returns kernels that run in Go, unless that is forbidden, and says why they must.
func (p *Program) interpret(s *statement, v *variant) (exec.Kernels, *kernelcache.Kernel, kernelcache.Origin, error) {
	const slower = "%w; using the interpreter, which is about a hundred times slower"
	config, supply := &p.engine.config, p.engine.supply()
	missing := func() error { return fmt.Errorf("no kernel was compiled ahead for %s, and %w", s.describe(v), v.lack) }
	switch {
	case config.Interpret || slices.Contains(v.sizes.Extents, 0): // whose plan is its own, and has next to nothing to do
	case config.RequireNative:
		return exec.Kernels{}, nil, "", fmt.Errorf("native code is required, but %w", missing())
	case config.Warn == nil:
	case len(supply.given) > 0:
		p.warnOnce(subject{noKernel, s.Text}, func() error { return fmt.Errorf(slower, missing()) })
	default:
		supply.warned.Do(func() { config.Warn(fmt.Errorf(slower, v.lack)) })
	}
	kernels := v.interpreted()
	kernels.Steps = config.Iterations
	return kernels, nil, "interpreted", nil
}

// describe names the statement with the formats and the types of its operands.
func (s *statement) describe(v *variant) string {
	text := cmp.Or(s.Text, "a step towards "+s.Result.Written()) // one that is derived has no text
	for n, t := range v.Tensors[:len(s.Reads)] {
		text += fmt.Sprintf("%s %s as %v", [...]string{" with", ","}[min(n, 1)], t.Ref.Written(), t.Type)
		if t.Format.Order() > 0 {
			text += fmt.Sprintf(" in %v", t.Format)
		}
	}
	return text
}

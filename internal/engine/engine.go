// Package engine prepares programs and runs them. It alone knows the whole chain:
// notation parses, lower plans, codegen prints C, loader builds and loads it,
// kernelcache keeps it, and exec runs the plan.
//
// An [Engine] owns the kernels. A [Program] is checked text with its options, and
// holds no data. Each of its statements remembers a few variants: plans, each under a
// guard that holds all that the planner was told of the operands. A run takes a frame
// from the program's pool, and for each statement finds the extents, the variant and
// the destination of the result. A small run is recorded, and replayed while it meets
// the same arrays.
//
// Package taco is the front door, and documents what the methods here promise to users.
package engine

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/lru"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/kernelcache"
	"github.com/taco-go/taco/loader"
)

// maxPrograms bounds the programs that Eval remembers.
const maxPrograms = 256

// Engine compiles and runs programs. It is safe for concurrent use, and its memory
// stays bounded however many programs and tensors pass through it.
type Engine struct {
	config   Config
	cache    func() *kernelcache.Cache // nil if kernels are interpreted
	started  atomic.Bool
	closed   atomic.Bool
	programs lru.Table[*Program]
}

// New returns an engine. It looks for the C compiler only once a kernel is needed.
func New(config Config) *Engine {
	e := &Engine{config: config.withDefaults()}
	store := config.Store()
	e.cache = sync.OnceValue(func() *kernelcache.Cache { return e.start(store) })
	return e
}

func (e *Engine) start(store *kernelcache.Store) *kernelcache.Cache {
	defer e.started.Store(true)
	c := e.config
	if c.Interpret || e.closed.Load() {
		return nil
	}
	compiler, err := loader.Find(c.Compiler, c.CompilerFlags)
	if err != nil {
		e.warn("%w; using the interpreter, which is about a hundred times slower", err)
		return nil
	}
	if store != nil {
		if err := store.Check(); err != nil {
			e.warn("kernels are not kept on disk: %w", err)
		}
	}
	cache := kernelcache.New(compiler, store, kernelcache.Limits{Kernels: c.MaxKernels, Bytes: c.MaxKernelBytes})
	runtime.AddCleanup(e, (*kernelcache.Cache).Close, cache) // for an engine that is dropped without Close
	return cache
}

func (e *Engine) warn(format string, err error) {
	if e.config.Warn != nil {
		e.config.Warn(fmt.Errorf(format, err))
	}
}

// Stats counts what the kernel cache has done so far.
func (e *Engine) Stats() kernelcache.Stats {
	if !e.started.Load() || e.cache() == nil {
		return kernelcache.Stats{}
	}
	return e.cache().Stats()
}

// Close unloads every kernel, each as soon as no run is using it. Later runs fail.
func (e *Engine) Close() error {
	e.closed.Store(true)
	e.programs.Clear()
	if cache := e.cache(); cache != nil {
		cache.Close()
	}
	return nil
}

// Eval runs a program and returns its last result. The engine remembers recent
// programs, so calling it in a loop costs little more than [Program.Run].
func (e *Engine) Eval(ctx context.Context, program string, operands Tensors, options ...Option) (*formats.Tensor, error) {
	// An operand is a tensor, although its name or its indices may suggest a function.
	declared := slices.Sorted(maps.Keys(operands))
	key := fmt.Appendf(make([]byte, 0, 256), "%d:%s%q", len(program), program, declared)
	for _, option := range options {
		key = option.appendKey(key)
	}
	prepared, ok := e.programs.Get(key)
	if !ok {
		var err error
		if prepared, err = e.prepare(program, declared, options); err != nil {
			return nil, err
		}
		e.programs.Put(key, prepared, maxPrograms)
	}
	return prepared.Run(ctx, operands)
}

// load returns a variant's kernels. If they are compiled, the caller must unpin them.
func (e *Engine) load(ctx context.Context, v *variant) (exec.Kernels, *kernelcache.Kernel, kernelcache.Origin, error) {
	if kernel := v.kernel.Load(); kernel != nil && kernel.Pin() {
		return exec.Kernels{Compiled: kernel.Functions}, kernel, kernelcache.FromMemory, nil
	}
	switch {
	case e.closed.Load():
		return exec.Kernels{}, nil, "", kernelcache.ErrClosed
	case len(v.Calls) == 0:
		return exec.Kernels{}, nil, "none needed", nil
	case e.cache() == nil:
		kernels := v.interpreted()
		kernels.Steps = e.config.Iterations
		return kernels, nil, "interpreted", nil
	}
	entries := make([]string, len(v.Calls))
	for n, call := range v.Calls {
		entries[n] = codegen.Entry(call)
	}
	kernel, origin, err := e.cache().Get(ctx, codegen.Unit(v.Plan), entries)
	if err != nil {
		return exec.Kernels{}, nil, "", err
	}
	v.kernel.Store(kernel)
	return exec.Kernels{Compiled: kernel.Functions}, kernel, origin, nil
}

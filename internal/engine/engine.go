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
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/lru"
	"github.com/taco-go/taco/kernelcache"
)

// maxPrograms bounds the programs that Eval remembers.
const maxPrograms = 256

// Engine compiles and runs programs. It is safe for concurrent use, and its memory
// stays bounded however many programs and tensors pass through it.
type Engine struct {
	config   Config
	supply   func() *supply
	isStrict bool // its supply may be an error
	started  atomic.Bool
	closed   atomic.Bool
	programs lru.Table[*Program]
}

// New returns an engine. It looks for the C compiler only once a kernel is needed.
func New(config Config) *Engine {
	e := &Engine{config: config.withDefaults()}
	store, bundlePath := config.Store(), os.Getenv("TACO_KERNELS")
	e.supply = sync.OnceValue(func() *supply {
		defer e.started.Store(true)
		s := newSupply(e.config, store, bundlePath)
		runtime.AddCleanup(e, (*kernelcache.Cache).Close, s.cache) // for an engine that is dropped without Close
		return s
	})
	e.isStrict = e.config.RequireNative || e.config.CPU != "" || e.config.Kernels != nil || bundlePath != ""
	return e
}

// Ready returns the reason why the engine can run nothing, if it is set up in a way that can fail.
func (e *Engine) Ready() error {
	if !e.isStrict {
		return nil
	}
	return e.supply().err
}

// Stats counts what the kernel cache has done so far.
func (e *Engine) Stats() kernelcache.Stats {
	if !e.started.Load() {
		return kernelcache.Stats{}
	}
	return e.supply().cache.Stats()
}

// Close unloads every kernel, each as soon as no run is using it. Later runs fail.
func (e *Engine) Close() error {
	e.closed.Store(true)
	e.programs.Clear()
	if e.started.Load() { // one that starts later finds the engine closed before it loads anything
		e.supply().cache.Close()
	}
	return nil
}

// Export writes a bundle of the kernels that the engine has used or compiled, and those that it was given.
func (e *Engine) Export(w io.Writer) error {
	s := e.supply()
	switch {
	case e.closed.Load():
		return kernelcache.ErrClosed
	case s.err != nil:
		return s.err
	case s.cache.Stats().Evictions > 0:
		return errors.New("some kernels have been unloaded, and would be missing from the bundle; raise MaxKernels and MaxKernelBytes")
	}
	return WriteBundle(w, append(s.cache.Kernels(), s.given...))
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

package taco

import (
	"context"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/kernelcache"
)

// Config sets up an Engine. Each zero field has a default, some from the environment.
type Config struct {
	// Threads is the most goroutines that one run uses: by default, GOMAXPROCS.
	Threads int
	// MemoryLimit is the most bytes that one run allocates: by default, three
	// quarters of what the machine or the process's cgroup has.
	MemoryLimit int64
	// Interpret runs kernels in Go, with no C compiler. TACO_INTERPRET also sets it.
	Interpret bool
	// Compiler is the C compiler: by default TACO_CC, else CC, else cc.
	Compiler string
	// CompilerFlags follow the usual ones: by default, TACO_CFLAGS.
	CompilerFlags []string

	// MaxKernels and MaxKernelBytes bound the loaded kernels: by default, 256 and 64 MiB.
	MaxKernels     int
	MaxKernelBytes int64
	// CacheDir keeps kernels between processes: by default TACO_CACHE_DIR, else
	// taco-go in the user's cache folder.
	CacheDir string
	// MaxCacheBytes bounds that folder: by default, 256 MiB. If it is negative,
	// nothing is kept on disk.
	MaxCacheBytes int64

	// Warn is told of trouble that costs only speed, such as a missing compiler, and of
	// what is legal but seldom meant, such as a tensor that has an index's name. A
	// program says each thing once, from the goroutine that runs it.
	Warn func(error)
}

func (c Config) internal() engine.Config {
	return engine.Config{
		Threads: c.Threads, MemoryLimit: c.MemoryLimit, Interpret: c.Interpret, Compiler: c.Compiler, CompilerFlags: c.CompilerFlags,
		MaxKernels: c.MaxKernels, MaxKernelBytes: c.MaxKernelBytes, CacheDir: c.CacheDir, MaxCacheBytes: c.MaxCacheBytes, Warn: c.Warn,
	}
}

// Store returns the kernels on disk that an engine with this configuration uses, or
// nil if it uses none.
func (c Config) Store() *kernelcache.Store { return c.internal().Store() }

// Engine compiles and runs programs. It is safe for concurrent use, and its memory
// stays bounded however many programs and tensors pass through it.
type Engine struct {
	inner *engine.Engine
}

// NewEngine returns an engine. It looks for the C compiler only once a kernel is needed.
func NewEngine(config Config) *Engine { return &Engine{engine.New(config.internal())} }

// Stats counts what an engine's kernel cache has done.
type Stats = kernelcache.Stats

// Stats returns the counts so far.
func (e *Engine) Stats() Stats { return e.inner.Stats() }

// Close unloads every kernel, each as soon as no run is using it. Later runs return ErrClosed.
func (e *Engine) Close() error { return e.inner.Close() }

// Eval runs a program and returns its last result. The engine remembers recent
// programs, so calling it in a loop costs little more than [Program.Run].
func (e *Engine) Eval(ctx context.Context, program string, operands Tensors, options ...Option) (*Tensor, error) {
	var onStack [8]engine.Option
	return e.inner.Eval(ctx, program, operands, appendOptions(onStack[:0], options)...)
}

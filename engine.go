package taco

import (
	"context"
	"io"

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
	// CPU names the processors to compile for in place of this one, parted by commas: x86-64-v2,
	// x86-64-v3, x86-64-v4, armv8-a or host. By default it is TACO_CPU. Each kernel is compiled for
	// all of them, and runs as the best that this processor can.
	CPU string
	// Kernels is a bundle from [Engine.Export] or taco-go cache export: by default, the file that
	// TACO_KERNELS names. It is native code, and must be trusted as the program itself is. If it is
	// damaged, from another release or for another processor, preparing any program is an error.
	Kernels []byte
	// RequireNative makes it an error to run a statement in the interpreter, and to prepare a program
	// where there is neither a compiler nor any kernel. TACO_REQUIRE_NATIVE also sets it.
	RequireNative bool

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
		CPU: c.CPU, Kernels: c.Kernels, RequireNative: c.RequireNative,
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

// Export writes a bundle for [Config.Kernels], of every kernel that the engine has used or compiled, and
// those of the bundle that it was given.
func (e *Engine) Export(w io.Writer) error { return e.inner.Export(w) }

// Eval runs a program and returns its last result. The engine remembers recent
// programs, so calling it in a loop costs little more than [Program.Run].
func (e *Engine) Eval(ctx context.Context, program string, operands Tensors, options ...Option) (*Tensor, error) {
	var onStack [8]engine.Option
	return e.inner.Eval(ctx, program, operands, appendOptions(onStack[:0], options)...)
}

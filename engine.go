package taco

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/taco-go/taco/internal/lru"
	"github.com/taco-go/taco/internal/parallel"
	"github.com/taco-go/taco/kernelcache"
	"github.com/taco-go/taco/loader"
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

// maxPrograms bounds the programs that Eval remembers.
const maxPrograms = 256

// Engine compiles and runs programs. It is safe for concurrent use, and its memory
// stays bounded however many programs and tensors pass through it.
type Engine struct {
	config    Config
	cache     func() *kernelcache.Cache // nil if kernels are interpreted
	started   atomic.Bool
	closed    atomic.Bool
	programs  lru.Table[*Program]
	leastWork float64 // see exec.Job
}

// NewEngine returns an engine. It looks for the C compiler only once a kernel is needed.
func NewEngine(config Config) *Engine {
	if config.Threads <= 0 {
		config.Threads = parallel.Cores()
	}
	config.Interpret = config.Interpret || !slices.Contains([]string{"", "0", "false"}, os.Getenv("TACO_INTERPRET"))
	config.Compiler = cmp.Or(config.Compiler, os.Getenv("TACO_CC"), os.Getenv("CC"), "cc")
	if config.CompilerFlags == nil {
		config.CompilerFlags = strings.Fields(os.Getenv("TACO_CFLAGS"))
	}
	e := &Engine{config: config}
	store := config.Store()
	e.cache = sync.OnceValue(func() *kernelcache.Cache { return e.start(store) })
	return e
}

// Store returns the kernels on disk that an engine with this configuration uses, or
// nil if it uses none.
func (c Config) Store() *kernelcache.Store {
	dir := cmp.Or(c.CacheDir, os.Getenv("TACO_CACHE_DIR"))
	if home, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(home, "taco-go")
	}
	if dir == "" || c.MaxCacheBytes < 0 {
		return nil
	}
	return kernelcache.NewStore(dir, cmp.Or(c.MaxCacheBytes, 256<<20))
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
	cache := kernelcache.New(compiler, store, kernelcache.Limits{Kernels: cmp.Or(c.MaxKernels, 256), Bytes: cmp.Or(c.MaxKernelBytes, 64<<20)})
	runtime.AddCleanup(e, (*kernelcache.Cache).Close, cache) // for an engine that is dropped without Close
	return cache
}

func (e *Engine) warn(format string, err error) {
	if e.config.Warn != nil {
		e.config.Warn(fmt.Errorf(format, err))
	}
}

// Stats counts what an engine's kernel cache has done.
type Stats = kernelcache.Stats

// Stats returns the counts so far.
func (e *Engine) Stats() Stats {
	if !e.started.Load() || e.cache() == nil {
		return Stats{}
	}
	return e.cache().Stats()
}

// Close unloads every kernel, each as soon as no run is using it. Later runs return ErrClosed.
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
func (e *Engine) Eval(ctx context.Context, program string, operands Tensors, options ...Option) (*Tensor, error) {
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

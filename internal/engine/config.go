package engine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/kernelcache"
)

// Config sets up an Engine. Each zero field has a default, some from the environment.
type Config struct {
	// These are the fields of taco.Config, which documents them.
	Threads        int
	MemoryLimit    int64
	Interpret      bool
	Compiler       string
	CompilerFlags  []string
	MaxKernels     int
	MaxKernelBytes int64
	CacheDir       string
	MaxCacheBytes  int64
	CPU            string
	Kernels        []byte
	RequireNative  bool
	Warn           func(error)

	// The rest are for the module's own tests and tools, and no promise to users.

	// AlwaysChunk cuts even the smallest step into chunks, as only large ones otherwise are.
	AlwaysChunk bool
	// MostNarrow is as in exec.Job.
	MostNarrow int64
	// Iterations, if set, is how many loop iterations the interpreter has left. It needs one thread.
	Iterations *int64
	// Target is the processor that kernels are shaped for: by default the host, and for C
	// that is printed, which may be built anywhere, target.Typical.
	Target target.Machine
	// StandIn, if set, gives the sizes for which a statement is planned in place of its own.
	StandIn func(plan.Sizes) plan.Sizes
	// Debug is passed to lowering. TACO_VERIFY_IR, which the tests set, also sets its Verify.
	Debug plan.Debug
}

// withDefaults fills in the zero fields.
func (c Config) withDefaults() Config {
	if c.Threads <= 0 {
		c.Threads = parallel.Cores()
	}
	c.Interpret = c.Interpret || isSet("TACO_INTERPRET")
	c.RequireNative, c.CPU = c.RequireNative || isSet("TACO_REQUIRE_NATIVE"), cmp.Or(c.CPU, os.Getenv("TACO_CPU"))
	c.Debug.Verify = c.Debug.Verify || isSet("TACO_VERIFY_IR")
	c.Compiler = cmp.Or(c.Compiler, os.Getenv("TACO_CC"), os.Getenv("CC"), "cc")
	if c.CompilerFlags == nil {
		c.CompilerFlags = strings.Fields(os.Getenv("TACO_CFLAGS"))
	}
	c.MaxKernels, c.MaxKernelBytes = cmp.Or(c.MaxKernels, 256), cmp.Or(c.MaxKernelBytes, 64<<20)
	return c
}

func isSet(variable string) bool {
	return !slices.Contains([]string{"", "0", "false"}, os.Getenv(variable))
}

// leastWork returns the work that every step is taken to have at least. See exec.Job.
func (c *Config) leastWork() float64 {
	if c.AlwaysChunk {
		return 2e6
	}
	return 0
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

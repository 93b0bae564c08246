package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/taco-go/taco/internal/bundle"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/kernelcache"
	"github.com/taco-go/taco/loader"
)

// supply is where an engine's kernels come from: a bundle, the store on disk, and the C compiler.
type supply struct {
	cache  *kernelcache.Cache
	shelf  bundle.Shelf    // the bundle's kernels, and the store's too if there is no compiler
	given  []bundle.Kernel // the bundle's, for every processor
	named  []target.CPU    // each kernel is compiled for all of these
	own    target.CPU      // the best processor that it compiles for, which plans are for unless the shelf has better
	lack   error           // why no kernel for own can be compiled and run; nil if one can
	err    error           // why nothing may run at all
	warned sync.Once
}

var errInterprets = errors.New("the interpreter was asked for")

func newSupply(c Config, store *kernelcache.Store, bundlePath string) *supply {
	s := &supply{own: target.HostCPU(), lack: errInterprets}
	var compiler *loader.Compiler
	if !c.Interpret {
		compiler, s.lack = loader.Find(c.Compiler, c.CompilerFlags)
		s.err = cmp.Or(s.aim(c.CPU, compiler != nil), s.shelveBundle(c.Kernels, bundlePath))
		s.checkStore(c, store)
	}
	if compiler == nil && store != nil && !c.Interpret {
		s.shelveStore(c, store)
	}
	if s.err == nil && c.RequireNative && s.lack != nil && len(s.shelf.CPUs()) == 0 {
		s.err = fmt.Errorf("native code is required, but no kernels were compiled ahead, and %w", s.lack)
	}
	s.cache = kernelcache.New(compiler, store, kernelcache.Limits{Kernels: c.MaxKernels, Bytes: c.MaxKernelBytes})
	return s
}

// aim takes the processors that the user names in place of the host's.
func (s *supply) aim(list string, compiles bool) error {
	cpus, err := target.ParseCPUs(list)
	if len(cpus) == 0 || !compiles {
		return err
	}
	at := slices.IndexFunc(cpus, target.CPU.Runs)
	if s.named, s.own = cpus, cpus[max(at, 0)]; at < 0 {
		s.lack = fmt.Errorf("this processor cannot run the kernels that are compiled for %s", list)
	}
	return nil
}

// shelveBundle takes the bundle in file, or else the one at path, if there is either.
func (s *supply) shelveBundle(file []byte, path string) (err error) {
	name := "Config.Kernels"
	if file == nil && path == "" {
		return nil
	} else if file == nil {
		if file, err = os.ReadFile(path); err != nil {
			return fmt.Errorf("TACO_KERNELS: %w", err)
		}
		name = path + " (TACO_KERNELS)"
	}
	if s.given, err = bundle.Decode(file); err != nil {
		return fmt.Errorf("%s %w", name, err)
	}
	for _, kernel := range s.given {
		s.shelf.Add(kernel)
	}
	// A bundle for other machines is of use to one who adds to it.
	if len(s.shelf.CPUs()) == 0 && len(s.named) == 0 {
		return fmt.Errorf("%s is for another processor: this one can run none of its kernels (%s); export them for a portable one, such as %s",
			name, bundle.Describe(s.given), target.Baseline())
	}
	return nil
}

func (s *supply) checkStore(c Config, store *kernelcache.Store) {
	if store == nil || c.Warn == nil {
		return
	}
	if err := store.Check(); err != nil {
		c.Warn(fmt.Errorf("kernels are not kept on disk: %w", err))
	}
}

// shelveStore takes the store's latest kernels, as many as may be loaded.
func (s *supply) shelveStore(c Config, store *kernelcache.Store) {
	var bytes int64
	for kernel := range c.storedKernels(store) {
		if s.shelf.Add(kernel) {
			if bytes += int64(len(kernel.Image)); bytes > c.MaxKernelBytes {
				return
			}
		}
	}
}

// storedKernels yields those that were compiled with this configuration's flags, which may change what they compute.
func (c Config) storedKernels(store *kernelcache.Store) iter.Seq[bundle.Kernel] {
	return func(yield func(bundle.Kernel) bool) {
		for kernel := range store.Kernels() {
			if kernel.Flags == c.flags() && !yield(kernel) {
				return
			}
		}
	}
}

func (c Config) flags() string { return strings.Join(c.CompilerFlags, " ") }

// StoredKernels lists the kernels on disk that an engine with this configuration could have left, for the processors that it names if it does.
func (c Config) StoredKernels() ([]bundle.Kernel, error) {
	c = c.withDefaults()
	cpus, err := target.ParseCPUs(c.CPU)
	store := c.Store()
	if err != nil || store == nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Collect(c.storedKernels(store)), func(k bundle.Kernel) bool { return len(cpus) > 0 && !slices.Contains(cpus, k.CPU) }), nil
}

// WriteBundle writes some kernels as a bundle.
func WriteBundle(w io.Writer, kernels []bundle.Kernel) error {
	if len(kernels) == 0 {
		return errors.New("there are no kernels to export; run or compile the programs first, for the same processors and with the same compiler flags")
	}
	file, err := bundle.Encode(kernels)
	if err == nil {
		_, err = w.Write(file)
	}
	return err
}

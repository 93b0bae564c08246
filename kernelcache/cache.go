// Package kernelcache keeps compiled kernels: loaded ones in a bounded LRU, and
// their libraries in a bounded store on disk.
//
// A kernel's key is the hash of its C text. That text is printed from the program's
// canonical form with no name, extent or plain literal in it, so equivalent programs
// share a key; and since it is the very code, no key can be incomplete or outlive a
// change of the generator. On disk the key also covers the compiler's identity.
//
// Each entry also says for which processor and which sizes it was made, so that the store
// can be exported as a bundle, and can serve where there is no compiler.
//
// A kernel is pinned while it runs. Eviction takes it out of the table at once, and
// whoever lets go of it last unloads it.
//
// Most programs need only package taco, which uses this one. The methods that mention
// package bundle serve it alone, since those types are internal to the module.
package kernelcache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taco-go/taco/internal/bundle"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/loader"
)

// ErrClosed is returned by a cache that has been closed.
var ErrClosed = errors.New("the engine is closed")

// Limits bounds the kernels that stay loaded. Those in use, and the latest, may exceed
// them. Zero is a bound like any other.
type Limits struct {
	Kernels int
	Bytes   int64 // in their libraries
}

// Stats counts what a cache has done.
type Stats struct {
	Hits      int64 // requests for a kernel that was loaded, or being loaded
	Misses    int64 // the others, served from the disk or by compiling
	Compiles  int64 // runs of the C compiler, failed ones included
	Evictions int64 // kernels dropped to keep within the limits
	Loaded    int64 // kernels loaded now, evicted ones still in use included
	// CompileTime is the time spent in the C compiler.
	CompileTime time.Duration
}

// Origin says where a kernel came from.
type Origin string

// The origins.
const (
	FromMemory Origin = "hit in memory"
	FromDisk   Origin = "hit on disk"
	Compiled   Origin = "miss, compiled"
)

type key = bundle.Key

// Cache maps C text to loaded kernels. It is safe for concurrent use.
type Cache struct {
	compiler *loader.Compiler
	store    *Store
	limits   Limits

	clock                                     atomic.Int64
	hits, misses, compiles, evictions, loaded atomic.Int64
	compileTime                               atomic.Int64

	mu      sync.Mutex
	kernels map[key]*Kernel // nil once closed
	pending map[key]*request
	bytes   int64
}

// request is a load in progress, for which others may wait.
type request struct {
	done chan struct{}
	// The rest is guarded by the cache's lock.
	waiters int64
	kernel  *Kernel // pinned once for each waiter
	err     error
}

// Kernel is a loaded library.
type Kernel struct {
	// Functions are the entry points that Get was asked for. They may be called only under a pin.
	Functions []loader.Function

	cache   *Cache
	library *loader.Library // nil if it is for another processor
	built   bundle.Kernel   // guarded by the cache's lock
	bytes   int64
	pins    atomic.Int64 // the table holds one; at 0 the library is gone
	used    atomic.Int64
	evicted atomic.Bool
}

// New returns an empty cache. store may be nil, and so may compiler if nothing is to be compiled.
func New(compiler *loader.Compiler, store *Store, limits Limits) *Cache {
	return &Cache{compiler: compiler, store: store, limits: limits, kernels: map[key]*Kernel{}, pending: map[key]*request{}}
}

// Get returns the kernel that source compiles to, with the functions that entries
// names. It is pinned, and the caller must unpin it. Concurrent requests for one kernel
// compile it once.
func (c *Cache) Get(ctx context.Context, source string, entries []string) (*Kernel, Origin, error) {
	return c.Fetch(ctx, bundle.NewRequest(target.HostCPU(), source, entries, plan.Sizes{}))
}

// Fetch is Get for any processor. A kernel that this one cannot run is compiled and kept, but has no Functions.
func (c *Cache) Fetch(ctx context.Context, r bundle.Request) (*Kernel, Origin, error) {
	kernel, origin, err := c.fetch(ctx, r)
	if err == nil && origin != Compiled {
		c.note(kernel, r)
	}
	return kernel, origin, err
}

// note records that a kernel serves one more kind of statement.
func (c *Cache) note(kernel *Kernel, r bundle.Request) {
	for _, sizes := range r.Sizes {
		c.mu.Lock()
		built, news := kernel.built.Noting(sizes)
		kernel.built = built
		c.mu.Unlock()
		if news && r.Image == nil && c.compiler != nil {
			c.store.put(c.storedKey(r), built)
		}
	}
}

// Has reports whether Fetch could do without the compiler, as far as a quick look tells.
func (c *Cache) Has(r bundle.Request) bool {
	c.mu.Lock()
	loaded := c.kernels[r.Key] != nil
	c.mu.Unlock()
	return loaded || r.Image != nil || c.compiler != nil && c.store.has(c.storedKey(r))
}

// Kernels lists those that are loaded.
func (c *Cache) Kernels() (kernels []bundle.Kernel) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, kernel := range c.kernels {
		kernels = append(kernels, kernel.built)
	}
	return kernels
}

func (c *Cache) fetch(ctx context.Context, r bundle.Request) (*Kernel, Origin, error) {
	k := r.Key
	for {
		c.mu.Lock()
		kernel, other := c.kernels[k], c.pending[k]
		switch {
		case c.kernels == nil:
			c.mu.Unlock()
			return nil, "", ErrClosed
		case kernel != nil && kernel.Pin():
			c.mu.Unlock()
			return kernel, FromMemory, nil
		case other == nil:
			mine := &request{done: make(chan struct{})}
			c.pending[k] = mine
			c.mu.Unlock()
			return c.serve(ctx, mine, r)
		}
		other.waiters++
		c.mu.Unlock()
		if kernel, err := c.await(ctx, other); kernel != nil || err != nil {
			return kernel, FromMemory, err
		}
	}
}

// await returns what another's request gave, which is nothing if that one gave up.
func (c *Cache) await(ctx context.Context, other *request) (*Kernel, error) {
	select {
	case <-ctx.Done():
	case <-other.done:
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if other.waiters--; other.kernel == nil {
		return nil, cmp.Or(context.Cause(ctx), other.err)
	}
	c.hits.Add(1)
	return other.kernel, nil
}

func (c *Cache) serve(ctx context.Context, mine *request, r bundle.Request) (*Kernel, Origin, error) {
	k := r.Key
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pending[k] == mine { // a panic is on its way up, and the next request must not wait for this one
			delete(c.pending, k)
		}
		close(mine.done)
	}()
	c.misses.Add(1)
	kernel, origin, err := c.load(ctx, r)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pending, k)
	if err != nil {
		if ctx.Err() == nil { // one caller's giving up is not another's failure
			mine.err = err
		}
		return nil, "", err
	}
	// Pinning it for those who wait keeps a busy cache from evicting it before they wake.
	mine.kernel = kernel
	kernel.pins.Add(mine.waiters)
	c.insert(k, kernel)
	return kernel, origin, nil
}

func (c *Cache) insert(k key, kernel *Kernel) {
	if c.kernels == nil {
		kernel.evicted.Store(true)
		return
	}
	for len(c.kernels) > 0 && (len(c.kernels) >= c.limits.Kernels || c.bytes+kernel.bytes > c.limits.Bytes) {
		c.evict(c.leastRecent())
		c.evictions.Add(1)
	}
	kernel.pins.Add(1)
	kernel.used.Store(c.clock.Add(1))
	c.kernels[k], c.bytes = kernel, c.bytes+kernel.bytes
}

// storedKey names a kernel on disk, where other compilers and other releases leave theirs too.
func (c *Cache) storedKey(r bundle.Request) key {
	return sha256.Sum256(append(r.Key[:], c.compiler.For(r.CPU).Identity()+bundle.Generator...))
}

func (c *Cache) load(ctx context.Context, r bundle.Request) (kernel *Kernel, _ Origin, err error) {
	if err = loader.ErrNoCompiler; r.Image != nil {
		kernel, err = c.open(r.Kernel, r.Entries)
	}
	if err == nil || c.compiler == nil {
		return kernel, FromDisk, err
	}
	if built, ok := c.store.get(c.storedKey(r)); ok {
		if kernel, err := c.open(built, r.Entries); err == nil {
			return kernel, FromDisk, nil
		}
	}
	c.compiles.Add(1)
	start := time.Now()
	r.Image, err = c.compiler.For(r.CPU).Compile(ctx, r.Source)
	c.compileTime.Add(int64(time.Since(start)))
	if err != nil {
		return nil, "", err
	}
	if kernel, err = c.open(r.Kernel, r.Entries); err == nil {
		c.store.put(c.storedKey(r), r.Kernel)
	}
	return kernel, Compiled, err
}

func (c *Cache) open(built bundle.Kernel, entries []string) (_ *Kernel, err error) {
	kernel := &Kernel{cache: c, built: built, bytes: int64(len(built.Image))}
	if built.CPU.Runs() {
		if kernel.library, err = loader.Open(built.Image); err != nil {
			return nil, err
		}
		kernel.Functions = make([]loader.Function, len(entries))
	}
	for n := range kernel.Functions {
		if kernel.Functions[n], err = kernel.library.Lookup(entries[n]); err != nil {
			return nil, errors.Join(err, kernel.library.Close())
		}
	}
	kernel.pins.Store(1)
	c.loaded.Add(1)
	return kernel, nil
}

// leastRecent scans the table, which costs little beside the load that calls for
// it, and lets a hit record its use without a lock.
func (c *Cache) leastRecent() (oldest key) {
	first := int64(math.MaxInt64)
	for k, kernel := range c.kernels {
		if used := kernel.used.Load(); used < first {
			oldest, first = k, used
		}
	}
	return oldest
}

func (c *Cache) evict(k key) {
	kernel := c.kernels[k]
	delete(c.kernels, k)
	c.bytes -= kernel.bytes
	kernel.evicted.Store(true)
	kernel.Unpin()
}

// Pin keeps the kernel loaded until Unpin. It reports false if the kernel has been
// evicted, and must be got again.
func (k *Kernel) Pin() bool {
	for pins := k.pins.Load(); pins > 0 && !k.evicted.Load(); pins = k.pins.Load() {
		if k.pins.CompareAndSwap(pins, pins+1) {
			if k.used.Load() != k.cache.clock.Load() {
				k.used.Store(k.cache.clock.Add(1))
			}
			k.cache.hits.Add(1)
			return true
		}
	}
	return false
}

// Unpin ends one use of the kernel.
func (k *Kernel) Unpin() {
	if k.pins.Add(-1) != 0 {
		return
	}
	if k.library != nil {
		_ = k.library.Close() // its user's work is done, and there is nothing to retry
	}
	k.cache.loaded.Add(-1)
}

// Stats returns the counts so far.
func (c *Cache) Stats() Stats {
	return Stats{c.hits.Load(), c.misses.Load(), c.compiles.Load(), c.evictions.Load(), c.loaded.Load(), time.Duration(c.compileTime.Load())}
}

// Close unloads every kernel, each as soon as it is no longer in use.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for k := range c.kernels {
		c.evict(k)
	}
	c.kernels = nil
}

package kernelcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/loader"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// rig is a compiler that logs its every start, waits while a file "gate" exists,
// and fails while a file "fail" does.
type rig struct {
	*testing.T
	dir   string
	store *Store
}

func newRig(t *testing.T) rig {
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ncd '%s'; echo >> log\nwhile [ -e gate ]; do sleep 0.01; done\n[ -e fail ] && exit 1\nexec cc \"$@\"\n", dir)
	check(t, os.WriteFile(filepath.Join(dir, "cc"), []byte(script), 0o700))
	return rig{t, dir, NewStore(filepath.Join(dir, "store"), 1<<20)}
}

var roomy = Limits{Kernels: 100, Bytes: 1 << 30}

func (r rig) cache(limits Limits, flags ...string) *Cache {
	c := New(testenv.Must(loader.Find(filepath.Join(r.dir, "cc"), flags)), r.store, limits)
	r.Cleanup(func() {
		if c.Close(); c.Stats().Loaded != 0 {
			r.Errorf("after Close: %+v", c.Stats())
		}
	})
	return c
}

func (r rig) starts() int {
	log, _ := os.ReadFile(filepath.Join(r.dir, "log"))
	return len(log)
}

func (r rig) set(name string) (unset func()) {
	check(r.T, os.WriteFile(filepath.Join(r.dir, name), nil, 0o600))
	return func() { check(r.T, os.Remove(filepath.Join(r.dir, name))) }
}

func get(ctx context.Context, c *Cache, n int) (*Kernel, Origin, error) {
	return c.Get(ctx, fmt.Sprintf("long f(void) { return %d; }", n), []string{"f"})
}

func (r rig) call(kernel *Kernel, want int) {
	if got := kernel.Functions[0].Call(loader.NewArgs()); int(got) != want {
		r.Errorf("kernel %d returns %d", want, got)
	}
	kernel.Unpin()
}

// use runs kernel n, which must come from origin if that is given.
func (r rig) use(c *Cache, n int, want Origin) {
	r.Helper()
	kernel, origin, err := get(r.Context(), c, n)
	if err != nil || want != "" && origin != want {
		r.Errorf("kernel %d: %q and error %v, want %q", n, origin, err, want)
	}
	if err == nil {
		r.call(kernel, n)
	}
}

func awaitWaiters(c *Cache, want int64) {
	for found := false; !found; runtime.Gosched() {
		c.mu.Lock()
		for _, request := range c.pending {
			found = request.waiters == want
		}
		c.mu.Unlock()
	}
}

func TestLeastRecentGoes(t *testing.T) {
	r := newRig(t)
	c := r.cache(Limits{Kernels: 2, Bytes: 1 << 30})
	for _, step := range []struct {
		n    int
		from Origin
	}{{1, Compiled}, {2, Compiled}, {1, FromMemory}, {3, Compiled}, {1, FromMemory}, {2, FromDisk}} {
		r.use(c, step.n, step.from)
	}
	if got := c.Stats(); got != (Stats{Hits: 2, Misses: 4, Compiles: 3, Evictions: 2, Loaded: 2, CompileTime: got.CompileTime}) {
		t.Errorf("%+v", got)
	}
	byBytes := r.cache(Limits{Kernels: 100, Bytes: c.bytes * 5 / 4})
	for n := range 3 {
		r.use(byBytes, n+1, FromDisk)
	}
	if got := byBytes.Stats(); got.Loaded != 2 || r.starts() != 3 {
		t.Errorf("%+v after %d processes", got, r.starts())
	}
}

func TestInUseStaysLoaded(t *testing.T) {
	mapped := func() int {
		maps, _ := os.ReadFile("/proc/self/maps")
		return strings.Count(string(maps), "taco-go-kernel")
	}
	r, before := newRig(t), mapped()
	c := r.cache(Limits{Kernels: 1, Bytes: 1 << 30})
	held, _, err := get(t.Context(), c, 1)
	check(t, err)
	r.use(c, 2, Compiled)
	if c.Close(); c.Stats().Loaded != 1 || held.Pin() {
		t.Errorf("%+v, or an evicted kernel could be pinned", c.Stats())
	}
	r.call(held, 1)
	if _, _, err := get(t.Context(), c, 1); !errors.Is(err, ErrClosed) || mapped() != before {
		t.Errorf("after Close: error %v, and %d mappings more", err, mapped()-before)
	}
}

// The cache is closed under them, so the waiters can get the kernel only from the one compile.
func TestConcurrentRequestsCompileOnce(t *testing.T) {
	r := newRig(t)
	c, open := r.cache(roomy), r.set("gate")
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { r.use(c, 1, "") })
	}
	awaitWaiters(c, 7)
	c.Close()
	open()
	if all.Wait(); r.starts() != 1 || c.Stats().Hits != 7 || c.Stats().Loaded != 0 {
		t.Errorf("%d compiles, %+v", r.starts(), c.Stats())
	}
}

func TestGivingUpSparesOthers(t *testing.T) {
	r := newRig(t)
	c, open := r.cache(roomy), r.set("gate")
	ctx, cancel := context.WithCancel(t.Context())
	var quitters, patient sync.WaitGroup
	for waiters := range int64(2) { // the first compiles, and the second waits
		quitters.Go(func() {
			if _, _, err := get(ctx, c, 1); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled request gives %v", err)
			}
		})
		awaitWaiters(c, waiters)
	}
	patient.Go(func() { r.use(c, 1, Compiled) })
	awaitWaiters(c, 2)
	cancel()
	quitters.Wait()
	open()
	patient.Wait()
}

func TestFailureIsSharedButNotKept(t *testing.T) {
	r := newRig(t)
	c, open, mend := r.cache(roomy), r.set("gate"), r.set("fail")
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			_, _, err := get(t.Context(), c, 1)
			if _, ok := errors.AsType[*loader.CompileError](err); !ok {
				t.Errorf("got %v", err)
			}
		})
	}
	awaitWaiters(c, 3)
	open()
	all.Wait()
	mend()
	if r.use(c, 1, Compiled); r.starts() != 2 {
		t.Errorf("%d compiles", r.starts())
	}
}

func TestCachesShareAStore(t *testing.T) {
	r := newRig(t)
	var all sync.WaitGroup
	for worker := range 4 {
		c := r.cache(Limits{Kernels: 1, Bytes: 1})
		all.Go(func() {
			for n := range 60 {
				r.use(c, (n+worker)%3, "")
			}
		})
	}
	all.Wait()
	if left := testenv.Must(os.ReadDir(r.store.Dir())); len(left) != 3 || r.starts() > 12 {
		t.Errorf("%d compiles left %v", r.starts(), left)
	}
	r.use(r.cache(roomy, "-O1"), 1, Compiled)
}

func TestOneSourceServesDifferentEntries(t *testing.T) {
	r := newRig(t)
	c := r.cache(roomy)
	for want, entry := range []string{"zero", "one"} {
		kernel, _, err := c.Get(t.Context(), "long zero(void) { return 0; } long one(void) { return 1; }", []string{entry})
		check(t, err)
		if got := kernel.Functions[0].Call(loader.NewArgs()); int(got) != want {
			t.Errorf("%s returns %d", entry, got)
		}
		kernel.Unpin()
	}
}

// panicky is a context that panics when it is asked anything.
type panicky struct{ context.Context }

func TestAPanicLeavesNoRequestPending(t *testing.T) {
	r := newRig(t)
	c := r.cache(roomy)
	func() {
		defer func() {
			if recover() == nil {
				t.Error("the context was never asked")
			}
		}()
		_, _, _ = get(panicky{}, c, 1)
	}()
	if len(c.pending) > 0 {
		t.Fatal("the next request would wait for ever")
	}
	r.use(c, 1, Compiled)
}

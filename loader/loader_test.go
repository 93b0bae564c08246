package loader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/taco-go/taco/internal/target"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// script returns a compiler that is a shell script, and checks in the end that
// nothing is left in the temporary folder.
func script(t *testing.T, body string) *Compiler {
	path, scratch := filepath.Join(t.TempDir(), "my cc"), t.TempDir()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", scratch)
	t.Cleanup(func() {
		if left := must(os.ReadDir(scratch)); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
	return must(Find(path, nil))
}

const realCompiler = `exec cc "$@"`

func returning(n int) string { return fmt.Sprintf("long f(void) { return %d; }", n) }

func TestCallDoesNotAllocate(t *testing.T) {
	library := must(Open(must(script(t, realCompiler).Compile(t.Context(), "long f(long *a, long *b) { return *a += *b; }"))))
	defer library.Close()
	a, b := int64(0), int64(2)
	f, args := must(library.Lookup("f")), NewArgs(unsafe.Pointer(&a), unsafe.Pointer(&b))
	if allocations := testing.AllocsPerRun(99, func() { f.Call(args) }); allocations != 0 || a != 200 {
		t.Errorf("%v allocations a call, and the sum is %d", allocations, a)
	}
	if _, err := library.Lookup("g"); err == nil {
		t.Error("found a function that does not exist")
	}
}

// Each library gets the descriptor that the one before it had, and that one is still loaded.
func TestNeverOldCode(t *testing.T) {
	compiler := script(t, realCompiler)
	images := [][]byte{must(compiler.Compile(t.Context(), returning(0))), must(compiler.Compile(t.Context(), returning(1)))}
	for _, open := range []func([]byte) (*Library, error){Open, openTemporary} {
		for n := range 70 {
			library := must(open(images[n%2]))
			defer library.Close()
			if got := must(library.Lookup("f")).Call(NewArgs()); int(got) != n%2 {
				t.Fatalf("library %d returns %d", n, got)
			}
		}
	}
}

func TestTruncatedLibrary(t *testing.T) {
	image := must(script(t, realCompiler).Compile(t.Context(), returning(1)))
	for _, size := range []int{0, 10, 100, 1000, len(image) / 2} {
		if _, err := Open(image[:size]); err == nil {
			t.Errorf("loaded the first %d bytes", size)
		}
	}
}

func TestFailuresAreQuoted(t *testing.T) {
	for body, want := range map[string][]string{
		realCompiler: {"exit status 1", "nonsense"},
		`touch "$TMPDIR/litter"; echo out of inodes >&2; exit 3`: {"exit status 3", "out of inodes"},
		"kill -9 $$":                   {"killed", "lack of memory"},
		"echo fine":                    {"exit status 0", "fine"},
		"yes | head -c 999999; exit 1": {"y\ny\n"},
	} {
		_, err := script(t, body).Compile(t.Context(), "#error nonsense\n")
		if _, ok := errors.AsType[*CompileError](err); !ok || len(err.Error()) > 10000 {
			t.Fatalf("%s: %.200v", body, err)
		}
		for _, part := range append(want, "my cc", "-shared") {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("%s: no %q in %v", body, part, err)
			}
		}
	}
}

func TestCancelEndsChildren(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	said := make(chan []byte)
	go func() {
		child := must(os.Open(pipe)) // waits for the child to start
		defer child.Close()
		cancel()
		said <- must(io.ReadAll(child))
	}()
	_, err := script(t, "(sleep 20; echo survived) > '"+pipe+"' & wait").Compile(ctx, "")
	if text := <-said; !errors.Is(err, context.Canceled) || len(text) > 0 {
		t.Errorf("the error is %v, and the child said %q", err, text)
	}
}

func TestUnusableTemporaryFolder(t *testing.T) {
	compiler := script(t, realCompiler)
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if _, err := compiler.Compile(t.Context(), returning(1)); err != nil {
		t.Error(err)
	}
}

func TestOnlyAbandonedFoldersGo(t *testing.T) {
	parent := t.TempDir()
	for name, age := range map[string]time.Duration{scratchPrefix + "1": 2 * time.Hour, scratchPrefix + "2": 0, scratchPrefix + "notes": 2 * time.Hour} {
		path := filepath.Join(parent, name)
		if err := errors.Join(os.Mkdir(path, 0o700), os.Chtimes(path, time.Time{}, time.Now().Add(-age))); err != nil {
			t.Fatal(err)
		}
	}
	removeAbandoned(parent)
	if left := must(os.ReadDir(parent)); len(left) != 2 || left[0].Name() != scratchPrefix+"2" {
		t.Errorf("left %v", left)
	}
}

func TestIdentity(t *testing.T) {
	compiler := script(t, realCompiler)
	path := compiler.command[0]
	if must(Find(path, nil)).Identity() != compiler.Identity() || !strings.Contains(compiler.Identity(), target.HostCPU().Features) || target.HostCPU().Features == "" {
		t.Errorf("the identity is unsteady, or lacks the processor: %q", compiler.Identity())
	}
	identities := []string{compiler.Identity(), must(Find(path, []string{"-O1"})).Identity(), script(t, realCompiler).Identity()}
	if err := os.Chtimes(path, time.Time{}, time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	identities = append(identities, must(Find(path, nil)).Identity())
	if slices.Sort(identities); len(slices.Compact(identities)) != 4 {
		t.Error("two different compilers share an identity")
	}
	if _, err := Find("/no/such/cc -O2", nil); !errors.Is(err, ErrNoCompiler) {
		t.Errorf("a missing compiler gives %v", err)
	}
}

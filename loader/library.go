package loader

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Library is a loaded shared library. It holds no file, and no descriptor.
type Library struct{ handle uintptr }

// Open loads the bytes of a shared library.
func Open(image []byte) (*Library, error) {
	if !isWhole(image) {
		return nil, errors.New("loading a kernel: the library is damaged")
	}
	library, first := openAnonymous(image)
	if first == nil {
		return library, nil
	}
	library, second := openTemporary(image)
	if second != nil {
		return nil, fmt.Errorf("loading a kernel: %w", errors.Join(first, second))
	}
	return library, nil
}

func openTemporary(image []byte) (*Library, error) {
	dir, err := makeScratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "kernel.so"), image, 0o500); err != nil {
		return nil, err
	}
	return load(dir, "kernel.so")
}

// loads counts the calls of load.
var loads atomic.Uint64

// load opens a file under a spelling of its path that has never been used. The
// linker knows libraries by their spelling, and would hand back an earlier one that
// had this descriptor's number, even one that was closed but refused to unload.
func load(dir, name string) (*Library, error) {
	serial := strings.NewReplacer("0", "/", "1", "/.").Replace(strconv.FormatUint(loads.Add(1), 2))
	// The linker keeps its error text for each thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(dir+serial+"/"+name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return &Library{handle}, nil
}

// Function is a C function. It must not be called once its library is closed.
type Function uintptr

// Lookup finds an exported function.
func (l *Library) Lookup(name string) (Function, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	address, err := purego.Dlsym(l.handle, name)
	return Function(address), err
}

// Close unloads the library.
func (l *Library) Close() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlclose(l.handle)
}

// Args is a list of pointer arguments that can be passed again without allocating.
type Args struct {
	pointers []unsafe.Pointer // keep what they point to alive, and on the heap, where it does not move
	words    []uintptr
}

// NewArgs returns a list of arguments.
func NewArgs(pointers ...unsafe.Pointer) *Args {
	args := &Args{pointers: pointers}
	for _, p := range pointers {
		args.words = append(args.words, uintptr(p))
	}
	return args
}

// Call calls the function, and returns its integer result if it has one.
func (f Function) Call(args *Args) uintptr {
	result, _, _ := purego.SyscallN(uintptr(f), args.words...)
	runtime.KeepAlive(args)
	return result
}

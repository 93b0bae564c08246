package loader

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Library is a loaded shared library.
type Library struct {
	handle uintptr
	file   *os.File // holds the private copy, and keeps its name from being used again
}

// Open loads the bytes of a shared library, which must be whole.
func Open(image []byte) (*Library, error) {
	library, err := openAnonymous(image)
	if err != nil {
		var fallback error
		if library, fallback = openTemporary(image); fallback != nil {
			return nil, fmt.Errorf("loading a kernel: %w", errors.Join(err, fallback))
		}
	}
	return library, nil
}

func openTemporary(image []byte) (*Library, error) {
	file, err := os.CreateTemp("", "taco-go-*.so")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	return load(file, file.Name(), image)
}

func load(file *os.File, path string, image []byte) (*Library, error) {
	if _, err := file.Write(image); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// The linker keeps its error text for each thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Library{handle, file}, nil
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
	return errors.Join(purego.Dlclose(l.handle), l.file.Close())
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

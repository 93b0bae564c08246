package mpi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

// The names under which each family installs its library. Intel MPI, MVAPICH and
// Cray MPICH have MPICH's binary interface.
var (
	openMPINames = []string{"libmpi.so.40", "libmpi.40.dylib"}
	mpichNames   = []string{"libmpich.so.12", "libmpi.so.12", "libmpi_cray.so.12", "libmpi.12.dylib"}
)

// library is a loaded MPI: its functions, and the constants that differ between the families.
type library struct {
	functions                               map[string]uintptr
	world, byteType, errorsReturn, noStatus uintptr
	anySource                               int
}

var functionNames = []string{"MPI_Init_thread", "MPI_Finalize", "MPI_Comm_rank", "MPI_Comm_size", "MPI_Comm_set_errhandler",
	"MPI_Error_string", "MPI_Ialltoall", "MPI_Iprobe", "MPI_Irecv", "MPI_Isend", "MPI_Test", "sched_yield"}

// unusable is the error that no library can be loaded.
type unusable struct{ error }

// candidates lists the libraries to try. Those in the folders that the user has put on the
// search path come first, under whichever name: the system's may have an earlier one.
func (l Launch) candidates() []string {
	if l.chosen != "" {
		return []string{l.chosen}
	}
	var paths []string
	for _, folder := range slices.Concat(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), filepath.SplitList(os.Getenv("DYLD_LIBRARY_PATH"))) {
		for _, name := range l.launcher.libraries {
			path := filepath.Join(folder, name)
			if _, err := os.Stat(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return append(paths, l.launcher.libraries...)
}

// load opens the first of the candidates that can be used.
func (l Launch) load() (*library, error) {
	var first error
	for _, name := range l.candidates() {
		lib, err := open(name)
		if err == nil {
			return lib, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, unusable{fmt.Errorf("%w; set %s to the path of the launcher's library, or use %[2]s=none to run without MPI", first, LibraryVariable)}
}

func open(name string) (*library, error) {
	// A library that is refused must not lend its symbols to the next one.
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	if !hasKnownABI(handle) {
		return nil, fmt.Errorf("%s has neither Open MPI's binary interface (%s) nor MPICH's (%s)", name, openMPINames[0], strings.Join(mpichNames[:2], ", "))
	}
	// Open MPI's plug-ins expect to find its symbols in the process.
	if handle, err = purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL); err != nil {
		return nil, err
	}
	return bind(name, handle)
}

// hasKnownABI reports whether a library takes the handles that bind gives it; any other would
// crash on them. Each family's mpi.h makes programs refer to a symbol of its own. A build
// of either for the standard ABI of MPI 5 may have that too, but gives the ABI's version.
func hasKnownABI(handle uintptr) bool {
	if getVersion, err := purego.Dlsym(handle, "MPI_Abi_get_version"); err == nil {
		var major, minor int32
		if purego.SyscallN(getVersion, uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor))); major > 0 {
			return false
		}
	}
	return slices.ContainsFunc([]string{"ompi_mpi_comm_world", "MPIR_Dup_fn"}, func(symbol string) bool {
		_, err := purego.Dlsym(handle, symbol)
		return err == nil
	})
}

func bind(name string, handle uintptr) (*library, error) {
	var missing error
	symbol := func(symbol string) uintptr {
		address, err := purego.Dlsym(handle, symbol)
		if err != nil && missing == nil {
			missing = fmt.Errorf("%s is not an MPI 3 library: it has no %s", name, symbol)
		}
		return address
	}
	// MPICH's handles are integers that its binary interface fixes; Open MPI's are addresses.
	lib := &library{world: 0x44000000, byteType: 0x4c00010d, errorsReturn: 0x54000001, noStatus: 1, anySource: -2}
	if world, err := purego.Dlsym(handle, "ompi_mpi_comm_world"); err == nil {
		lib = &library{world: world, byteType: symbol("ompi_mpi_byte"), errorsReturn: symbol("ompi_mpi_errors_return"), anySource: -1}
	}
	lib.functions = map[string]uintptr{}
	for _, function := range functionNames {
		lib.functions[function] = symbol(function)
	}
	return lib, missing
}

// call calls a function that returns an MPI error code.
//
//go:uintptrescapes
func (l *library) call(function string, args ...uintptr) error {
	code, _, _ := purego.SyscallN(l.functions[function], args...)
	if int32(code) == 0 {
		return nil
	}
	text, length := make([]byte, 1024), new(int32)
	purego.SyscallN(l.functions["MPI_Error_string"], code, uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(length)))
	runtime.KeepAlive(length)
	reason, _, _ := bytes.Cut(text, []byte{0})
	return errors.New(function + " failed: " + string(reason))
}

package mpi

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

// LibraryVariable names the environment variable that holds the path of the MPI
// library, or "none" to make each process work alone.
const LibraryVariable = "TACO_MPI_LIBRARY"

// The names under which each family installs its library. Intel MPI, MVAPICH and
// Cray MPICH have MPICH's binary interface.
var (
	openMPINames = []string{"libmpi.so.40", "libmpi.40.dylib"}
	mpichNames   = []string{"libmpich.so.12", "libmpi.so.12", "libmpi_cray.so.12", "libmpi.12.dylib"}
)

// launchers lists the variables in which each launcher tells a process its place, and
// the libraries that can talk to that launcher. Slurm is last, since an
// mpiexec inside one of its steps inherits its variables.
var launchers = []struct {
	size, rank string
	libraries  []string
}{
	{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", openMPINames},
	{"PMI_SIZE", "PMI_RANK", slices.Concat(mpichNames, openMPINames)},
	{"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", slices.Concat(openMPINames, mpichNames)},
}

// Launch is what a launcher has told this process.
type Launch struct {
	size      int
	first     bool
	libraries []string
}

// Launched reports whether a launcher started this process as one of several.
func Launched() (Launch, bool) {
	for _, launcher := range launchers {
		size, err := strconv.Atoi(os.Getenv(launcher.size))
		if err != nil {
			continue
		}
		launch, chosen := Launch{size, os.Getenv(launcher.rank) == "0", launcher.libraries}, os.Getenv(LibraryVariable)
		if chosen != "" {
			launch.libraries = []string{chosen}
		}
		return launch, size > 1 && chosen != "none"
	}
	return Launch{}, false
}

// IsFirst reports whether this process is to be rank 0.
func (l Launch) IsFirst() bool { return l.first }

// library is a loaded MPI: its functions, and the constants that differ between the families.
type library struct {
	functions                               map[string]uintptr
	world, byteType, errorsReturn, noStatus uintptr
	anySource                               int
}

var functionNames = []string{"MPI_Init_thread", "MPI_Finalize", "MPI_Comm_rank", "MPI_Comm_size", "MPI_Comm_set_errhandler",
	"MPI_Error_string", "MPI_Ialltoall", "MPI_Iprobe", "MPI_Irecv", "MPI_Isend", "MPI_Test", "sched_yield"}

// load opens the first of the libraries that the system has.
func (l Launch) load() (*library, error) {
	var reasons []error
	for _, name := range l.libraries {
		// Open MPI's plug-ins expect to find its symbols in the process.
		handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL)
		if err == nil {
			return bind(name, handle)
		}
		reasons = append(reasons, err)
	}
	return nil, fmt.Errorf("an MPI launcher started %d processes, but none of %s can be loaded (%w); set %s to the library's path",
		l.size, strings.Join(l.libraries, ", "), reasons[0], LibraryVariable)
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

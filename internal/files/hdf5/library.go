// Package hdf5 reads and writes HDF5 files through the system's libhdf5, which is
// loaded when it is first needed, with no cgo.
//
// Most builds of the library are not safe for threads, and the others keep their errors
// by thread, so every use of it is a session: one at a time, on one thread. A file can
// name other files to take its data from, and those are never opened.
package hdf5

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// LibraryVariable names the environment variable that holds the path of the library to use, or "none".
const LibraryVariable = "TACO_HDF5_LIBRARY"

// Magic starts an HDF5 file, unless a block of the user's precedes it.
const Magic = "\x89HDF\r\n\x1a\n"

// id is the library's hid_t. One that is negative reports a failure.
type id = int64

// byDefault stands for default properties, for the thread's errors, or for all of a dataspace.
const byDefault = 0

// functions holds the library's functions under their own names, which no release since 1.10 has changed.
//
//nolint:revive // the names are the symbols that bind looks up
type functions struct {
	H5open            func() int32
	H5get_libversion  func(major, minor, release *uint32) int32
	H5allocate_memory func(size uintptr, zeroed bool) *byte
	H5free_memory     func(*byte) int32

	H5Aexists    func(object id, name string) int32
	H5Aopen      func(object id, name string, access id) id
	H5Acreate2   func(object id, name string, datatype, space, creation, access id) id
	H5Aget_type  func(id) id
	H5Aget_space func(id) id
	H5Aread      func(attribute, datatype id, to unsafe.Pointer) int32
	H5Awrite     func(attribute, datatype id, from string) int32

	H5Dcreate2          func(group id, name string, datatype, space, links, creation, access id) id
	H5Dget_type         func(id) id
	H5Dget_space        func(id) id
	H5Dget_create_plist func(id) id
	H5Dread             func(dataset, datatype, inMemory, inFile, transfer id, to *byte) int32
	H5Dwrite            func(dataset, datatype, inMemory, inFile, transfer id, from *byte) int32

	H5Eset_auto2 func(stack id, print, data uintptr) int32
	H5Ewalk2     func(stack id, direction int32, visit, data uintptr) int32

	H5Fopen   func(path string, flags uint32, access id) id
	H5Fcreate func(path string, flags uint32, creation, access id) id

	H5Idec_ref  func(id) int32
	H5Iget_type func(id) int32

	H5Lexists          func(group id, name string, access id) int32
	H5Lget_name_by_idx func(location id, group string, index, order int32, n uint64, name *byte, size uintptr, access id) int64
	H5Oopen            func(group id, name string, access id) id

	H5Pcreate              func(class id) id
	H5Pget_external_count  func(id) int32
	H5Pget_filter2         func(list id, n uint32, flags, count, values, size uintptr, name *byte, configuration uintptr) int32
	H5Pget_layout          func(id) int32
	H5Pget_nfilters        func(id) int32
	H5Pset_cache           func(list id, unused int32, slots, bytes uintptr, preemption float64) int32
	H5Pset_elink_cb        func(list id, allow, data uintptr) int32
	H5Pset_obj_track_times func(list id, track bool) int32

	H5Screate                    func(class int32) id
	H5Screate_simple             func(order int32, dims, greatest *int64) id
	H5Sget_simple_extent_dims    func(space id, dims, greatest *int64) int32
	H5Sget_simple_extent_npoints func(id) int64
	H5Sselect_hyperslab          func(space id, operator int32, start, stride, count, block *int64) int32

	H5Tcopy             func(id) id
	H5Tget_class        func(id) int32
	H5Tget_member_class func(datatype id, n uint32) int32
	H5Tget_member_index func(datatype id, name string) int32
	H5Tget_native_type  func(datatype id, direction int32) id
	H5Tget_nmembers     func(id) int32
	H5Tget_sign         func(id) int32
	H5Tget_size         func(id) uintptr
	H5Tis_variable_str  func(id) int32
	H5Tset_size         func(datatype id, size uintptr) int32

	H5Zregister     func(*filterClass) int32
	H5Zfilter_avail func(filter int32) int32
}

// library is a loaded libhdf5.
type library struct {
	functions
	handle uintptr
	// These are Go functions for C to call.
	keepReason, refuseLink uintptr

	turn   sync.Mutex
	reason string // of the last failure
}

// candidates lists the libraries to try, the newest first. Debian has names of its own.
func candidates() (names []string) {
	switch chosen := os.Getenv(LibraryVariable); {
	case chosen == "none":
		return nil
	case chosen != "":
		return []string{chosen}
	case runtime.GOOS == "darwin":
		return []string{"libhdf5.dylib", "/opt/homebrew/lib/libhdf5.dylib"}
	}
	for _, version := range []string{".320", ".310", ".200", ".103", ".102", ".101", ".100", ""} {
		names = append(names, "libhdf5_serial.so"+version, "libhdf5.so"+version)
	}
	return names
}

var loaded = sync.OnceValues(func() (*library, error) { return load(candidates()) })

// Available returns why no file can be opened, or nil.
func Available() error {
	_, err := loaded()
	return err
}

// load opens the first of the libraries that can be used.
func load(names []string) (*library, error) {
	if len(names) == 0 {
		return nil, fmt.Errorf("HDF5 files are refused, since %s is none", LibraryVariable)
	}
	var fault error
	for _, name := range names {
		handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if err == nil {
			l := &library{handle: handle}
			if fault = l.bind(name); fault == nil {
				return l, nil
			}
		} else if len(names) == 1 {
			fault = err
		}
	}
	return nil, fmt.Errorf("HDF5 files need libhdf5 1.10 or later, and %w; install the package hdf5-tools on Debian or Ubuntu, or hdf5 elsewhere, or set %s to the library's path",
		cmp.Or(fault, errors.New("none was found")), LibraryVariable)
}

func (l *library) bind(name string) error {
	for field, function := range reflect.ValueOf(&l.functions).Elem().Fields() {
		address, err := purego.Dlsym(l.handle, field.Name)
		if err != nil {
			return fmt.Errorf("%s has no %s", name, field.Name)
		}
		purego.RegisterFunc(function.Addr().Interface(), address)
	}
	var major, minor, release uint32
	if l.H5get_libversion(&major, &minor, &release); major == 1 && minor < 10 { // whose hid_t is narrower
		return fmt.Errorf("%s is version 1.%d", name, minor)
	}
	if l.H5open() < 0 || !l.registerLZF() {
		return fmt.Errorf("%s does not start", name)
	}
	l.keepReason = purego.NewCallback(func(n uint32, e *failure, _ uintptr) int32 {
		if n == 0 && l.reason == "" {
			l.reason = unix.BytePtrToString(e.description)
		}
		return 0
	})
	l.refuseLink = purego.NewCallback(func() int32 {
		l.reason = "it is a link to another file, and those are not followed"
		return -1
	})
	return nil
}

// failure is the library's H5E_error2_t.
type failure struct {
	_           [3]id
	_           uint32
	_           [2]*byte
	description *byte
}

// constant returns a predefined type or class, such as H5T_STD_I8LE.
func (l *library) constant(name string) id {
	address, err := purego.Dlsym(l.handle, name+"_g")
	if err != nil {
		return -1
	}
	return **(**id)(unsafe.Pointer(&address))
}

// session is a run of calls. It keeps the first error; the library refuses the negative
// identifiers that follow from it, so that a run reads as a list of its steps.
type session struct {
	*library
	err       error
	temporary []id
}

// use runs a session.
func use(run func(*session)) error {
	l, err := loaded()
	if err != nil {
		return err
	}
	l.turn.Lock()
	defer l.turn.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	l.H5Eset_auto2(byDefault, 0, 0) // or it prints its errors
	l.reason = ""
	s := &session{library: l}
	run(s)
	s.close(s.temporary)
	return s.err
}

// check records why a call has just returned a negative number, if it has.
func check[T int32 | int64](s *session, result T) T {
	const innermostFirst = 0
	if result < 0 && s.err == nil {
		s.H5Ewalk2(byDefault, innermostFirst, s.keepReason, 0)
		s.err = errors.New(cmp.Or(s.reason, "libhdf5 failed"))
	}
	return result
}

// fail records an error, unless there has been one.
func (s *session) fail(err error) { s.err = cmp.Or(s.err, err) }

// own checks a new identifier, and closes it when the session ends.
func (s *session) own(opened id) id {
	if check(s, opened) >= 0 {
		s.temporary = append(s.temporary, opened)
	}
	return opened
}

func (s *session) close(ids []id) {
	for _, opened := range slices.Backward(ids) {
		check(s, s.H5Idec_ref(opened))
	}
}

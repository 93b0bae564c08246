package hdf5

import (
	"errors"
	"fmt"
	"path"
	"unsafe"

	"golang.org/x/sys/unix"
)

// File is a file that is open for reading.
type File struct {
	Root   *Object
	links  id // the properties with which links are followed
	opened []id
}

// Object is a group or a dataset. It is valid until its file is closed.
type Object struct {
	Path      string // within the file, from "/"
	IsDataset bool

	file *File
	id   id
}

// Open opens a file.
func Open(path string) (*File, error) {
	// A dataset keeps a few chunks, however large, so that reading it in order expands each once.
	const readOnly, cachedChunks, cachedBytes = 0, 3, 1 << 40
	if err := Available(); err != nil {
		return nil, err
	}
	f := new(File)
	err := use(func(s *session) {
		access := s.own(s.H5Pcreate(s.constant("H5P_CLS_FILE_ACCESS_ID")))
		check(s, s.H5Pset_cache(access, 0, cachedChunks, cachedBytes, 0))
		f.links = f.keep(s, s.H5Pcreate(s.constant("H5P_CLS_LINK_ACCESS_ID")))
		check(s, s.H5Pset_elink_cb(f.links, s.refuseLink, 0))
		f.Root = f.open(s, f.keep(s, s.H5Fopen(path, readOnly, access)), "/", "/")
	})
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("it does not open as an HDF5 file: %w", err)
	}
	return f, nil
}

// keep checks a new identifier, and closes it with the file.
func (f *File) keep(s *session, opened id) id {
	if check(s, opened) >= 0 {
		f.opened = append(f.opened, opened)
	}
	return opened
}

func (f *File) open(s *session, group id, name, path string) *Object {
	const dataset = 5 // H5I_DATASET
	opened := f.keep(s, s.H5Oopen(group, name, f.links))
	return &Object{Path: path, IsDataset: s.H5Iget_type(opened) == dataset, file: f, id: opened}
}

// Close closes the file and its objects.
func (f *File) Close() {
	_ = use(func(s *session) { s.close(f.opened) }) // nothing was written
	f.opened = nil
}

// use runs a session whose error names a part of the object.
func (o *Object) use(part string, run func(*session)) error {
	if err := use(run); err != nil {
		return fmt.Errorf("%s: %w", path.Join(o.Path, part), err)
	}
	return nil
}

// Has reports whether a group has a member, which may lie in groups of its own.
func (o *Object) Has(name string) (has bool) {
	_ = use(func(s *session) { has = s.H5Lexists(o.id, name, o.file.links) > 0 })
	return has
}

// Member opens a group's member.
func (o *Object) Member(name string) (member *Object, err error) {
	err = o.use(name, func(s *session) { member = o.file.open(s, o.id, name, path.Join(o.Path, name)) })
	return member, err
}

// Members returns the first names in a group, in alphabetical order.
func (o *Object) Members(most int) (names []string) {
	const byName, ascending = 0, 0
	name := make([]byte, 1024)
	_ = use(func(s *session) { // a failure is the end of the list
		for len(names) < most && s.H5Lget_name_by_idx(o.id, ".", byName, ascending, uint64(len(names)), &name[0], uintptr(len(name)), byDefault) >= 0 {
			names = append(names, unix.ByteSliceToString(name))
		}
	})
	return names
}

// HasAttribute reports whether the object has an attribute.
func (o *Object) HasAttribute(name string) (has bool) {
	_ = use(func(s *session) { has = s.H5Aexists(o.id, name) > 0 })
	return has
}

// attribute opens an attribute, and returns how many elements it has.
func (o *Object) attribute(s *session, name string) (attribute id, count int64) {
	attribute = s.own(s.H5Aopen(o.id, name, byDefault))
	return attribute, check(s, s.H5Sget_simple_extent_npoints(s.own(s.H5Aget_space(attribute))))
}

// Text returns an attribute that is one string, of either a fixed or a variable length.
func (o *Object) Text(name string) (text string, err error) {
	const longest = 16 << 20
	err = o.use(name, func(s *session) {
		attribute, count := o.attribute(s, name)
		datatype := s.own(s.H5Aget_type(attribute))
		switch size := s.H5Tget_size(datatype); {
		case count != 1 || s.H5Tget_class(datatype) != stringClass || size > longest:
			s.fail(errors.New("expected an attribute that is a string"))
		case s.H5Tis_variable_str(datatype) > 0:
			var held *byte
			check(s, s.H5Aread(attribute, datatype, unsafe.Pointer(&held)))
			text = unix.BytePtrToString(held)
			s.H5free_memory(held)
		default:
			held := make([]byte, size+1)
			check(s, s.H5Aread(attribute, datatype, unsafe.Pointer(&held[0])))
			text = unix.ByteSliceToString(held)
		}
	})
	return text, err
}

// Integers returns an attribute that is a few numbers, such as a shape.
func (o *Object) Integers(name string) (integers []int64, err error) {
	err = o.use(name, func(s *session) {
		attribute, count := o.attribute(s, name)
		if count < 1 || count > maxOrder {
			s.fail(fmt.Errorf("expected an attribute that is a few integers, found %d elements", count))
			return
		}
		integers = make([]int64, count)
		check(s, s.H5Aread(attribute, s.constant("H5T_STD_I64LE"), unsafe.Pointer(&integers[0])))
	})
	return integers, err
}

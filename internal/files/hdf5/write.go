package hdf5

import (
	"unsafe"

	"github.com/taco-go/taco/internal/storage"
)

// Vector is a dataset to be written. Its elements are not complex, and a bool becomes a byte.
type Vector struct {
	Name     string
	Elements storage.Array
}

// Write replaces a file with one whose root has the vectors, and one attribute that is a string.
func Write(path, attribute, text string, vectors []Vector) error {
	const truncate, scalarSpace = 2, 0 // H5F_ACC_TRUNC, H5S_SCALAR
	return use(func(s *session) {
		file := s.own(s.H5Fcreate(path, truncate, s.timeless("H5P_CLS_FILE_CREATE_ID"), byDefault))
		datatype := s.own(s.H5Tcopy(s.constant("H5T_C_S1")))
		check(s, s.H5Tset_size(datatype, uintptr(len(text)+1)))
		created := s.own(s.H5Acreate2(file, attribute, datatype, s.own(s.H5Screate(scalarSpace)), byDefault, byDefault))
		check(s, s.H5Awrite(created, datatype, text))
		for _, v := range vectors {
			s.write(file, v)
		}
	})
}

func (s *session) write(file id, v Vector) {
	length, datatype := int64(v.Elements.Len()), s.datatype(v.Elements.Type)
	space := s.own(s.H5Screate_simple(1, &length, nil))
	dataset := s.own(s.H5Dcreate2(file, v.Name, datatype, space, byDefault, s.timeless("H5P_CLS_DATASET_CREATE_ID"), byDefault))
	if length > 0 {
		check(s, s.H5Dwrite(dataset, datatype, byDefault, byDefault, byDefault, unsafe.SliceData(v.Elements.Bytes)))
	}
}

// timeless returns properties that record no times, so that the same data gives the same bytes.
func (s *session) timeless(class string) id {
	properties := s.own(s.H5Pcreate(s.constant(class)))
	check(s, s.H5Pset_obj_track_times(properties, false))
	return properties
}

package hdf5

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// maxOrder is the library's H5S_MAX_RANK.
const maxOrder = 32

// These are among the library's H5T_class_t.
const (
	integerClass  = 0
	floatClass    = 1
	stringClass   = 3
	bitfieldClass = 4
	compoundClass = 6
	enumClass     = 8
)

// Dataset is an array of numbers, whose last index runs fastest.
type Dataset struct {
	*Object
	Shape []int64
	Type  scalar.Type

	inMemory id // the library's name for Type
}

// Dataset returns the object as an array of numbers, if it is one.
func (o *Object) Dataset() (*Dataset, error) {
	if !o.IsDataset {
		return nil, fmt.Errorf("%s: expected a dataset, found a group", o.Path)
	}
	d := &Dataset{Object: o}
	return d, o.use("", func(s *session) {
		// A virtual dataset opens its sources for the sake of its shape.
		if s.checkStorage(s.own(s.H5Dget_create_plist(o.id))); s.err != nil {
			return
		}
		space, dims := s.own(s.H5Dget_space(o.id)), make([]int64, maxOrder)
		d.Shape = dims[:max(check(s, s.H5Sget_simple_extent_dims(space, &dims[0], nil)), 0)]
		if s.fail(storage.CheckDims(d.Shape)); len(d.Shape) == 0 && s.H5Sget_simple_extent_npoints(space) == 0 {
			d.Shape = []int64{0}
		}
		d.Type, d.inMemory = s.elementType(s.own(s.H5Dget_type(o.id)))
		o.file.keep(s, d.inMemory)
	})
}

// HoldsNumbers reports whether the object is a dataset of an element type, however it is stored.
func (o *Object) HoldsNumbers() bool {
	return use(func(s *session) {
		_, inMemory := s.elementType(s.own(s.H5Dget_type(o.id)))
		s.own(inMemory)
	}) == nil
}

// checkStorage refuses a dataset that lies in other files, or that cannot be expanded.
func (s *session) checkStorage(properties id) {
	const virtual = 3 // H5D_VIRTUAL
	if s.H5Pget_layout(properties) == virtual || s.H5Pget_external_count(properties) > 0 {
		s.fail(errors.New("its data lies in other files, and those are not opened; copy it into one, as h5repack does for a contiguous layout"))
	}
	name := make([]byte, 64)
	for n := range s.H5Pget_nfilters(properties) {
		filter := check(s, s.H5Pget_filter2(properties, uint32(n), 0, 0, 0, uintptr(len(name)), &name[0], 0))
		if s.H5Zfilter_avail(filter) <= 0 {
			s.fail(fmt.Errorf("libhdf5 has no plug-in for the filter %q (number %d); install one and name its folder in HDF5_PLUGIN_PATH, or save the file with gzip",
				unix.ByteSliceToString(name), filter))
		}
	}
}

// elementType returns the type to read a dataset in, and a new identifier for that. A bool
// is an enumeration to h5py and a bit field to Julia, and a complex number is a record of two floats.
func (s *session) elementType(stored id) (scalar.Type, id) {
	const unsigned = 0 // H5T_SGN_NONE
	var t scalar.Type
	switch class, size := s.H5Tget_class(stored), int(s.H5Tget_size(stored)); {
	case class == floatClass && size <= 4:
		return scalar.Float32, s.H5Tcopy(s.datatype(scalar.Float32))
	case class == floatClass:
		return scalar.Float64, s.H5Tcopy(s.datatype(scalar.Float64))
	case class == integerClass && s.H5Tget_sign(stored) == unsigned:
		t = scalar.Sized(scalar.Unsigned, size)
	case class == integerClass:
		t = scalar.Sized(scalar.Signed, size)
	case class == bitfieldClass || class == enumClass && s.hasMembers(stored, "FALSE", "TRUE"):
		t = scalar.Bool
	case class == compoundClass && s.isComplex(stored):
		t = scalar.Sized(scalar.Complex, size)
	}
	native := check(s, s.H5Tget_native_type(stored, byDefault))
	if t == 0 || uintptr(t.Size()) != s.H5Tget_size(native) {
		s.err = errors.New("expected numbers, found text, records or another type")
	}
	return t, native
}

func (s *session) isComplex(record id) bool {
	return (s.hasMembers(record, "r", "i") || s.hasMembers(record, "real", "imag")) &&
		s.H5Tget_member_class(record, 0) == floatClass && s.H5Tget_member_class(record, 1) == floatClass
}

// hasMembers reports whether a record or an enumeration has just these two members, in order.
func (s *session) hasMembers(datatype id, first, second string) bool {
	return s.H5Tget_nmembers(datatype) == 2 && s.H5Tget_member_index(datatype, first) == 0 && s.H5Tget_member_index(datatype, second) == 1
}

// datatype returns the library's name for a type that is not complex.
func (s *session) datatype(t scalar.Type) id {
	family := map[scalar.Kind]string{scalar.Boolean: "STD_U", scalar.Unsigned: "STD_U", scalar.Signed: "STD_I", scalar.Floating: "IEEE_F"}[t.Kind()]
	return s.constant(fmt.Sprintf("H5T_%s%dLE", family, 8*t.Size()))
}

// Rows returns the first extent, or 1 for a scalar.
func (d *Dataset) Rows() int64 {
	if len(d.Shape) == 0 {
		return 1
	}
	return d.Shape[0]
}

// RowLength returns how many elements share a first index.
func (d *Dataset) RowLength() int64 { return memory.Product(d.Shape[min(1, len(d.Shape)):]...) }

// Read returns the elements whose first index lies in [begin, end).
func (d *Dataset) Read(ctx context.Context, budget *memory.Budget, begin, end int64) (storage.Array, error) {
	const piece = 64 << 20 // bytes between looks at ctx
	values, err := storage.NewArray(budget, d.Type, memory.Product(end-begin, d.RowLength()))
	if err != nil || values.Len() == 0 {
		return values, err
	}
	rowSize := d.RowLength() * int64(d.Type.Size())
	for to := range slices.Chunk(values.Bytes, int(max(piece/rowSize, 1)*rowSize)) {
		rows := int64(len(to)) / rowSize
		if err := ctx.Err(); err != nil {
			return values, err
		}
		if err := d.use("", func(s *session) { d.read(s, begin, rows, to) }); err != nil {
			return values, err
		}
		begin += rows
	}
	for n := 0; d.Type == scalar.Bool && n < len(values.Bytes); n++ {
		values.Bytes[n] = min(values.Bytes[n], 1)
	}
	return values, nil
}

func (d *Dataset) read(s *session, first, rows int64, to []byte) {
	const replace = 0 // H5S_SELECT_SET
	var inMemory, inFile id = byDefault, byDefault
	if len(d.Shape) > 0 {
		start, count := make([]int64, len(d.Shape)), slices.Clone(d.Shape)
		start[0], count[0] = first, rows
		inMemory, inFile = s.own(s.H5Screate_simple(int32(len(count)), &count[0], nil)), s.own(s.H5Dget_space(d.id))
		check(s, s.H5Sselect_hyperslab(inFile, replace, &start[0], nil, &count[0], nil))
	}
	if s.err == nil {
		check(s, s.H5Dread(d.id, d.inMemory, inMemory, inFile, byDefault, unsafe.SliceData(to)))
	}
}

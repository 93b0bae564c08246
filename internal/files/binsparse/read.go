package binsparse

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// File is an open tensor, of which only the headers have been read. The tensors
// that it gives stay valid after Close.
type File struct {
	Dims   []int64
	Format storage.Format
	Type   scalar.Type
	Fill   scalar.Value
	Stored int64
	// Structure is empty, or says that one triangle stands for both, as "symmetric_lower" does.
	Structure string

	iso               bool     // one value stands for all
	pointers, indices []*Array // by level; nil where it keeps none
	values            *Array
	folder            *folder // if that is the container
}

// OpenIn opens the tensor that a descriptor, which messages call name, describes.
func OpenIn(budget *memory.Budget, container Container, name, descriptor string) (*File, error) {
	d, err := parseDescriptor(descriptor)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f := &File{Dims: d.Shape, Structure: d.Structure}
	if f.Format, err = d.format(); err == nil {
		f.Type, f.iso, err = valueType(d.DataTypes["values"])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err := f.openArrays(budget, container, d.Fill); err != nil {
		return nil, err
	}
	if d.Stored != nil && *d.Stored != f.Stored {
		return nil, fmt.Errorf("%s states %d stored values, but the levels have %d", name, *d.Stored, f.Stored)
	}
	return f, nil
}

// OpenCompressed opens a CSR or CSC matrix whose arrays come with no descriptor.
func OpenCompressed(dims []int64, format storage.Format, pointers, indices, values *Array) (*File, error) {
	if len(dims) != 2 {
		return nil, fmt.Errorf("expected the shape of a matrix, found %s", storage.Shape(dims))
	}
	if err := storage.CheckDims(dims); err != nil {
		return nil, err
	}
	f := &File{Dims: dims, Format: format, Type: values.Type, Fill: scalar.Zero(values.Type),
		pointers: []*Array{nil, pointers}, indices: []*Array{nil, indices}, values: values}
	return f, f.checkLengths()
}

func (f *File) openArrays(budget *memory.Budget, container Container, filled bool) (err error) {
	open := func(name string, wanted bool) (a *Array) {
		if wanted && err == nil {
			a, err = container(name)
		}
		return a
	}
	for level := range f.Dims {
		f.pointers = append(f.pointers, open(pointersName(level), hasPointers(f.Format, level)))
		f.indices = append(f.indices, open(indicesName(level), f.Format.Kind(level).HasCrd()))
	}
	f.values, f.Fill = open("values", true), scalar.Zero(f.Type)
	if fill := open("fill_value", filled); fill != nil {
		var one storage.Array
		if one, err = f.loadValues(budget, fill, 0, 1); err == nil {
			f.Fill = one.At(0)
		}
	}
	if err != nil {
		return err
	}
	return f.checkLengths()
}

// checkLengths makes sure that the slabs, taken together, leave nothing out.
func (f *File) checkLengths() error {
	f.Stored = 1
	for level, crd := range f.indices {
		switch pos := f.pointers[level]; {
		case crd == nil:
			f.Stored = memory.Product(f.Stored, f.extent(level))
			continue
		case pos != nil:
			if err := pos.checkBounds(f.Stored, crd.Length); err != nil {
				return err
			}
		case crd.Length != f.Format.Kind(level).Nodes(f.Stored, crd.Length, f.extent(level)):
			return fmt.Errorf("%s: expected %d indices, found %d", crd.Name, f.Stored, crd.Length)
		}
		f.Stored = crd.Length
	}
	if found := memory.Product(f.values.Length, int64(f.values.Type.Size())) / int64(f.Type.Size()); !f.iso && found != f.Stored {
		return fmt.Errorf("%s: expected %d values of type %v, found the bytes of %d", f.values.Name, f.Stored, f.Type, found)
	}
	return nil
}

// checkBounds makes sure that an array bounds so many fibers, which cover so many indices.
func (a *Array) checkBounds(fibers, indices int64) error {
	if a.Length-1 == fibers {
		first, early := a.index(0)
		last, late := a.index(fibers)
		if err := cmp.Or(early, late); err != nil || first == 0 && last == indices {
			return err
		}
	}
	return fmt.Errorf("%s: expected %d fibers' bounds, from 0 to the %d indices", a.Name, fibers, indices)
}

// Close closes a folder's files. Any other container is its caller's to close.
func (f *File) Close() {
	if f.folder != nil {
		f.folder.close()
	}
}

func (f *File) extent(level int) int64 { return f.Dims[f.Format.Mode(level)] }

// position returns where the first level's coordinates from coordinate on begin.
func (f *File) position(coordinate int64) int64 {
	switch crd := f.indices[0]; {
	case crd == nil || coordinate == 0:
		return coordinate
	case coordinate >= f.extent(0):
		return crd.Length
	default:
		return int64(sort.Search(int(crd.Length), func(n int) bool { return crd.at(int64(n)) >= coordinate }))
	}
}

// EntriesBefore returns how many entries have a first level's coordinate below
// coordinate. It reads a few numbers, and trusts them: the answer is for planning.
func (f *File) EntriesBefore(coordinate int64) int64 {
	position := f.position(coordinate)
	for level := 1; level < len(f.Dims); level++ {
		if pos := f.pointers[level]; pos != nil {
			position = pos.at(position)
		} else if f.indices[level] == nil {
			position *= f.extent(level)
		}
	}
	return position
}

// Tensor returns the whole tensor, validated. A sparse one with a single value is a pattern.
func (f *File) Tensor(env storage.Env) (*storage.Tensor, error) {
	if len(f.Dims) == 0 {
		return f.finish(env, &storage.Tensor{}, 0, 1)
	}
	t, low, high, err := f.index(env, 0, f.extent(0))
	if err != nil {
		return nil, err
	}
	if f.iso && !f.Format.IsDense() && t.ValidateIndex() == nil {
		t.Fill, t.ReadOnly = f.Fill, true
		if t.Values, err = f.loadValues(env.Budget, f.values, 0, 1); err == nil && (f.Type != scalar.Bool || t.Values.Bytes[0] <= 1) {
			t.NarrowPositions(env.Budget)
			return t.Restructured(env, storage.Structure{Pattern: true}), nil
		}
	}
	return f.finish(env, t, low, high)
}

// Slab returns the part whose first level's coordinates lie in [begin, end), validated.
// They count from begin in it.
func (f *File) Slab(env storage.Env, begin, end int64) (*storage.Tensor, error) {
	t, low, high, err := f.index(env, begin, end)
	if err != nil {
		return nil, err
	}
	return f.finish(env, t, low, high)
}

// index returns a slab that has no values yet, and the range of those.
func (f *File) index(env storage.Env, begin, end int64) (t *storage.Tensor, low, high int64, err error) {
	t = &storage.Tensor{Dims: slices.Clone(f.Dims), Format: f.Format, Levels: make([]storage.Level, len(f.Dims))}
	t.Dims[f.Format.Mode(0)] = end - begin
	low, high = f.position(begin), f.position(end)
	for level := range t.Levels {
		l := &t.Levels[level]
		switch pos := f.pointers[level]; {
		case pos != nil:
			bounds, err := pos.indices(env.Budget, low, high+1, scalar.Int64)
			if err != nil {
				return nil, 0, 0, err
			}
			low, high = bounds.Int(0), bounds.Int(bounds.Len()-1)
			l.Pos = rebased(bounds, low)
		case level == 0 && f.indices[0] != nil:
			l.Pos = storage.OneFiber(high - low)
		case level > 0 && f.indices[level] == nil:
			low, high = low*f.extent(level), high*f.extent(level)
		}
		if crd := f.indices[level]; crd != nil {
			if l.Crd, err = crd.indices(env.Budget, low, high, storage.CoordinateType(f.extent(level))); err != nil {
				return nil, 0, 0, err
			}
		}
	}
	rebased(t.Levels[0].Crd, begin)
	return t, low, high, nil
}

// rebased takes origin from each index, in place: a mapping is private.
func rebased(indices storage.Array, origin int64) storage.Array {
	for n := 0; origin != 0 && n < indices.Len(); n++ {
		indices.SetInt(n, indices.Int(n)-origin)
	}
	return indices
}

// finish gives t the values [low, high), and validates it.
func (f *File) finish(env storage.Env, t *storage.Tensor, low, high int64) (_ *storage.Tensor, err error) {
	t.Fill, t.ReadOnly = f.Fill, true
	if !f.iso {
		t.Values, err = f.loadValues(env.Budget, f.values, low, high)
	} else if t.Values, err = f.loadValues(env.Budget, f.values, 0, 1); err == nil {
		only := t.Values.At(0)
		if t.Values, err = storage.NewArray(env.Budget, f.Type, max(high-low, 0)); err == nil {
			t.Values.Fill(only)
		}
	}
	if err != nil {
		return nil, err
	}
	return t.Checked(env)
}

// loadValues reads values, which may lie in the file as their parts or as bytes.
func (f *File) loadValues(budget *memory.Budget, a *Array, begin, end int64) (storage.Array, error) {
	isByte := f.Type == scalar.Bool && a.Type.Size() == 1
	if a.Type != f.Type && a.Type != f.Type.Real() && !isByte {
		return storage.Array{}, fmt.Errorf("%s: expected %s, as the descriptor states, found %v", a.Name, typeName(f.Type), a.Type)
	}
	parts := int64(f.Type.Size() / a.Type.Size())
	values, err := a.load(budget, begin*parts, end*parts)
	return storage.Array{Type: f.Type, Bytes: values.Bytes}, err
}

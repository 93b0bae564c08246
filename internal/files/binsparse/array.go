package binsparse

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/taco-go/taco/internal/files/npy"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// mapFrom is the size at which mapping a range beats reading it.
const mapFrom = 4 << 20

// array is an open .npy file that is known to hold what its header states.
type array struct {
	name   string
	file   *os.File
	header npy.Header
	stored scalar.Type
}

func openArray(folder, name string) (*array, error) {
	file, err := os.Open(filepath.Join(folder, name+".npy"))
	if err != nil {
		return nil, err
	}
	a := &array{name: name + ".npy", file: file}
	if err := a.check(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", a.name, err)
	}
	return a, nil
}

func (a *array) check() (err error) {
	if a.header, err = npy.ReadHeader(a.file); err != nil {
		return err
	}
	if a.stored, err = a.header.Type(); err != nil {
		return err
	}
	if len(a.header.Shape) > 1 {
		return fmt.Errorf("expected a vector, found the shape %s", storage.Shape(a.header.Shape))
	}
	size, err := a.file.Seek(0, io.SeekEnd)
	if err == nil && size-int64(a.header.Length) < a.header.Size() {
		err = fmt.Errorf("the data ends before the %d elements that the header states", a.len())
	}
	return err
}

func (a *array) len() int64 { return a.header.Count() }

// load returns the elements [begin, end), mapped if that pays and the bytes allow it.
func (a *array) load(budget *memory.Budget, begin, end int64) (storage.Array, error) {
	if begin < 0 || begin > end || end > a.len() {
		return storage.Array{}, fmt.Errorf("%s has %d elements, but the levels call for those from %d to %d", a.name, a.len(), begin, end)
	}
	width := a.header.Size() / max(a.len(), 1)
	offset, size := int64(a.header.Length)+begin*width, (end-begin)*width
	if size >= mapFrom && a.header.Native() && offset%width == 0 {
		// Not every file system can map, and reading gives the same. It also makes each bool 0 or 1, as C requires.
		if bytes, err := memory.Map(a.file, offset, size); err == nil && (a.stored != scalar.Bool || slices.Max(bytes) <= 1) {
			return storage.Array{Type: a.stored, Bytes: bytes}, nil
		}
	}
	return a.header.Elements(budget, io.NewSectionReader(a.file, offset, size), end-begin, size)
}

// indices loads a range as int32 or int64. An unsigned number too large for the
// signed type comes out negative, which validation refuses.
func (a *array) indices(budget *memory.Budget, begin, end int64, t scalar.Type) (storage.Array, error) {
	read, err := a.load(budget, begin, end)
	if err != nil {
		return read, err
	}
	if read.Type.IsInteger() && read.Type.Size() >= t.Size() {
		return storage.Array{Type: scalar.Sized(scalar.Signed, read.Type.Size()), Bytes: read.Bytes}, nil
	}
	if read, err = read.AsIndices(budget, t); err != nil {
		err = fmt.Errorf("%s: %w", a.name, err)
	}
	return read, err
}

// at returns one index, or -1 if there is none to be had. Loading will say why.
func (a *array) at(n int64) int64 {
	one, err := a.indices(memory.NewBudget(0), n, n+1, scalar.Int64)
	if err != nil {
		return -1
	}
	return one.Int(0)
}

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

// This file holds the container that is a folder of .npy files.

// mapFrom is the size at which mapping a range beats reading it.
const mapFrom = 4 << 20

// folder remembers the files that it has opened.
type folder struct {
	path   string
	opened []*os.File
}

// Open reads a folder's descriptor and its arrays' headers.
func Open(budget *memory.Budget, path string) (*File, error) {
	file, err := os.Open(filepath.Join(path, DescriptorName))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, LongestDescriptor))
	if err != nil {
		return nil, err
	}
	container := &folder{path: path}
	f, err := OpenIn(budget, container.array, DescriptorName, string(text))
	if err != nil {
		container.close()
		return nil, err
	}
	f.folder = container
	return f, nil
}

func (f *folder) close() {
	for _, file := range f.opened {
		file.Close()
	}
}

func (f *folder) array(name string) (*Array, error) {
	name += ".npy"
	file, err := os.Open(filepath.Join(f.path, name))
	if err != nil {
		return nil, err
	}
	f.opened = append(f.opened, file)
	a := &arrayFile{file: file}
	if err := a.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Array{Name: name, Type: a.stored, Length: a.header.Count(), Read: a.read}, nil
}

// arrayFile is an open .npy file that is known to hold what its header states.
type arrayFile struct {
	file   *os.File
	header npy.Header
	stored scalar.Type
}

func (a *arrayFile) check() (err error) {
	if a.header, err = npy.ReadHeader(a.file); err != nil {
		return err
	}
	if a.stored, err = a.header.Type(); err != nil {
		return err
	}
	if err := CheckVector(a.header.Shape); err != nil {
		return err
	}
	size, err := a.file.Seek(0, io.SeekEnd)
	if err == nil && size-int64(a.header.Length) < a.header.Size() {
		err = fmt.Errorf("the data ends before the %d elements that the header states", a.header.Count())
	}
	return err
}

// read returns the elements [begin, end), mapped if that pays and the bytes allow it.
func (a *arrayFile) read(budget *memory.Budget, begin, end int64) (storage.Array, error) {
	width := a.header.Size() / max(a.header.Count(), 1)
	offset, size := int64(a.header.Length)+begin*width, (end-begin)*width
	if size >= mapFrom && a.header.Native() && offset%width == 0 {
		// Not every file system can map, and reading gives the same. It also makes each bool 0 or 1, as C requires.
		if bytes, err := memory.Map(a.file, offset, size); err == nil && (a.stored != scalar.Bool || slices.Max(bytes) <= 1) {
			return storage.Array{Type: a.stored, Bytes: bytes}, nil
		}
	}
	return a.header.Elements(budget, io.NewSectionReader(a.file, offset, size), end-begin, size)
}

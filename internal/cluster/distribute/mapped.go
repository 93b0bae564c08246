package distribute

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"

	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/files/npy"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// slabFile is a file in which any slab of the first level can be read by itself.
type slabFile struct {
	path   string
	dims   []int64
	mode   int            // of the first level
	usual  storage.Format // the format to give it unless the user asks for another
	elem   scalar.Type
	fill   scalar.Value
	spans  func(count int) ([]span, error)
	loader func(storage.Env, span) (*storage.Tensor, error)
}

// openSlabs opens a .bspnpy or a plain .npy. What is wrong with any other file is left
// for package files to say.
func openSlabs(env storage.Env, path string) (*slabFile, bool) {
	if s, ok := openFolder(env, path); ok {
		return s, true
	}
	return openArray(path)
}

// withFolder opens a folder for one use, so that no file stays open with a tensor.
func withFolder[T any](budget *memory.Budget, path string, use func(*binsparse.File) (T, error)) (none T, _ error) {
	f, err := binsparse.Open(budget, path)
	if err != nil {
		return none, err
	}
	defer f.Close()
	return use(f)
}

func openFolder(env storage.Env, path string) (*slabFile, bool) {
	f, err := binsparse.Open(env.Budget, path)
	if err != nil {
		return nil, false
	}
	f.Close()
	if f.Structure != "" || len(f.Dims) == 0 {
		return nil, false
	}
	s := &slabFile{path: path, dims: f.Dims, mode: f.Format.Mode(0), usual: f.Format, elem: f.Type, fill: f.Fill}
	s.spans = func(count int) ([]span, error) {
		return withFolder(env.Budget, path, func(f *binsparse.File) ([]span, error) { return byEntries(f, count), nil })
	}
	s.loader = func(env storage.Env, over span) (*storage.Tensor, error) {
		return withFolder(env.Budget, path, func(f *binsparse.File) (*storage.Tensor, error) { return f.Slab(env, over.begin, over.end) })
	}
	return s, true
}

// byEntries cuts a folder's first level into spans of about equal entries.
func byEntries(f *binsparse.File, count int) []span {
	extent := f.Dims[f.Format.Mode(0)]
	if f.Stored == 0 {
		return evenly(extent, count)
	}
	spans, begin := make([]span, count), int64(0)
	for rank, share := range evenly(f.Stored, count) {
		length := sort.Search(int(extent-begin), func(n int) bool { return f.EntriesBefore(begin+int64(n)) >= share.end })
		spans[rank] = span{begin, begin + int64(length)}
		begin = spans[rank].end
	}
	spans[count-1].end = extent
	return spans
}

func openArray(path string) (*slabFile, bool) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	h, err := npy.ReadHeader(file)
	if err != nil || len(h.Shape) == 0 || h.Count() == 0 {
		return nil, false
	}
	elem, err := h.Type()
	if size, _ := file.Seek(0, io.SeekEnd); err != nil || size-int64(h.Length) < h.Size() {
		return nil, false
	}
	s := &slabFile{path: path, dims: h.Shape, mode: h.Format().Mode(0), usual: storage.Uniform(storage.Dense, len(h.Shape)), elem: elem, fill: scalar.Zero(elem)}
	s.spans = func(count int) ([]span, error) { return evenly(s.dims[s.mode], count), nil }
	s.loader = func(env storage.Env, over span) (*storage.Tensor, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		dims, stride := slices.Clone(s.dims), h.Size()/s.dims[s.mode]
		dims[s.mode] = over.length()
		bytes := io.NewSectionReader(file, int64(h.Length)+over.begin*stride, over.length()*stride)
		values, err := h.Elements(env.Budget, bytes, memory.Product(dims...), bytes.Size())
		return storage.NewDense(dims, h.Format(), values), err
	}
	return s, true
}

func (r *Rank) packSlabs(s *slabFile, options files.PackOptions) (*Tensor, error) {
	fill, err := fillOf(s.fill, s.elem, options)
	if err != nil {
		return nil, err
	}
	load := func(over span) (*storage.Tensor, error) {
		env := r.env()
		slab, err := s.loader(env, over)
		if err != nil {
			return nil, err
		}
		if slab.Values, err = slab.Values.Converted(env.Budget, s.elem); err != nil {
			return nil, err
		}
		slab.Fill = fill
		return slab.As(env, *cmp.Or(options.Format, &s.usual))
	}
	spans, err := s.spans(r.Group.Size)
	if err != nil {
		return nil, err
	}
	slab, err := load(spans[r.Group.Rank])
	if err != nil {
		return nil, err
	}
	t, err := r.distributed(slab, s.mode, spans)
	if err != nil {
		return nil, err
	}
	t.reload = func(over span) (*storage.Tensor, error) {
		slab, err := load(over)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.path, err)
		}
		return slab, nil
	}
	return t, nil
}

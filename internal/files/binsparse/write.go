package binsparse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// longestArray bounds the padding that dense levels may call for, so that a mistaken
// format is an error and not a full disk.
const longestArray = 1 << 36

// Writer fills a folder with a tensor that comes in order, holding none of it.
type Writer struct {
	ctx    context.Context
	folder string
	dims   []int64
	format storage.Format
	fill   storage.Array // of one value

	pointers, indices []*column // by level; nil where it keeps none
	values            *column
	columns           []*column
	last              []int64 // the coordinates of the entry before, by level
	started           bool
}

// NewWriter starts a tensor of fill's type in an empty folder.
func NewWriter(ctx context.Context, folder string, dims []int64, format storage.Format, fill scalar.Value) (w *Writer, err error) {
	w = &Writer{ctx: ctx, folder: folder, dims: dims, format: format, last: make([]int64, len(dims))}
	if w.fill, err = storage.NewArray(memory.NewBudget(0), fill.Type, 1); err != nil {
		return nil, err
	}
	w.fill.Set(0, fill)
	create := func(name string, t scalar.Type, wanted bool) (c *column) {
		if wanted && err == nil {
			if c, err = createColumn(folder, name, t); err == nil {
				w.columns = append(w.columns, c)
			}
		}
		return c
	}
	padding := int64(1)
	for level := range dims {
		kind, extent := format.Kind(level), w.extent(level)
		w.pointers = append(w.pointers, create(pointersName(level), scalar.Int64, hasPointers(format, level)))
		w.indices = append(w.indices, create(indicesName(level), storage.CoordinateType(extent), kind.HasCrd()))
		padding = kind.Nodes(padding, padding, extent) // as if each sparse fiber had one node
	}
	w.values = create("values", fill.Type, true)
	if c := create("fill_value", fill.Type, hasFill(fill)); c != nil {
		c.append(w.fill.Bytes)
	}
	if err == nil && padding > longestArray && !slices.Contains(dims, 0) {
		err = fmt.Errorf("the dense levels of a %s tensor in format %s are too large to write; choose compressed ones", storage.Shape(dims), format)
	}
	if err != nil {
		w.Abandon()
		return nil, err
	}
	return w, nil
}

func (w *Writer) extent(level int) int64 { return w.dims[w.format.Mode(level)] }

// Write adds entries that follow the earlier ones in the format's order, without repeats.
func (w *Writer) Write(e *storage.Entries) error {
	size, run := e.Values.Type.Size(), 0 // the values from run on are yet to be written
	for n := range e.Len() {
		branch, err := w.advance(e, n)
		if err != nil {
			return err
		}
		if position := w.descend(branch); position > w.values.count+int64(n-run) {
			w.values.append(e.Values.Bytes[run*size : n*size])
			w.pad(w.values, position, w.fill.Bytes)
			run = n
		}
	}
	w.values.append(e.Values.Bytes[run*size:])
	return w.failure()
}

// advance moves to entry n, and returns the level at which its path leaves the last one's.
func (w *Writer) advance(e *storage.Entries, n int) (branch int, err error) {
	if w.started {
		for branch < len(w.last) && e.Coords[w.format.Mode(branch)].Int(n) == w.last[branch] {
			branch++
		}
		if branch == len(w.last) || e.Coords[w.format.Mode(branch)].Int(n) < w.last[branch] {
			return 0, errors.New("entries must come in the format's order, without repeats")
		}
	}
	for level := branch; level < len(w.last); level++ {
		w.last[level] = e.Coords[w.format.Mode(level)].Int(n)
	}
	w.started = true
	return branch, nil
}

// descend writes the nodes that a new path adds, and returns its value's position.
func (w *Writer) descend(branch int) (position int64) {
	// Levels that share their positions get their nodes together.
	for branch > 0 && w.format.Kind(branch-1).Repeats() {
		branch--
	}
	for level, crd := range w.indices {
		if crd == nil {
			position = position*w.extent(level) + w.last[level]
			continue
		}
		if level >= branch {
			w.startFibers(level, position+1)
			crd.appendIndex(w.last[level])
		}
		position = crd.count - 1
	}
	return position
}

// startFibers makes a level have the bounds of so many fibers, each starting here.
func (w *Writer) startFibers(level int, count int64) {
	for pos := w.pointers[level]; pos != nil && pos.count < count && w.going(pos); {
		pos.appendIndex(w.indices[level].count)
	}
}

func (w *Writer) pad(c *column, count int64, element []byte) {
	for c.count < count && w.going(c) {
		c.append(element)
	}
}

// going lets a long run of padding end early, looking now and then.
func (w *Writer) going(c *column) bool { return c.count%(1<<16) != 0 || w.failure() == nil }

func (w *Writer) failure() error {
	err := w.ctx.Err()
	for _, c := range w.columns {
		err = cmp.Or(err, c.failure())
	}
	return err
}

// WriteTensor writes all of a tensor in the writer's format, straight from its arrays.
func (w *Writer) WriteTensor(t *storage.Tensor) error {
	for level, l := range t.Levels {
		if c := w.pointers[level]; c != nil {
			c.appendArray(w.ctx, l.Pos, 0)
		}
		if c := w.indices[level]; c != nil {
			c.appendArray(w.ctx, l.Crd, 0)
		}
	}
	w.values.appendArray(w.ctx, t.Values, 0)
	return w.failure()
}

// Close completes the arrays, and writes the descriptor.
func (w *Writer) Close() error {
	positions := int64(1)
	for level, crd := range w.indices {
		if crd == nil {
			positions *= w.extent(level)
		} else {
			w.startFibers(level, positions+1)
			positions = crd.count
		}
	}
	if !w.format.IsPattern() {
		w.pad(w.values, positions, w.fill.Bytes)
	}
	err := w.failure()
	for _, c := range w.columns {
		err = cmp.Or(err, c.close())
	}
	if err != nil {
		return err
	}
	descriptor := describe(w.dims, w.format, w.fill.Type, w.fill.At(0), positions)
	return os.WriteFile(filepath.Join(w.folder, DescriptorName), descriptor, 0o666)
}

// Abandon closes the files as they are. It does nothing after Close.
func (w *Writer) Abandon() {
	for _, c := range w.columns {
		c.file.Close()
	}
}

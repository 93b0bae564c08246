// Package storage holds tensors in levels, and moves them between formats. It
// knows nothing of compiling. Package formats is its public face.
//
// A tensor is a tree with a level for each mode. Each node has a position in its
// level, and the values lie in the order of the last level's positions. Within a
// fiber, coordinates are sorted, and repeat only where the level's kind allows. What
// differs between kinds is behind the interface in level.go. A format may add a structure to
// its levels, such as blocks or a symmetry (structure.go).
package storage

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// MaxExtent is the greatest extent of a mode.
const MaxExtent = 1 << 62

// Tensor is a packed tensor. Its structure must not change once it has been
// used, except through Reshape; its values may.
type Tensor struct {
	Dims   []int64 // by mode
	Format Format
	Levels []Level
	Values Array
	Fill   scalar.Value // of the values' type
	// ReadOnly marks arrays that a result must not be written over: a mapped file's,
	// or a sparse tensor's that others may share.
	ReadOnly bool
	// Home, if it is not nil, is where a dense tensor's elements really lie.
	Home *Strided
	// Map, if it is not nil, says where the terms went that the tensor was collected from.
	Map *SlotMap

	// Auto says that the format was chosen to suit the entries, and is to be again when they are replaced.
	Auto bool

	census census // if the format is not plain
	// borrowed says that the index is another tensor's too, though the values are t's own.
	borrowed atomic.Bool
	// Reused says that the index may be written over: t has been a result, or is over another tensor's arrays.
	Reused bool
	// lent says that others have seen the index, which must then stay as it is. It
	// is atomic because lending only reads the tensor, as far as its users know.
	lent atomic.Bool
	// longest caches Longest. Its address also names the present structure.
	longest    atomic.Pointer[[]int64]
	degrees    atomic.Pointer[degrees]
	reindexing atomic.Pointer[reindexing]
	wide       atomic.Pointer[widePositions]
	sources    sources
	growth     *growth  // if it was made by appending
	lineage    *lineage // if it was, or is a view of one that was
}

// Env is what a job may use.
type Env struct {
	Budget  *memory.Budget
	Threads int
}

// NewEnv returns a fresh budget and a thread count. Zero stands for the whole machine.
func NewEnv(memoryLimit int64, threads int) Env {
	if threads <= 0 {
		threads = parallel.Cores()
	}
	return Env{memory.NewBudget(memoryLimit), threads}
}

// NewDense returns a dense tensor that shares values, which lie in format's order.
func NewDense(dims []int64, format Format, values Array) *Tensor {
	return &Tensor{Dims: dims, Format: format, Levels: make([]Level, len(dims)), Values: values, Fill: scalar.Zero(values.Type)}
}

// Reshape readies t to be overwritten with a tensor of another shape or format.
// Its arrays stay, so that their memory can be used again, unless they are shared.
func (t *Tensor) Reshape(dims []int64, format Format) {
	shared := t.ReadOnly || t.lent.Load()
	if shared || t.borrowed.Load() || t.Format != format || len(t.Levels) != len(dims) {
		t.Levels, t.Format = make([]Level, len(dims)), format
		t.borrowed.Store(false)
	}
	if t.Reused = true; shared {
		t.Values, t.ReadOnly = Array{}, false
		t.lent.Store(false)
	}
	t.Dims = append(t.Dims[:0], dims...)
	if t.sources.recipe, t.Map, t.growth, t.lineage = 0, nil, nil, nil; t.longest.Load() != nil {
		t.longest.Store(nil)
		t.reindexing.Store(nil)
		t.wide.Store(nil)
	}
}

// Take makes t the tensor that other is, sharing its arrays.
func (t *Tensor) Take(other *Tensor) {
	t.Dims, t.Levels = append(t.Dims[:0:0], other.Dims...), append(t.Levels[:0:0], other.Levels...)
	t.Format, t.Values, t.Fill, t.ReadOnly = other.Format, other.Values, other.Fill, other.ReadOnly
	t.Home, t.Auto, t.census, t.Reused = other.Home, other.Auto, other.census, other.Reused
	t.borrowed.Store(other.borrowed.Load())
	t.lent.Store(other.lent.Load())
	t.longest.Store(other.longest.Load())
	t.sources, t.Map, t.growth, t.lineage = sources{}, nil, nil, other.lineage
}

// Share returns another tensor over t's arrays.
func (t *Tensor) Share() *Tensor {
	shared := new(Tensor)
	shared.Take(t)
	shared.Reused = true
	return shared
}

// Lend keeps t's present index from ever being written over, and returns t. A dense
// tensor has no index, and keeps its memory whoever else sees it.
func (t *Tensor) Lend() *Tensor {
	t.lent.Store(!t.Format.IsDense())
	return t
}

// Type returns the type of the values.
func (t *Tensor) Type() scalar.Type { return t.Values.Type }

// Order returns the number of modes.
func (t *Tensor) Order() int { return len(t.Dims) }

// Stored returns the number of stored entries.
func (t *Tensor) Stored() int64 {
	if !t.Format.IsPlain() {
		return t.census.entries
	}
	return int64(t.Values.Len())
}

// Extent returns a level's, which is that of its mode unless the format is mapped.
func (t *Tensor) Extent(level int) int64 { return t.Format.Extent(level, t.Dims) }

// Positions returns the number of positions in a level. Level -1 is the root.
func (t *Tensor) Positions(level int) int64 {
	switch {
	case level < 0:
		return 1
	case t.Format.Kind(level).HasCrd():
		return int64(t.Levels[level].Crd.Len())
	}
	return t.layout(level).nodes(t.Positions(level-1), 0, t.Extent(level))
}

// Bytes returns the size of t's arrays.
func (t *Tensor) Bytes() int64 {
	size := len(t.Values.Bytes)
	for _, level := range t.Levels {
		size += len(level.Pos.Bytes) + len(level.Crd.Bytes)
	}
	return int64(size)
}

// Children returns the positions of a level that lie under its parent's positions [begin, end).
func (t *Tensor) Children(level int, begin, end int64) (int64, int64) {
	return t.layout(level).children(t, level, begin, end)
}

// Seek returns the first position of a fiber [begin, end) whose coordinate is at
// least coordinate, or end.
func (t *Tensor) Seek(level int, begin, end, coordinate int64) int64 {
	return t.layout(level).seek(t, level, begin, end, coordinate)
}

// EntriesBefore returns how many entries have a first level's coordinate below coordinate.
// In a mapped format it counts the values kept.
func (t *Tensor) EntriesBefore(coordinate int64) int64 {
	if t.Format.IsPlain() {
		return t.NodesBefore(t.Order()-1, coordinate)
	}
	s := t.Format.Structure()
	size := s.Block(t.Format.Mode(0))
	return t.NodesBefore(t.Order()-1, (coordinate+size-1)/size) * s.BlockValues()
}

// NodesBefore is like EntriesBefore for the nodes of any level.
func (t *Tensor) NodesBefore(level int, coordinate int64) int64 {
	position := t.Seek(0, 0, t.Positions(0), coordinate)
	for below := 1; below <= level; below++ {
		_, position = t.Children(below, 0, position)
	}
	return position
}

// Find returns the position of the entry at coordinates that lie within the tensor.
func (t *Tensor) Find(coords []int64) (position int, stored bool) {
	if t.Format.IsMapped() {
		return t.findMapped(coords)
	}
	return t.findNode(coords)
}

// findNode returns the position in the last level that some coordinates, by mode, lead to.
func (t *Tensor) findNode(coords []int64) (position int, stored bool) {
	begin, end := int64(0), int64(1)
	for level := range t.Levels {
		layout, coordinate := t.layout(level), coords[t.Format.Mode(level)]
		begin, end = layout.children(t, level, begin, end)
		if begin, end = layout.seek(t, level, begin, end, coordinate), layout.seek(t, level, begin, end, coordinate+1); begin == end {
			return 0, false
		}
	}
	return int(begin), true
}

// At returns the value at coordinates that lie within the tensor.
func (t *Tensor) At(coords []int64) scalar.Value {
	if position, stored := t.Find(coords); stored {
		return t.Value(position)
	}
	return t.Fill
}

// Longest returns, for each level, the most coordinates in one of its fibers.
// Below a level with repeats, a fiber is what lies under one run.
func (t *Tensor) Longest() []int64 {
	if known := t.longest.Load(); known != nil {
		return *known
	}
	longest := make([]int64, t.Order())
	for level := range longest {
		longest[level] = t.layout(level).longest(t, level)
	}
	t.longest.CompareAndSwap(nil, &longest)
	return longest
}

// Shape spells extents as in "3×4".
func Shape(dims []int64) string {
	if len(dims) == 0 {
		return "scalar"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(dims), "[]"), " ", "×")
}

package storage

import (
	"fmt"
	"slices"
	"sort"

	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/parallel"
	"github.com/taco-go/taco/internal/scalar"
)

// Entries lists a tensor's entries in any order, perhaps with repeats.
type Entries struct {
	Dims   []int64
	Coords []Array // by mode; int32 or int64, from 0, within Dims
	Values Array
}

// NewEntries returns room for count entries.
func NewEntries(budget *memory.Budget, dims []int64, t scalar.Type, count int64) (*Entries, error) {
	e := &Entries{Dims: dims, Coords: make([]Array, len(dims))}
	for mode, extent := range dims {
		if err := e.Coords[mode].Resize(budget, CoordinateType(extent), count); err != nil {
			return nil, err
		}
	}
	return e, e.Values.Resize(budget, t, count)
}

// Len returns the number of entries.
func (e *Entries) Len() int { return e.Values.Len() }

// Truncate keeps the first count entries.
func (e *Entries) Truncate(count int) {
	for _, a := range e.Arrays() {
		*a = a.Slice(0, count)
	}
}

// Slice returns the entries from begin up to end, in e's memory.
func (e *Entries) Slice(begin, end int) *Entries {
	part := &Entries{Dims: e.Dims, Coords: make([]Array, len(e.Coords)), Values: e.Values.Slice(begin, end)}
	for mode, crd := range e.Coords {
		part.Coords[mode] = crd.Slice(begin, end)
	}
	return part
}

// Arrays returns the places of the arrays of coordinates, and last of the values.
func (e *Entries) Arrays() []*Array {
	arrays := make([]*Array, 0, len(e.Coords)+1)
	for mode := range e.Coords {
		arrays = append(arrays, &e.Coords[mode])
	}
	return append(arrays, &e.Values)
}

// Entries returns a copy of t's stored entries, in storage order.
func (t *Tensor) Entries(env Env) (*Entries, error) {
	e, err := NewEntries(env.Budget, append([]int64{}, t.Dims...), t.Type(), t.Stored())
	if err != nil {
		return nil, err
	}
	parallel.Ranges(parallel.Parts(env.Threads, e.Len()), e.Len(), func(_, begin, end int) {
		part := e.Slice(begin, end)
		copy(part.Values.Bytes, t.Values.Slice(begin, end).Bytes)
		t.Locate(part.Coords, begin)
	})
	return e, nil
}

// Locate fills coords, which are by mode, with the coordinates of the entries from
// position first on. It does not look at the values.
func (t *Tensor) Locate(coords []Array, first int) {
	if len(coords) == 0 {
		return
	}
	count := coords[0].Len()
	room := make([]int64, 2*min(blockLength, count))
	for begin := 0; begin < count; begin += blockLength {
		length := min(blockLength, count-begin)
		positions, found := room[:length], room[length:][:length]
		for n := range positions {
			positions[n] = int64(first + begin + n)
		}
		for level := t.Order() - 1; level >= 0; level-- {
			t.ascend(level, positions, found)
			coords[t.Format.Mode(level)].Slice(begin, begin+length).CopyIndices(ArrayOf(found))
		}
	}
}

// ascend finds the coordinates at some of a level's positions, which are in order,
// and replaces the positions by their parents'.
func (t *Tensor) ascend(level int, positions, coords []int64) {
	l := &t.Levels[level]
	switch {
	case level == 0 && t.Format.Kind(0).Locates():
		copy(coords, positions)
	case t.Format.Kind(level).Locates():
		extent := t.Extent(level)
		for n, position := range positions {
			positions[n], coords[n] = position/extent, position%extent
		}
	default:
		for n, position := range positions {
			coords[n] = l.Crd.Int(int(position))
		}
	}
	if pos := l.Pos; len(pos) > 0 && level > 0 {
		parent := sort.Search(len(pos)-1, func(n int) bool { return pos[n+1] > positions[0] })
		for n, position := range positions {
			for pos[parent+1] <= position {
				parent++
			}
			positions[n] = int64(parent)
		}
	}
}

// As returns t if it has the format, and else a copy that has, as Convert makes it.
func (t *Tensor) As(env Env, format Format) (*Tensor, error) {
	switch {
	case t.Format == format:
		return t, nil
	case !t.Format.IsDense() || !format.IsDense():
		return t.Convert(env, format)
	}
	values, err := NewArray(env.Budget, t.Type(), t.Stored())
	if err != nil {
		return nil, err
	}
	result := NewDense(slices.Clone(t.Dims), format, values)
	result.Fill = t.Fill
	strides := make([]int64, t.Order()) // in t, by mode
	for level, stride := t.Order()-1, int64(1); level >= 0; level-- {
		strides[t.Format.Mode(level)], stride = stride, stride*t.Extent(level)
	}
	parallel.Ranges(parallel.Parts(env.Threads, values.Len()), values.Len(), func(_, begin, end int) {
		var positions, coords, places [blockLength]int64
		for ; begin < end; begin += blockLength {
			length := min(blockLength, end-begin)
			for n := range length {
				positions[n], places[n] = int64(begin+n), 0
			}
			for level := t.Order() - 1; level >= 0; level-- {
				result.ascend(level, positions[:length], coords[:length])
				for n, stride := 0, strides[format.Mode(level)]; n < length; n++ {
					places[n] += coords[n] * stride
				}
			}
			values.Slice(begin, begin+length).Gather(t.Values, places[:length])
		}
	})
	return result, nil
}

// Gather fills a with the elements at the given places of from, which has its type.
func (a Array) Gather(from Array, places []int64) {
	bySize(a.Type, gather[uint8], gather[uint16], gather[uint32], gather[uint64], gather[complex128])(a, from, places)
}

// Drop removes the entries whose value is fill.
func (e *Entries) Drop(fill scalar.Value) {
	kept := 0
	for n := range e.Len() {
		if !e.Values.At(n).Same(fill) {
			e.move(kept, n)
			kept++
		}
	}
	e.Truncate(kept)
}

func (e *Entries) move(to, from int) {
	for _, crd := range e.Coords {
		crd.SetInt(to, crd.Int(from))
	}
	e.Values.Set(to, e.Values.At(from))
}

// Converted returns a's values in type t, or a itself if they have it. A value
// that an integer type cannot hold is an error; any value converts to a bool.
func (a Array) Converted(budget *memory.Budget, t scalar.Type) (Array, error) {
	if a.Type == t {
		return a, nil
	}
	result, err := NewArray(budget, t, int64(a.Len()))
	for n := 0; err == nil && n < a.Len(); n++ {
		var v scalar.Value
		v, err = Fit(a.At(n), t)
		result.Set(n, v)
	}
	return result, err
}

// Fit converts one value as Array.Converted does.
func Fit(v scalar.Value, t scalar.Type) (scalar.Value, error) {
	if t != scalar.Bool && !v.Fits(t) {
		return scalar.Zero(t), fmt.Errorf("%v cannot hold the value %v", t, v)
	}
	return v.Convert(t), nil
}

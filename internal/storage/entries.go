package storage

import (
	"fmt"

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
	copy(e.Values.Bytes, t.Values.Bytes)
	parallel.Ranges(parallel.Parts(env.Threads, e.Len()), e.Len(), func(_, begin, end int) {
		for coords, entry := range t.Range(begin, end) {
			for mode, coordinate := range coords {
				e.Coords[mode].SetInt(entry, coordinate)
			}
		}
	})
	return e, nil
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

package storage

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// Entries lists a tensor's entries in any order, perhaps with repeats.
type Entries struct {
	Dims   []int64
	Coords []Array // by mode; int32 or int64, from 0, within Dims
	Values Array
	// OnWrap, if set, is told by Pack of the first sum of repeats that overflows its integer type.
	OnWrap func(sum scalar.Value, estimate float64)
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

// Arrays returns pointers to the arrays of coordinates, and last to the values.
func (e *Entries) Arrays() []*Array {
	arrays := make([]*Array, 0, len(e.Coords)+1)
	for mode := range e.Coords {
		arrays = append(arrays, &e.Coords[mode])
	}
	return append(arrays, &e.Values)
}

// Entries returns a copy of t's stored entries, in storage order.
func (t *Tensor) Entries(env Env) (*Entries, error) {
	if !t.Format.IsPlain() {
		return t.list(env, t.Dims, t.Type(), nil)
	}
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

// Drop removes the entries whose value is fill.
func (e *Entries) Drop(fill scalar.Value) {
	e.dropIf(func(v scalar.Value) bool { return v.Same(fill) })
}

func (e *Entries) dropIf(unwanted func(scalar.Value) bool) {
	kept := 0
	for n := range e.Len() {
		if !unwanted(e.Values.At(n)) {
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

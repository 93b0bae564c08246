package storage

import (
	"slices"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Snapshot is all that a plan and a kernel's arguments follow from: everything about a
// tensor but its values.
type Snapshot struct {
	exists, readOnly bool
	dims             []int64
	format           Format
	levels           []Level
	values           Array
	fill             scalar.Value
	structure        *[]int64 // of a sparse tensor, whose index may be written over in the same arrays
}

// Set makes s a snapshot of t, which may be nil, in the memory that s has.
func (s *Snapshot) Set(t *Tensor) {
	clear(s.levels)
	if t == nil {
		*s = Snapshot{dims: s.dims[:0], levels: s.levels[:0]}
		return
	}
	*s = Snapshot{true, t.ReadOnly, append(s.dims[:0], t.Dims...), t.Format, append(s.levels[:0], t.Levels...), t.Values, t.Fill, nil}
	if !t.Format.IsDense() {
		s.structure = t.structure()
	}
}

// Matches reports whether t has the same shape, pattern and fill, over the very same
// arrays. A tensor that has to be gathered matches nothing.
func (s *Snapshot) Matches(t *Tensor) bool {
	if t == nil || !s.exists {
		return t == nil && !s.exists
	}
	if t.Home != nil || t.ReadOnly != s.readOnly || t.Fill != s.fill || !t.Values.Is(s.values) || !slices.Equal(t.Dims, s.dims) || t.Format != s.format {
		return false
	}
	if s.structure != nil && s.structure != t.longest.Load() {
		return false
	}
	for n := range s.levels {
		if now, then := &t.Levels[n], &s.levels[n]; !now.Pos.Is(then.Pos) || !now.Crd.Is(then.Crd) {
			return false
		}
	}
	return true
}

// Is reports whether two arrays are the very same.
func (a Array) Is(b Array) bool {
	return a.Type == b.Type && len(a.Bytes) == len(b.Bytes) && unsafe.SliceData(a.Bytes) == unsafe.SliceData(b.Bytes)
}

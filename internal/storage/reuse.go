package storage

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file holds what it takes to write a new result over an old one safely.

// Overlaps reports whether the two tensors' values share memory.
func (t *Tensor) Overlaps(other *Tensor) bool {
	a, b := address(t.Values), address(other.Values)
	return cap(t.Values.Bytes) > 0 && cap(other.Values.Bytes) > 0 && a < b+uintptr(cap(other.Values.Bytes)) && b < a+uintptr(cap(t.Values.Bytes))
}

// SameMemory reports whether two dense tensors keep each element at the same address.
func (t *Tensor) SameMemory(other *Tensor) bool {
	return address(t.Values) == address(other.Values) && t.Type() == other.Type() &&
		t.Format == other.Format && t.Format.IsDense() && slices.Equal(t.Dims, other.Dims)
}

func address(a Array) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(a.Bytes))) }

// Swap exchanges the contents of two tensors of one shape.
func (t *Tensor) Swap(other *Tensor) {
	t.Format, other.Format = other.Format, t.Format
	t.Levels, other.Levels = other.Levels, t.Levels
	t.Values, other.Values = other.Values, t.Values
	t.Fill, other.Fill = other.Fill, t.Fill
	t.Auto, other.Auto, t.census, other.census = other.Auto, t.Auto, other.census, t.census
	t.ReadOnly, other.ReadOnly, t.Reused, other.Reused = other.ReadOnly, t.ReadOnly, true, true
	t.borrowed.Store(other.borrowed.Swap(t.borrowed.Load()))
	t.lent.Store(other.lent.Swap(t.lent.Load()))
	t.longest.Store(other.longest.Swap(t.longest.Load()))
	t.sources, other.sources = sources{}, sources{}
	t.Map, other.Map, t.growth, other.growth = nil, nil, nil, nil
	t.lineage, other.lineage = other.lineage, t.lineage
}

// CanLendIndex reports whether another tensor may have t's index as well. One that a caller
// owns may not outlast t, and one that is written again and again would need new memory each time.
func (t *Tensor) CanLendIndex() bool {
	return t.borrowed.Load() || !t.ReadOnly && (t.lent.Load() || !t.Reused)
}

// BorrowIndex gives t the index of a lender of its shape and format. Neither will write over it.
func (t *Tensor) BorrowIndex(lender *Tensor) {
	lender.borrowed.Store(true)
	t.borrowed.Store(true)
	copy(t.Levels, lender.Levels)
}

// Clear makes a half-written tensor a valid one with no entries. It keeps its format
// if an empty tensor in that format is small enough to allocate.
func (t *Tensor) Clear(elem scalar.Type) {
	for _, format := range []Format{t.Format, Uniform(Compressed, t.Order())} {
		if empty, err := Empty(NewEnv(0, 1), t.Dims, format, scalar.Zero(elem)); err == nil {
			t.Take(empty)
			return
		}
	}
}

// sources says what a tensor's index was built from.
type sources struct {
	recipe     uint64
	structures []*[]int64
	dims       [][]int64
	values     [][]byte // copies, of the operands whose values are coordinates
}

// SlotMap gives the position of each term of a sum, for the chunks in which those are computed.
type SlotMap struct {
	Slots        []int32
	Cuts, Firsts []int64 // where each chunk starts in the outermost loop, and among the terms
	Shares       [][]int // lists of chunks that can run side by side
	Contested    []int   // the other chunks
}

// structure returns a pointer that stays the same until t's index is written over.
func (t *Tensor) structure() *[]int64 {
	t.Longest()
	return t.longest.Load()
}

// RecordSources notes that t's index follows from the operands' indices by a recipe, and from the
// values of some of them.
func (t *Tensor) RecordSources(recipe uint64, operands []*Tensor, deciding []int) {
	t.sources = sources{recipe: recipe, values: make([][]byte, len(operands))}
	for _, n := range deciding {
		t.sources.values[n] = bytes.Clone(operands[n].Values.Bytes)
	}
	for _, operand := range operands {
		t.sources.structures = append(t.sources.structures, operand.structure())
		t.sources.dims = append(t.sources.dims, slices.Clone(operand.Dims))
	}
}

// BuiltFrom reports whether RecordSources said so, and nothing of that has changed since.
func (t *Tensor) BuiltFrom(recipe uint64, operands []*Tensor) bool {
	if t.sources.recipe != recipe || t.ReadOnly {
		return false
	}
	for n, operand := range operands {
		// A recipe that was made for an operand with no entries meets no other kind.
		sameIndex := operand.Format.IsDense() || operand.Stored() == 0 || t.sources.structures[n] == operand.structure()
		if !sameIndex || !slices.Equal(t.sources.dims[n], operand.Dims) || t.sources.values[n] != nil && !bytes.Equal(t.sources.values[n], operand.Values.Bytes) {
			return false
		}
	}
	return true
}

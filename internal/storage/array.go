package storage

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// Array is a slice whose element type is known only at run time.
type Array struct {
	Type  scalar.Type
	Bytes []byte
}

// Coordinate is the Go type of a level's coordinates, and of its positions.
type Coordinate interface{ int32 | int64 }

// CoordinateType returns the narrowest type that holds the coordinates of an extent.
func CoordinateType(extent int64) scalar.Type {
	if extent <= math.MaxInt32 {
		return scalar.Int32
	}
	return scalar.Int64
}

// NewArray returns count zeros.
func NewArray(budget *memory.Budget, t scalar.Type, count int64) (Array, error) {
	var a Array
	err := a.Resize(budget, t, count)
	return a, err
}

// ArrayOf returns an Array that shares the memory of elements, and none beyond it.
func ArrayOf[T scalar.Element](elements []T) Array {
	size := len(elements) * int(unsafe.Sizeof(*new(T)))
	return Array{scalar.TypeOf[T](), unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), size)}
}

// View returns a's memory as elements of T, which must have their size.
func View[T any](a Array) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(a.Bytes))), len(a.Bytes)/int(unsafe.Sizeof(*new(T))))
}

// Resize makes a hold count elements of type t, of unspecified content. It keeps
// a's memory if that has the room and the alignment.
func (a *Array) Resize(budget *memory.Budget, t scalar.Type, count int64) error {
	if a.Type != t {
		a.Bytes = nil
	}
	bytes, err := memory.Resize(budget, a.Bytes, memory.Product(count, int64(t.Size())))
	if err == nil {
		*a = Array{t, bytes}
	}
	return err
}

// Len returns the number of elements.
func (a Array) Len() int { return len(a.Bytes) / max(a.Type.Size(), 1) }

// Slice returns the elements from begin up to end.
func (a Array) Slice(begin, end int) Array {
	return Array{a.Type, a.Bytes[begin*a.Type.Size() : end*a.Type.Size()]}
}

// At returns one element.
func (a Array) At(n int) scalar.Value {
	return scalar.Load(a.Type, unsafe.Pointer(&a.Bytes[n*a.Type.Size()]))
}

// Set converts v to a's type and stores it.
func (a Array) Set(n int, v scalar.Value) {
	v.Convert(a.Type).Store(unsafe.Pointer(&a.Bytes[n*a.Type.Size()]))
}

// Int returns one element of an array of coordinates or positions.
func (a Array) Int(n int) int64 {
	if a.Type == scalar.Int32 {
		return int64(View[int32](a)[n])
	}
	return a.otherInt(n)
}

func (a Array) otherInt(n int) int64 {
	switch a.Type {
	case scalar.Int8:
		return int64(View[int8](a)[n])
	case scalar.Int16:
		return int64(View[int16](a)[n])
	}
	return View[int64](a)[n]
}

// isNarrow reports whether coordinates have fewer than 32 bits. Only Int, At and Set, and what reads through those, take them.
func (a Array) isNarrow() bool { return a.Type == scalar.Int8 || a.Type == scalar.Int16 }

// SetInt sets one element of an array of coordinates or positions.
func (a Array) SetInt(n int, coordinate int64) {
	if a.Type == scalar.Int32 {
		View[int32](a)[n] = int32(coordinate)
	} else {
		View[int64](a)[n] = coordinate
	}
}

// intsAt fills coords with the coordinates at the given positions.
func (a Array) intsAt(positions, coords []int64) {
	if a.isNarrow() {
		for n, position := range positions {
			coords[n] = a.otherInt(int(position))
		}
		return
	}
	if a.Type != scalar.Int32 {
		gather[int64](ArrayOf(coords), a, positions)
		return
	}
	narrow := View[int32](a)
	for n, position := range positions {
		coords[n] = int64(narrow[position])
	}
}

// search returns the first position in [begin, end) whose coordinate is at least
// coordinate, or end. The coordinates there must be sorted.
func (a Array) search(begin, end, coordinate int64) int64 {
	switch a.Type {
	case scalar.Int8:
		return search(View[int8](a), begin, end, coordinate)
	case scalar.Int16:
		return search(View[int16](a), begin, end, coordinate)
	case scalar.Int32:
		return search(View[int32](a), begin, end, coordinate)
	}
	return search(View[int64](a), begin, end, coordinate)
}

func search[C Coordinate | int8 | int16](coords []C, begin, end, coordinate int64) int64 {
	for begin < end {
		if middle := (begin + end) >> 1; int64(coords[middle]) < coordinate {
			begin = middle + 1
		} else {
			end = middle
		}
	}
	return begin
}

// clipped is Slice for an array that must not grow into the elements after end.
func (a Array) clipped(begin, end int64) Array {
	return Array{a.Type, slices.Clip(a.Slice(int(begin), int(end)).Bytes)}
}

// CopyShifted copies integers of either width to the start of a, and adds shift to them. They may lie further on in a.
func (a Array) CopyShifted(from Array, shift int64) {
	if shift == 0 && a.Type == from.Type {
		copy(a.Bytes, from.Bytes)
		return
	}
	switch {
	case a.Type == scalar.Int32 && from.Type == scalar.Int32:
		copyShifted(View[int32](a), View[int32](from), shift)
	case a.Type == scalar.Int64 && from.Type == scalar.Int64:
		copyShifted(View[int64](a), View[int64](from), shift)
	default:
		for n := range from.Len() {
			a.SetInt(n, from.Int(n)+shift)
		}
	}
}

func copyShifted[C Coordinate](to, from []C, shift int64) {
	to = to[:len(from)]
	for n, index := range from {
		to[n] = index + C(shift)
	}
}

// sameIndices reports whether two arrays of positions hold the same numbers, whatever their widths.
func (a Array) sameIndices(b Array) bool {
	same := a.Len() == b.Len()
	for n := 0; same && n < a.Len(); n++ {
		same = a.Int(n) == b.Int(n)
	}
	return same
}

// Fill sets every element to v.
func (a Array) Fill(v scalar.Value) {
	if v == scalar.Zero(v.Type) || len(a.Bytes) == 0 {
		clear(a.Bytes)
		return
	}
	a.Set(0, v)
	for done := a.Type.Size(); done < len(a.Bytes); {
		done += copy(a.Bytes[done:], a.Bytes[:min(done, 1<<14)])
	}
}

// AllOnes reports whether every element is 1, and there is one.
func (a Array) AllOnes() bool {
	return len(a.Bytes) > 0 && a.At(0) == scalar.One(a.Type) && a.isUniform()
}

func (a Array) clone(budget *memory.Budget) (Array, error) {
	clone, err := NewArray(budget, a.Type, int64(a.Len()))
	copy(clone.Bytes, a.Bytes)
	return clone, err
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

// Picked returns a copy of the elements of a at the given positions.
func (a Array) Picked(env Env, positions []int64) (Array, error) {
	result, err := NewArray(env.Budget, a.Type, int64(len(positions)))
	if err != nil {
		return result, err
	}
	parallel.Ranges(parallel.Parts(env.Threads, len(positions)), len(positions), func(_, begin, end int) {
		result.Slice(begin, end).Gather(a, positions[begin:end])
	})
	return result, nil
}

// Gather fills a with the elements at the given positions of from, which has its type.
func (a Array) Gather(from Array, positions []int64) {
	bySize(a.Type, gather[uint8], gather[uint16], gather[uint32], gather[uint64], gather[complex128])(a, from, positions)
}

func gather[T any](to, from Array, positions []int64) {
	dst, src := View[T](to), View[T](from)
	for n, position := range positions {
		dst[n] = src[position]
	}
}

// bySize picks the instance of a function that moves elements of t's size.
func bySize[F any](t scalar.Type, one, two, four, eight, sixteen F) F {
	switch t.Size() {
	case 1:
		return one
	case 2:
		return two
	case 4:
		return four
	case 8:
		return eight
	}
	return sixteen
}

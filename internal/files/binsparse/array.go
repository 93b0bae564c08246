package binsparse

import (
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Array is a vector in a container.
type Array struct {
	Name   string // for messages
	Type   scalar.Type
	Length int64
	// Read returns the elements [begin, end), which lie within Length. [File.Slab] may change them.
	Read func(budget *memory.Budget, begin, end int64) (storage.Array, error)

	// seen spares a compressed container the first steps of a binary search, which are always the same.
	seen map[int64]int64
}

// Container finds an array by the name that Binsparse gives it.
type Container func(name string) (*Array, error)

// CheckVector refuses the shape of an array that cannot be one of a container's.
func CheckVector(shape []int64) error {
	if len(shape) > 1 {
		return fmt.Errorf("expected a vector, found the shape %s", storage.Shape(shape))
	}
	return nil
}

func (a *Array) load(budget *memory.Budget, begin, end int64) (storage.Array, error) {
	if begin < 0 || begin > end || end > a.Length {
		return storage.Array{}, fmt.Errorf("%s has %d elements, but the levels call for those from %d to %d", a.Name, a.Length, begin, end)
	}
	return a.Read(budget, begin, end)
}

// indices loads a range as int32 or int64. An unsigned number too large for the
// signed type comes out negative, which validation refuses.
func (a *Array) indices(budget *memory.Budget, begin, end int64, t scalar.Type) (storage.Array, error) {
	read, err := a.load(budget, begin, end)
	if err != nil {
		return read, err
	}
	if read.Type.IsInteger() && read.Type.Size() >= t.Size() {
		return storage.Array{Type: scalar.Sized(scalar.Signed, read.Type.Size()), Bytes: read.Bytes}, nil
	}
	if read, err = read.AsIndices(budget, t); err != nil {
		err = fmt.Errorf("%s: %w", a.Name, err)
	}
	return read, err
}

// index returns one index.
func (a *Array) index(n int64) (int64, error) {
	const mostSeen = 1 << 12
	if index, known := a.seen[n]; known {
		return index, nil
	}
	one, err := a.indices(memory.NewBudget(0), n, n+1, scalar.Int64)
	if err != nil {
		return -1, err
	}
	if len(a.seen)%mostSeen == 0 {
		a.seen = map[int64]int64{}
	}
	a.seen[n] = one.Int(0)
	return one.Int(0), nil
}

// at returns one index, or -1 if there is none to be had. Loading will say why.
func (a *Array) at(n int64) int64 {
	index, _ := a.index(n)
	return index
}

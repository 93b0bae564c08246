package storage

import (
	"slices"

	"github.com/taco-go/taco/internal/run/memory"
)

// Thinned returns a sparse copy of a dense vector, whose fill is the value that all but at
// most so many of its elements have. If there is no such value, it returns t.
func (t *Tensor) Thinned(budget *memory.Budget, most int64) (*Tensor, error) {
	find := bySize(t.Type(), exceptions[uint8], exceptions[uint16], exceptions[uint32], exceptions[uint64], exceptions[[2]uint64])
	common, count := find(t.Values, most, nil)
	if most == 0 || count > most {
		return t, nil
	}
	thinned, err := Allocate(budget, slices.Clone(t.Dims), Uniform(Compressed, 1), t.Values.At(common), []int64{count})
	if err != nil {
		return nil, err
	}
	count = 0
	find(t.Values, most, func(position int) {
		thinned.Levels[0].Crd.SetInt(int(count), int64(position))
		thinned.Values.Set(int(count), t.Values.At(position))
		count++
	})
	thinned.Trim([]int64{count})
	return thinned, nil
}

// exceptions finds an element with the bits that the majority has, if one does, and counts and visits the others. It gives up beyond most.
func exceptions[T comparable](a Array, most int64, visit func(position int)) (common int, count int64) {
	elements, lead := View[T](a), 0
	for n, element := range elements[:min(len(elements), int(2*most+1))] { // Boyer and Moore's vote
		switch {
		case lead == 0:
			common, lead = n, 1
		case element == elements[common]:
			lead++
		default:
			lead--
		}
	}
	for n := 0; n < len(elements) && count <= most; n++ {
		if elements[n] != elements[common] {
			if count++; visit != nil {
				visit(n)
			}
		}
	}
	return common, count
}

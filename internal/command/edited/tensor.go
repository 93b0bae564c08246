package edited

import (
	"errors"
	"math"
	"slices"
	"structs"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// tensor starts as C's taco_tensor_t does.
type tensor struct {
	_            structs.HostLayout
	order        int32
	dimensions   *int32
	csize        int32
	modeOrdering *int32
	modeTypes    *int32
	indices      **level
	vals         unsafe.Pointer
	fill         unsafe.Pointer
	valsSize     int32

	levels []level
	bytes  int64 // of the indices that were narrowed for it
}

type level struct {
	_        structs.HostLayout
	pos, crd unsafe.Pointer
}

// export describes t to C. It shares t's arrays, unless they are wide.
func export(budget *memory.Budget, t *storage.Tensor) (*tensor, error) {
	if t.Stored() > math.MaxInt32 || slices.ContainsFunc(t.Dims, func(extent int64) bool { return extent > math.MaxInt32 }) {
		return nil, errors.New("taco_tensor_t holds no extent, and no number of entries, beyond 2^31 - 1")
	}
	order := t.Order()
	dims, modes, kinds, indices := make([]int32, order), make([]int32, order), make([]int32, order), make([]*level, order)
	c := &tensor{order: int32(order), csize: int32(8 * t.Type().Size()), levels: make([]level, order), valsSize: int32(t.Stored()),
		dimensions: unsafe.SliceData(dims), modeOrdering: unsafe.SliceData(modes), modeTypes: unsafe.SliceData(kinds), indices: unsafe.SliceData(indices),
		vals: unsafe.Pointer(unsafe.SliceData(t.Values.Bytes)), fill: unsafe.Pointer(new([2]uint64))}
	t.Fill.Store(c.fill)
	for n, mode := range t.Format.Modes() {
		dims[mode], modes[n], indices[n] = int32(t.Dims[mode]), int32(mode), &c.levels[n]
		if !t.Format.Kind(n).Full() {
			kinds[n] = 1
		}
		var err error
		if c.levels[n].pos, err = c.narrowed(budget, t.Levels[n].Pos); err != nil {
			return nil, err
		}
		if c.levels[n].crd, err = c.narrowed(budget, t.Levels[n].Crd); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *tensor) narrowed(budget *memory.Budget, indices storage.Array) (unsafe.Pointer, error) {
	if indices.Type != scalar.Int64 {
		return unsafe.Pointer(unsafe.SliceData(indices.Bytes)), nil
	}
	narrow, err := indices.Converted(budget, scalar.Int32)
	c.bytes += int64(len(narrow.Bytes))
	return unsafe.Pointer(unsafe.SliceData(narrow.Bytes)), err
}

// arrays returns those of c's arrays that a format calls for.
func (c *tensor) arrays(format storage.Format) []unsafe.Pointer {
	arrays := []unsafe.Pointer{c.vals}
	for n, l := range c.levels {
		if format.Kind(n).HasPos() {
			arrays = append(arrays, l.pos)
		}
		if format.Kind(n).HasCrd() {
			arrays = append(arrays, l.crd)
		}
	}
	return arrays
}

// copyInto gives t, which has c's shape, format and type, copies of c's arrays.
func (c *tensor) copyInto(budget *memory.Budget, t *storage.Tensor) (err error) {
	for n, l := range c.levels {
		kind, parents, count := t.Format.Kind(n), t.Positions(n-1), int64(0)
		if kind.HasPos() {
			if t.Levels[n].Pos, err = copied(budget, l.pos, scalar.Int32, memory.Sum(parents, 1)); err != nil {
				return err
			}
			count = t.Levels[n].Pos.Int(int(parents))
		}
		if !kind.HasCrd() {
			continue
		}
		if t.Levels[n].Crd, err = copied(budget, l.crd, scalar.Int32, kind.Nodes(parents, count, t.Extent(n))); err != nil {
			return err
		}
	}
	if t.Values, err = copied(budget, c.vals, t.Type(), t.Positions(t.Order()-1)); err != nil {
		return err
	}
	t.Fill = scalar.Load(t.Type(), c.fill)
	return t.Validate()
}

func copied(budget *memory.Budget, from unsafe.Pointer, t scalar.Type, count int64) (storage.Array, error) {
	if count < 0 || from == nil && count > 0 {
		return storage.Array{}, errors.New("an array is missing, or has a negative length")
	}
	a, err := storage.NewArray(budget, t, count)
	if err == nil && count > 0 {
		copy(a.Bytes, unsafe.Slice((*byte)(from), len(a.Bytes)))
	}
	return a, err
}

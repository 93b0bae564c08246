package storage

import (
	"slices"

	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// Conversion says how to store a tensor anew.
type Conversion struct {
	Format Format
	Flip   uint64 // a bit for each mode whose coordinates are to run backwards
	Drop   bool   // leave out the entries that equal the fill
}

// Convert returns a copy of t in another format. Entries that t's dense levels
// hold are left out of a sparse copy where they equal the fill.
func (t *Tensor) Convert(env Env, format Format) (*Tensor, error) {
	drop := t.Order() > 0 && t.Format.Kind(t.Order()-1).Full() && !format.IsDense()
	result := new(Tensor)
	return result, t.ConvertInto(env, result, Conversion{Format: format, Drop: drop})
}

// ConvertInto overwrites result, which must not share memory with t.
func (t *Tensor) ConvertInto(env Env, result *Tensor, c Conversion) error {
	if t.transposes(c) {
		return t.transposeInto(env, result, c.Format)
	}
	entries, err := t.Entries(env)
	if err != nil {
		return err
	}
	if c.Drop {
		entries.Drop(t.Fill)
	}
	for mode, crd := range entries.Coords {
		for n := 0; c.Flip>>mode&1 != 0 && n < crd.Len(); n++ {
			crd.SetInt(n, t.Dims[mode]-1-crd.Int(n))
		}
	}
	packed, err := entries.Pack(env, c.Format, t.Fill)
	if err == nil {
		result.Take(packed)
	}
	return err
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
		sources := make([]int64, min(blockLength, end-begin))
		for ; begin < end; begin += blockLength {
			length := min(blockLength, end-begin)
			result.offsets(int64(begin), strides, sources[:length])
			values.Slice(begin, begin+length).Gather(t.Values, sources[:length])
		}
	})
	return result, nil
}

// offsets finds where a dense tensor's entries, from position first on, would lie under
// other strides, which are by mode.
func (t *Tensor) offsets(first int64, strides, found []int64) {
	var levels [MaxOrder]struct{ coordinate, extent, stride int64 }
	var offset int64
	last := t.Order() - 1
	for level := last; level >= 0; level-- {
		l := &levels[level]
		l.extent, l.stride = t.Extent(level), strides[t.Format.Mode(level)]
		l.coordinate, first = first%l.extent, first/l.extent
		offset += l.coordinate * l.stride
	}
	for n := range found {
		found[n] = offset
		for level := last; level >= 0; level-- { // count on, with a carry
			l := &levels[level]
			if l.coordinate, offset = l.coordinate+1, offset+l.stride; l.coordinate < l.extent {
				break
			}
			l.coordinate, offset = 0, offset-l.extent*l.stride
		}
	}
}

// Clone returns a tensor with copies of t's arrays.
func (t *Tensor) Clone(budget *memory.Budget) (clone *Tensor, err error) {
	clone = &Tensor{Dims: slices.Clone(t.Dims), Format: t.Format, Levels: make([]Level, t.Order()), Fill: t.Fill}
	for n, level := range t.Levels {
		if clone.Levels[n].Pos, err = memory.Resize[int64](budget, nil, int64(len(level.Pos))); err != nil {
			return nil, err
		}
		copy(clone.Levels[n].Pos, level.Pos)
		if clone.Levels[n].Crd, err = level.Crd.clone(budget); err != nil {
			return nil, err
		}
	}
	clone.Values, err = t.Values.clone(budget)
	return clone, err
}

// Permuted returns a tensor over t's arrays whose mode n is t's mode modes[n].
func (t *Tensor) Permuted(modes []int) *Tensor {
	permuted, levelModes := t.Share(), t.Format.Modes()
	for level, mode := range levelModes {
		levelModes[level] = slices.Index(modes, mode)
		permuted.Dims[levelModes[level]] = t.Dims[mode]
	}
	permuted.Format = NewFormat(t.Format.Letters(), levelModes...)
	return permuted
}

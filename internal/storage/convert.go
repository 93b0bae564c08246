package storage

import (
	"slices"

	"github.com/taco-go/taco/internal/run/memory"
)

// Conversion says how to store a tensor anew.
type Conversion struct {
	Format Format
	Flip   uint64 // a bit for each mode whose coordinates are to run backwards
	Drop   bool   // leave out the entries that equal the fill
	// Triangle, if it is set, says that the tensor is the triangle of one that is symmetric in those modes.
	Triangle Pair
	Computed bool // the values may be symmetric only up to rounding
}

// Convert returns a copy of t in another format. Entries that t's dense levels
// hold are left out of a sparse copy where they equal the fill.
func (t *Tensor) Convert(env Env, format Format) (*Tensor, error) {
	drop := t.Order() > 0 && !t.Format.IsMapped() && !format.IsAuto() && t.Format.Kind(t.Order()-1).Full() && !format.IsDense()
	result := new(Tensor)
	return result, t.ConvertInto(env, result, Conversion{Format: format, Drop: drop})
}

// ConvertInto overwrites result, which must not share memory with t.
func (t *Tensor) ConvertInto(env Env, result *Tensor, c Conversion) error {
	if c.Format.IsAuto() && t.Format.IsDense() { // a sparse copy would have other entries
		c.Format, c.Drop = t.Format, false
	}
	switch whole := c.Flip == 0 && !c.Drop; {
	case c.Triangle.IsSet():
		return t.mirrorInto(env, result, c)
	case whole && t.Format.IsPlain() && !c.Format.IsPlain() && t.Format.Kind(t.Order()-1).HasCrd():
		structured, err := t.structured(env, c, false)
		if err == nil {
			result.Take(structured)
		}
		return storing(t.Dims, c.Format, err)
	case whole && !t.Format.IsPlain() && c.Format.IsPlain() && c.Format.Kind(t.Order()-1).HasCrd() && t.Revisit():
		return t.gatherInto(env, result, c.Format)
	case t.transposes(c):
		return t.transposeInto(env, result, c.Format)
	case t.Format.IsDense() && c.Format.IsDense() && c.Flip == 0 && t.Home == nil:
		return t.permuteInto(env, result, c.Format)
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
	packed, err := entries.packFor(env, c, t.Fill)
	if err == nil {
		result.Take(packed)
	}
	return err
}

// As returns t if it has the format, and else a copy that has, as Convert makes it.
func (t *Tensor) As(env Env, format Format) (*Tensor, error) {
	if t.Format == format {
		return t, nil
	}
	return t.Convert(env, format)
}

// Clone returns a tensor with copies of t's arrays.
func (t *Tensor) Clone(budget *memory.Budget) (clone *Tensor, err error) {
	clone = &Tensor{Dims: slices.Clone(t.Dims), Format: t.Format, Levels: make([]Level, t.Order()), Fill: t.Fill, Auto: t.Auto, census: t.census}
	for n, level := range t.Levels {
		if clone.Levels[n].Pos, err = level.Pos.clone(budget); err != nil {
			return nil, err
		}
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
	permuted.Format = NewFormat(t.Format.Letters(), levelModes...).With(t.Format.Structure().permuted(modes))
	return permuted
}

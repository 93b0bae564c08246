package storage

import (
	"cmp"
	"slices"
	"sort"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file makes a tensor out of others through the list of its entries, which serves every format and every mode.

// ListedFor returns a copy of t's entries for a tensor with to's format and fill, without the padding that is that fill.
// If to has padding too, only the fill's very bits are left out, so that -0 keeps its sign.
func (t *Tensor) ListedFor(env Env, to *Tensor) (*Entries, error) {
	e, err := t.Entries(env)
	switch {
	case err != nil || !t.hasPadding():
	case to.hasPadding():
		e.dropIf(func(v scalar.Value) bool { return v == to.Fill })
	default:
		e.Drop(to.Fill)
	}
	return e, err
}

// hasPadding reports whether t stores the fill where it has no entry, in a dense last level or in blocks.
func (t *Tensor) hasPadding() bool {
	return t.Order() > 0 && (t.Format.Kind(t.Order()-1).Full() || t.Format.Structure().BlockValues() > 1)
}

// AskedFormat returns the format that other entries would be stored in, in place of t's: its own, or auto if that chose it.
func (t *Tensor) AskedFormat() Format {
	if t.Auto {
		return Auto(t.Order())
	}
	return t.Format
}

// Repacked packs some entries as t is, and with its fill.
func (t *Tensor) Repacked(env Env, e *Entries) (*Tensor, error) {
	return e.Pack(env, t.AskedFormat(), t.Fill)
}

// Moved returns the entries that lie within dims once each coordinate has its mode's shift added.
func (e *Entries) Moved(env Env, dims, shifts []int64) (*Entries, error) {
	moved, err := NewEntries(env.Budget, dims, e.Values.Type, int64(e.Len()))
	if err != nil {
		return nil, err
	}
	kept := 0
	for n := range e.Len() {
		inside := true
		for mode, crd := range e.Coords {
			coordinate := crd.Int(n) + shifts[mode]
			inside = inside && 0 <= coordinate && coordinate < dims[mode]
			moved.Coords[mode].SetInt(kept, coordinate)
		}
		if inside {
			moved.Values.Set(kept, e.Values.At(n))
			kept++
		}
	}
	moved.Truncate(kept)
	return moved, nil
}

// InsertMode gives the entries another mode, of extent 1.
func (e *Entries) InsertMode(env Env, mode int) error {
	zeros, err := NewArray(env.Budget, CoordinateType(1), int64(e.Len()))
	e.Dims, e.Coords = slices.Insert(slices.Clone(e.Dims), mode, 1), slices.Insert(e.Coords, mode, zeros)
	return err
}

// RemoveMode takes a mode of extent 1 away.
func (e *Entries) RemoveMode(mode int) {
	e.Dims, e.Coords = slices.Delete(slices.Clone(e.Dims), mode, mode+1), slices.Delete(e.Coords, mode, mode+1)
}

// JoinEntries returns the entries of some lists that follow one another along a mode, in a tensor of that shape.
func JoinEntries(env Env, dims []int64, mode int, lists []*Entries) (*Entries, error) {
	count := 0
	for _, e := range lists {
		count += e.Len()
	}
	joined, err := NewEntries(env.Budget, dims, lists[0].Values.Type, int64(count))
	if err != nil {
		return nil, err
	}
	at, origin := 0, int64(0)
	for _, e := range lists {
		part := joined.Slice(at, at+e.Len())
		part.copyFrom(e)
		part.Coords[mode].CopyShifted(e.Coords[mode], origin)
		at, origin = at+e.Len(), origin+e.Dims[mode]
	}
	return joined, nil
}

func (e *Entries) copyFrom(other *Entries) {
	for mode, crd := range other.Coords {
		e.Coords[mode].CopyShifted(crd, 0)
	}
	copy(e.Values.Bytes, other.Values.Bytes)
}

// Edit gives an entry's value after the nth change, from the one before. The zero Value stands for no entry.
type Edit func(n int, before scalar.Value) scalar.Value

// Edited returns e's entries, sorted by modes, after some changes, which are made in their order. Their values are not read.
func (e *Entries) Edited(env Env, modes []int, changes *Entries, edit Edit) (edited *Entries, err error) {
	if changes.Values, err = NewArray(env.Budget, scalar.Int64, int64(changes.Len())); err != nil {
		return nil, err
	}
	countFrom(0, View[int64](changes.Values))
	if err := cmp.Or(e.Sort(env, modes), changes.Sort(env, modes)); err != nil {
		return nil, err
	}
	if edited, err = NewEntries(env.Budget, e.Dims, e.Values.Type, int64(e.Len()+changes.Len())); err != nil {
		return nil, err
	}
	read, written, numbers := 0, 0, View[int64](changes.Values)
	keepUntil := func(end int) {
		if end > read {
			edited.Slice(written, written+end-read).copyFrom(e.Slice(read, end))
			read, written = end, written+end-read
		}
	}
	for n := 0; n < len(numbers); {
		first, value := n, scalar.Value{}
		keepUntil(read + sort.Search(e.Len()-read, func(ahead int) bool { return e.compare(read+ahead, changes, first, modes) >= 0 }))
		if read < e.Len() && e.compare(read, changes, first, modes) == 0 {
			value, read = e.Values.At(read), read+1
		}
		for ; n < len(numbers) && changes.compare(n, changes, first, modes) == 0; n++ {
			value = edit(int(numbers[n]), value)
		}
		if value.Type != 0 {
			for mode, crd := range changes.Coords {
				edited.Coords[mode].SetInt(written, crd.Int(first))
			}
			edited.Values.Set(written, value)
			written++
		}
	}
	keepUntil(e.Len())
	edited.Truncate(written)
	return edited, nil
}

// compare orders e's entry n and other's entry m by modes.
func (e *Entries) compare(n int, other *Entries, m int, modes []int) int {
	for _, mode := range modes {
		if order := cmp.Compare(e.Coords[mode].Int(n), other.Coords[mode].Int(m)); order != 0 {
			return order
		}
	}
	return 0
}

package files

import (
	"fmt"
	"math/cmplx"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// symmetry says how the entries that a file leaves out follow from those across the diagonal.
type symmetry string

const (
	general   symmetry = ""
	symmetric symmetry = "symmetric"
	skew      symmetry = "skew-symmetric"
	hermitian symmetry = "hermitian"
)

// mirror makes the images of batches of entries.
type mirror struct {
	symmetry
	lower, upper bool // whether an entry has been seen on that side
	places       []int64
	images       storage.Entries
}

// image returns the reflections of a batch's entries, apart from the diagonal's.
func (m *mirror) image(batch *storage.Entries) (*storage.Entries, error) {
	m.places = m.places[:0]
	for n := range batch.Len() {
		if row, column := batch.Coords[0].Int(n), batch.Coords[1].Int(n); row != column {
			m.lower, m.upper = m.lower || row > column, m.upper || row < column
			m.places = append(m.places, int64(n))
		}
	}
	if m.images.Coords == nil {
		m.images.Coords = make([]storage.Array, 2)
	}
	for n, from := range []storage.Array{batch.Coords[1], batch.Coords[0], batch.Values} {
		to := m.images.Arrays()[n]
		if err := to.Resize(memory.NewBudget(0), from.Type, int64(len(m.places))); err != nil {
			return nil, err
		}
		to.Gather(from, m.places)
	}
	for n, values := 0, m.images.Values; m.symmetry != symmetric && n < values.Len(); n++ {
		v, err := m.reflect(values.At(n))
		if err != nil {
			return nil, err
		}
		values.Set(n, v)
	}
	return &m.images, nil
}

func (s symmetry) reflect(v scalar.Value) (scalar.Value, error) {
	switch {
	case s == hermitian && v.Type.Kind() == scalar.Complex:
		return scalar.OfComplex(v.Type, cmplx.Conj(v.Complex())), nil
	case s == hermitian || v.Type == scalar.Bool:
		return v, nil
	case v.Type.IsInexact():
		return scalar.OfComplex(v.Type, -v.Complex()), nil
	case v.Bool() && (v.Type.Kind() == scalar.Unsigned || v == scalar.Least(v.Type)):
		return v, fmt.Errorf("%v cannot hold the negative of %v, which a %s matrix has too", v.Type, v, s)
	}
	return scalar.OfInt(v.Type, -v.Int()), nil
}

// isOneSided reports whether d lists entries, and none across the diagonal from another.
func (d *Data) isOneSided() bool {
	var lower, upper bool
	for n := 0; d.entries != nil && n < d.entries.Len(); n++ {
		row, column := d.entries.Coords[0].Int(n), d.entries.Coords[1].Int(n)
		lower, upper = lower || row > column, upper || row < column
	}
	return d.entries != nil && (!lower || !upper)
}

// mirror adds the entries that a symmetry stands for.
func (d *Data) mirror(env storage.Env, s symmetry) error {
	if s == general {
		return nil
	}
	if err := d.list(env); err != nil {
		return err
	}
	listed, m := d.entries.Len(), mirror{symmetry: s}
	all, err := resume(env.Budget, d.entries, 2*int64(listed))
	for begin := 0; err == nil && begin < listed; begin += batchLength {
		var images *storage.Entries
		if images, err = m.image(all.Slice(begin, min(begin+batchLength, listed))); err == nil {
			err = all.add(images)
		}
	}
	if err != nil {
		return err
	}
	if d.entries = all.finish(); m.lower && m.upper {
		return s.refuseTwins(env, d.entries, listed)
	}
	return nil
}

// refuseTwins looks for an image at the place of one of the first entries, which were listed.
func (s symmetry) refuseTwins(env storage.Env, e *storage.Entries, listed int) error {
	marks, err := storage.NewEntries(env.Budget, e.Dims, scalar.Bool, int64(e.Len()))
	if err != nil {
		return err
	}
	defer func() {
		for _, a := range marks.Arrays() {
			memory.Discard(env.Budget, a.Bytes)
		}
	}()
	for mode, crd := range e.Coords {
		marks.Coords[mode].CopyIndices(crd)
	}
	marks.Values.Slice(listed, e.Len()).Fill(scalar.OfBool(true))
	if err := marks.Sort(env, []int{0, 1}); err != nil {
		return err
	}
	isImage, rows, columns := marks.Values.Bytes, marks.Coords[0], marks.Coords[1]
	for n := 1; n < len(isImage); n++ {
		if i, j := rows.Int(n), columns.Int(n); isImage[n] != isImage[n-1] && i == rows.Int(n-1) && j == columns.Int(n-1) {
			return fmt.Errorf("the file says that it is %s, but lists both (%d,%d) and (%d,%d); %s", s, i+1, j+1, j+1, i+1, symmetryRemedy)
		}
	}
	return nil
}

const symmetryRemedy = `if it lists every entry, say "general" in its banner, or U as the second letter of its type`

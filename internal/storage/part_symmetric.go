package storage

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// A tensor that is symmetric in two modes keeps one triangle, and still means the whole.

// ErrAsymmetric is wrapped by the error for data that a symmetric format cannot hold.
var ErrAsymmetric = errors.New("not symmetric")

func symmetricPart() part {
	usual := Pair{0, 1}
	return part{name: "symmetric", encode: keepTriangle, decode: mirrorTriangle,
		parse: func(s *Structure, numbers []int, order int) (err error) {
			s.Symmetric, err = parsePair("symmetric", numbers, usual, order)
			return err
		},
		numbers: func(s Structure, _ int) ([]int, bool) { return s.Symmetric.numbers(usual) },
	}
}

func keepTriangle(t *Tensor, b *batch) {
	p := t.Format.Structure().Symmetric
	greater, lesser := b.coords[p[0]], b.coords[p[1]]
	b.keep(func(n int) bool { return greater[n] >= lesser[n] })
}

func mirrorTriangle(t *Tensor, b *batch) {
	p := t.Format.Structure().Symmetric
	keepTriangle(t, b)
	b.places = b.places[:0]
	for n, coordinate := range b.coords[p[0]] {
		if coordinate != b.coords[p[1]][n] {
			b.places = append(b.places, int64(n))
		}
	}
	b.positions = picked(b.positions, b.positions, b.places)
	for mode := range b.coords {
		b.coords[mode] = picked(b.coords[mode], b.coords[p.Swapping(mode)], b.places)
	}
}

// Swapping returns the other of a pair's modes for either, and any other mode itself.
func (p Pair) Swapping(mode int) int {
	if mode == p[0] || mode == p[1] {
		return p[0] + p[1] - mode
	}
	return mode
}

// mirrorInto is ConvertInto for a plain tensor that is a triangle.
func (t *Tensor) mirrorInto(env Env, result *Tensor, c Conversion) error {
	if c.Format.Structure().Symmetric != c.Triangle {
		return t.Restructured(env, Structure{Symmetric: c.Triangle}).ConvertInto(env, result, Conversion{Format: c.Format})
	}
	triangle, err := t.encoded(env, c.Format, false)
	if err == nil {
		result.Take(triangle)
	}
	return storing(t.Dims, c.Format, err)
}

// Triangle returns the entries that a symmetric tensor keeps, in a plain format.
func (t *Tensor) Triangle(env Env) (*Tensor, error) {
	s := t.Format.Structure()
	if t.Format.Kind(t.Order()-1).HasCrd() && s == (Structure{Symmetric: s.Symmetric}) {
		return t.Restructured(env, Structure{}), nil
	}
	e, err := t.list(env, t.Dims, t.Type(), func(b *batch) { keepTriangle(t, b) })
	if err != nil {
		return nil, err
	}
	return e.Pack(env, Usual(t.Dims, int64(e.Len())), t.Fill)
}

// PackTriangle is like Pack for the entries of a matrix of which each stands for its mirror image too.
func (e *Entries) PackTriangle(env Env, format Format, fill scalar.Value) (*Tensor, error) {
	p, levels := format.Structure().Symmetric, format.Plain()
	for n := range e.Len() {
		if i, j := e.Coords[p[0]].Int(n), e.Coords[p[1]].Int(n); i < j {
			e.Coords[p[0]].SetInt(n, j)
			e.Coords[p[1]].SetInt(n, i)
		}
	}
	if !format.keepsCoordinates() {
		levels = Usual(e.Dims, int64(e.Len()))
	}
	triangle, err := e.Pack(env, levels, fill)
	if err != nil {
		return nil, err
	}
	t, err := triangle.encoded(env, format, true)
	return t, storing(triangle.Dims, format, err)
}

func (t *Tensor) checkSquare(p Pair) error {
	if t.Dims[p[0]] != t.Dims[p[1]] {
		return fmt.Errorf("%w: it is %w, since modes %d and %d have the extents %d and %d", ErrShape, ErrAsymmetric, p[0], p[1], t.Dims[p[0]], t.Dims[p[1]])
	}
	return nil
}

// checkSymmetric names two of a plain tensor's elements that should be equal and are not. Those of a computed one may differ by rounding.
func (t *Tensor) checkSymmetric(env Env, p Pair, computed bool) error {
	if err := t.checkSquare(p); err != nil {
		return err
	}
	if same, err := t.equalsMirrorImage(env, p); same || err != nil {
		return err
	}
	image := make([]int64, t.Order())
	for coords, position := range t.All() {
		for mode := range image {
			image[mode] = coords[p.Swapping(mode)]
		}
		if a, b := t.Values.At(position), t.At(image); !a.Same(b) && (!computed || !t.differByRounding(p, coords, a, b)) {
			return fmt.Errorf("it is %w: %s holds %v, and %s holds %v, counting from 0", ErrAsymmetric, spellCoordinates(coords), a, spellCoordinates(image), b)
		}
	}
	return nil
}

// differByRounding reports whether an element and its mirror image do. Their terms may have cancelled, so
// the scale is at least the geometric mean of the diagonal's elements in their row and their column.
func (t *Tensor) differByRounding(p Pair, coords []int64, a, b scalar.Value) bool {
	mean, diagonal := 1.0, slices.Clone(coords)
	for _, mode := range p {
		diagonal[p[0]], diagonal[p[1]] = coords[mode], coords[mode]
		mean *= math.Sqrt(cmplx.Abs(t.At(diagonal).Complex()))
	}
	scale := 0.0
	for _, size := range []float64{cmplx.Abs(a.Complex()), cmplx.Abs(b.Complex()), mean} {
		if size > scale && !math.IsInf(size, 0) {
			scale = size
		}
	}
	return t.Type().IsInexact() && cmplx.Abs(a.Complex()-b.Complex()) <= Rounding(t.Type())*scale
}

// Rounding returns the share of their scale by which two computed elements that should be equal may differ.
func Rounding(t scalar.Type) float64 {
	const ulps = 256
	switch {
	case !t.IsInexact():
		return 0
	case t.Real() == scalar.Float32:
		return ulps * 0x1p-24
	}
	return ulps * 0x1p-53
}

// equalsMirrorImage reports whether a plain tensor is symmetric in its pattern, and in the bits of its values.
func (t *Tensor) equalsMirrorImage(env Env, p Pair) (bool, error) {
	modes, image := make([]int, t.Order()), new(Tensor)
	for mode := range modes {
		modes[mode] = p.Swapping(mode)
	}
	if err := t.Permuted(modes).ConvertInto(env, image, Conversion{Format: t.Format}); err != nil {
		return false, err
	}
	defer env.Budget.Release(image.Bytes())
	return bytes.Equal(t.Values.Bytes, image.Values.Bytes) && slices.EqualFunc(t.Levels, image.Levels, func(a, b Level) bool {
		return bytes.Equal(a.Crd.Bytes, b.Crd.Bytes) && a.Pos.sameIndices(b.Pos)
	}), nil
}

package testgen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/storage"
)

// This file adds parts to the formats of the Structures family.

// Parts returns random parts for some sparse levels, each after a +, that can hold any small tensor.
func Parts(r *rand.Rand, levels storage.Format) string {
	var text string
	if order := levels.Order(); order > 1 && r.IntN(100) < 45 {
		if modes := r.Perm(order); !levels.Kind(levels.LevelOf(modes[0])).Full() {
			text += fmt.Sprintf("+relative(%d,%d)", modes[0], modes[1])
		}
	}
	if r.IntN(100) < 55 {
		var sizes []string
		for range levels.Order() {
			sizes = append(sizes, fmt.Sprint([]int{1, 2, 2, 3, 4, 8}[r.IntN(6)]))
		}
		text += "+block(" + strings.Join(sizes, ",") + ")"
	}
	return text + []string{"", "", "+narrow(8)", "+narrow(16)"}[r.IntN(4)] + []string{"", "", "+nofill"}[r.IntN(3)]
}

// withParts returns a format that has some levels, and perhaps parts.
func (g *generator) withParts(levels storage.Format) storage.Format {
	switch {
	case !g.structured || levels.IsDense() || g.chance(15):
		return levels
	case g.chance(10):
		return storage.Auto(levels.Order())
	}
	return must(storage.ParseFormat(levels.String()+Parts(g.Rand, levels), levels.Order()))
}

// constrained gives a format a symmetry or a single value, and changes a tensor's entries to suit that.
func (g *generator) constrained(format storage.Format, t *dense, listed [][]int64, values map[int64]float64) (storage.Format, [][]int64) {
	s := format.Structure()
	if !g.structured || format.IsDense() || s.Auto {
		return format, listed
	}
	if modes := g.Perm(len(t.dims)); len(modes) > 1 && t.dims[modes[0]] == t.dims[modes[1]] && g.chance(60) {
		s.Symmetric = storage.Pair{modes[0], modes[1]}
		for _, coords := range listed {
			image := slices.Clone(coords)
			image[modes[0]], image[modes[1]] = image[modes[1]], image[modes[0]]
			if _, has := values[t.offset(image)]; !has {
				listed = append(listed, image)
			}
			values[t.offset(image)] = values[t.offset(coords)]
		}
	}
	if s.Pattern = s.BlockValues() == 1 && !s.NoFill && format.Kind(format.Order()-1).HasCrd() && g.chance(35); s.Pattern {
		only := pick(g, 1.0, 1, 2)
		for offset := range values {
			values[offset] = only
		}
	}
	return format.With(s), listed
}

// relax leaves out of the results' formats what their values would have to satisfy.
func (g *generator) relax() {
	for name, text := range g.Formats {
		if operand := g.Operands[name]; operand != nil && text == operand.Format.String() {
			s := operand.Format.Structure()
			s.Symmetric, s.Pattern = storage.Pair{}, false
			g.Formats[name] = operand.Format.With(s).String()
		}
	}
}

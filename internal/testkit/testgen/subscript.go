package testgen

import (
	"iter"
	"slices"
)

// points yields every combination of values of some indices.
func (g *generator) points(names []string) iter.Seq[point] {
	return func(yield func(point) bool) {
		for coords := range coordinates(g.dims(names)) {
			var at point
			for mode, name := range names {
				at[slot(name)] = coords[mode]
			}
			if !yield(at) {
				return
			}
		}
	}
}

// computed makes a subscript of a formula, with the least extent that holds all of its values.
func (g *generator) computed(formula expression) index {
	x := index{text: formula.text, value: func(at point) int64 { return int64(formula.value(at)) }}
	for at := range g.points(indicesIn(formula.text)) {
		x.extent = max(x.extent, x.value(at)+1)
	}
	return x
}

// subscript returns a formula with an index in it. It is never a bare name, which would fix its mode's extent.
func (g *generator) subscript(scope []string) expression {
	for {
		if formula := g.formula(scope, pick(g, 1, 1, 2, 3), subscripts); len(indicesIn(formula.text)) > 0 {
			return formula
		}
	}
}

// pattern returns the formulas for one or two modes, mostly those of a well-known structure.
func (g *generator) pattern(scope []string) []expression {
	first, second := g.pair(scope)
	a, b, width := coordinate(first), coordinate(second), g.size(2, 2, 3)
	flat := g.plus(g.times(a, width), b)
	switch g.IntN(10) {
	case 0:
		whole, columns := pick(g, a, flat), g.size(2, 3, 4)
		return []expression{g.quotient(whole, columns), g.mod(whole, columns)}
	case 1:
		return []expression{pick(g, flat, flat, g.quotient(a, width), g.mod(a, width))}
	case 2:
		return []expression{g.max(a, b), g.min(a, b)}[:pick(g, 1, 2, 2)]
	case 3:
		return []expression{g.abs(g.minus(a, b))}
	case 4:
		return []expression{g.strided(scope), g.strided(scope)}[:pick(g, 1, 2)]
	case 5:
		return []expression{where(g.indexComparison(scope, subscripts), a, constant(-1))}
	case 6, 7:
		return []expression{g.picked(g.some(scope, 1, 2), subscripts)}
	}
	return []expression{g.subscript(scope)}
}

// strided returns the subscript of a transposed convolution, such as i - 2*j.
func (g *generator) strided(scope []string) expression {
	a, b := g.pair(scope)
	return g.minus(coordinate(a), g.times(g.literal(1, 2, 2, 3), coordinate(b)))
}

// modes returns the subscripts of a pattern, now and then beside a plain index.
func (g *generator) modes(scope []string) (indices []index) {
	for _, formula := range g.pattern(scope) {
		indices = append(indices, g.computed(formula))
	}
	if g.chance(35) {
		indices = slices.Insert(indices, g.IntN(len(indices)+1), g.plain(pick(g, scope...)))
	}
	return indices
}

func (x index) isPlain() bool { return slices.Contains(indexNames, x.text) }

// readAround reads an operand whose computed modes are about long enough, so that some reads fall outside.
func (g *generator) readAround(indices ...index) expression {
	dims := extents(indices)
	for mode, x := range indices {
		if !x.isPlain() {
			dims[mode] = min(max(x.extent+pick(g, int64(-1), 0, 0, 1), 1), 16)
		}
	}
	// A read at coordinates from a matrix counts as a misspelt call unless an option mentions the tensor.
	t := g.operand(dims)
	g.Formats[t.name] = g.Operands[t.name].Format.String()
	return read(t, indices)
}

// kronecker returns the Kronecker product of two vectors or two matrices.
func (g *generator) kronecker(scope []string) expression {
	var outer, inner []index
	for _, name := range g.some(scope, 1, 2) {
		width := g.size(2, 2, 3)
		outer = append(outer, g.computed(g.quotient(coordinate(name), width)))
		inner = append(inner, g.computed(g.mod(coordinate(name), width)))
	}
	return g.times(g.readAround(outer...), g.readAround(inner...))
}

// readAnywhere reads a tensor of any shape, at plain indices only where the extents agree.
func (g *generator) readAnywhere(t *dense, scope []string) expression {
	var indices []index
	for _, extent := range t.dims {
		fitting := slices.DeleteFunc(slices.Clone(scope), func(name string) bool { return g.Extents[name] != extent })
		switch {
		case len(fitting) > 0 && g.chance(75):
			indices = append(indices, g.plain(pick(g, fitting...)))
		case len(scope) > 0 && g.chance(80):
			indices = append(indices, g.computed(g.subscript(scope)))
		default:
			indices = append(indices, g.computed(g.literal(0, 1, 2)))
		}
	}
	// Outside a result lies its fill, which is the compiler's to choose.
	for at := range g.points(indicesOf(indices)) {
		for mode, x := range indices {
			g.inexact = g.inexact || t == g.earlier && (x.value(at) < 0 || x.value(at) >= t.dims[mode])
		}
	}
	return read(t, indices)
}

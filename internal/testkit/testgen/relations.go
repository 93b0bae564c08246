package testgen

import "slices"

// longestText is a length that keeps a statement within the notation's limit on operators.
const longestText = 800

// relational returns a right side of the family Relations.
func (g *generator) relational(free []string) (body expression) {
	switch {
	case g.last && len(free) > 0 && g.chance(6):
		body = g.relation(free)
	case g.chance(30):
		body = g.implicitlyRelated(free)
	default:
		body = g.related(free, pick(g, 1, 1, 2, 2, 3))
	}
	g.oversized = g.oversized || len(body.text) > longestText
	return body
}

// related returns a number that depends on relations among indices. It is never a bool,
// because the sum of two bools is their disjunction outside a reduction and their count inside one.
func (g *generator) related(scope []string, depth int) expression {
	if len(scope) == 0 || depth > 0 && len(scope) < len(indexNames) && g.chance(40) {
		return g.relatedReduction(scope, max(depth-1, 0))
	}
	if depth == 0 {
		return g.factor(scope)
	}
	part := g.related(scope, g.IntN(depth))
	switch g.IntN(8) {
	case 0:
		return g.commuted(pick(g, g.plus, g.minus), g.relation(scope), part)
	case 1, 2:
		return g.commuted(pick(g, g.plus, g.minus, g.times, g.times, g.min, g.max), g.related(scope, g.IntN(depth)), part)
	case 3, 4:
		return g.selected(scope, part)
	}
	return g.commuted(g.times, g.relation(scope), part)
}

// selected puts a value in either branch of a where.
func (g *generator) selected(scope []string, value expression) expression {
	cond, other := g.relation(scope), pick(g, constant(0), g.literal(0, 1, -3), g.leaf(scope))
	return g.commuted(func(a, b expression) expression { return where(cond, a, b) }, value, other)
}

// factor returns a number that is no sum, and so does not part an implicit sum into terms.
func (g *generator) factor(scope []string) expression {
	switch g.IntN(12) {
	case 0:
		return cast(pick(g, "int64", "int32", "float32", "float64"), g.relation(scope))
	case 1:
		return pick(g, g.selected(scope, g.leaf(scope)), g.integer(g.minus(g.relation(scope), g.relation(scope))))
	case 2, 3, 4:
		return g.readAround(g.modes(scope)...)
	case 5:
		return g.kronecker(scope)
	case 6:
		return g.clamped(scope)
	}
	return g.leaf(scope)
}

// clamped returns a value whose sparsity follows only from the ranges of the indices.
func (g *generator) clamped(scope []string) expression {
	first, second := g.pair(scope)
	a, b := coordinate(first), coordinate(second)
	if g.chance(50) {
		distance := pick(g, g.abs(g.minus(a, b)), g.formula(scope, 2, reals))
		return g.commuted(g.max, constant(0), g.minus(g.literal(1, 2, 3), distance))
	}
	bound := pick(g, a, a, g.negative(a), g.formula(scope, 1, reals))
	return g.commuted(pick(g, g.min, g.min, g.max), g.access(g.some(scope, 1, 2), nil), bound)
}

// implicitlyRelated returns one or two products of relations and numbers, under implicit sums.
func (g *generator) implicitlyRelated(free []string) expression {
	term := func() expression {
		// A name that is in no subscript would be a scalar operand, so the first factor brings in the summed indices.
		names := slices.Concat(g.some(free, 0, 1), g.some(without(indexNames, free), 1, 2))
		result := g.access(g.some(names, len(names), len(names)), nil)
		if g.chance(30) {
			result = g.readAround(g.modes(names)...)
		}
		scope := slices.Concat(free, without(indicesIn(result.text), free))
		if len(scope) == 0 {
			return result
		}
		for n := range 1 + g.IntN(3) {
			if n == 0 || g.chance(25) {
				result = g.commuted(g.times, result, g.relation(scope))
			} else {
				result = g.commuted(g.times, result, g.factor(scope))
			}
		}
		return result
	}
	sum := g.implicitly(free, term)
	if g.chance(25) {
		return pick(g, g.plus, g.minus)(sum, g.implicitly(free, term))
	}
	return sum
}

// relatedReduction reduces over up to three new indices in one bracket.
func (g *generator) relatedReduction(scope []string, depth int) expression {
	names := g.some(without(indexNames, scope), 1, pick(g, 1, 2, 3, 3))
	inner := slices.Concat(scope, names)
	r := pick(g, summation, summation, summation, product, minimum, maximum, anyOf, allOf)
	body, isBool := g.related(inner, depth), r.name == anyOf.name || r.name == allOf.name
	switch {
	case g.chance(20):
		body, isBool = g.relation(inner), true
	case depth == 0 && g.chance(50):
		body = g.selected(inner, body)
	case depth == 0:
		body = g.commuted(g.times, g.relation(inner), body)
	}
	result := g.reducedOver(r, names, body)
	if isBool {
		return g.integer(result)
	}
	return result
}

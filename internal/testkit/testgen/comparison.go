package testgen

func (g *generator) compare(operator comparison, a, b expression) expression {
	return g.combine(operator.format, operator.holds, a, b)
}

// relation returns a bool: a comparison among indices, or its negation, or several joined.
func (g *generator) relation(scope []string) expression {
	switch g.IntN(10) {
	case 0:
		return g.apply("!%s", func(a float64) float64 { return truth(a == 0) }, g.relation(scope))
	case 1, 2:
		other := g.leaf(scope)
		if g.chance(75) {
			other = g.relation(scope)
		}
		join := pick(g, comparisons[6:9]...)
		return g.commuted(func(a, b expression) expression { return g.compare(join, a, b) }, g.indexComparison(scope, reals), other)
	}
	return g.indexComparison(scope, pick(g, integers, reals))
}

// indexComparison compares two formulas, mostly in a way that holds at some coordinates and fails at others.
func (g *generator) indexComparison(scope []string, d domain) expression {
	sides := pick(g, g.structuredSides, g.randomSides)
	operator, left, right := sides(scope, d)
	if g.chance(25) {
		operator = pick(g, comparisons[:6]...)
	}
	if operator.format != equal.format && g.chance(25) || g.chance(10) {
		left, right = right, left
	}
	return g.compare(operator, left, right)
}

// structuredSides describes a band, blocks, a diagonal, one that wraps around, a join, or a test of values against an index.
func (g *generator) structuredSides(scope []string, d domain) (operator comparison, left, right expression) {
	first, second := g.pair(scope)
	a, b, offset := coordinate(first), coordinate(second), g.literal(-2, -1, 0, 1, 1, 3)
	switch g.IntN(6) {
	case 0:
		return atMost, g.abs(g.minus(a, b)), g.literal(0, 1, 1, 2, 1.5, 2.5)
	case 1:
		block, width := pick(g, g.quotient, g.quotient, g.shifted, g.mod), g.literal(1, 2, 2, 3)
		return equal, block(a, width), pick(g, block(b, width), block(b, width), b)
	case 2:
		return equal, a, g.plus(pick(g, b, g.times(g.literal(-1, 2, 3), b)), offset)
	case 3:
		return equal, g.mod(g.plus(a, offset), pick(g, g.extentOf(second), constant(float64(g.Extents[second])))), b
	case 4:
		return equal, g.picked([]string{first}, d), pick(g, g.picked([]string{second}, d), b)
	}
	return pick(g, above, equal), g.access(g.some(scope, 2, 2), nil), pick(g, b, g.plus(a, offset))
}

// randomSides mostly moves one formula to meet the other at a random point, since two formulas are seldom equal by luck.
func (g *generator) randomSides(scope []string, d domain) (operator comparison, left, right expression) {
	operator = pick(g, equal, pick(g, comparisons[:6]...), pick(g, comparisons[:6]...))
	left, right = g.formula(scope, pick(g, 1, 1, 2, 3), d), g.formula(scope, pick(g, 0, 0, 1, 2, 3), d)
	var at point
	for _, name := range scope {
		at[slot(name)] = g.Int64N(g.Extents[name])
	}
	fraction := pick(g, 0.0, 0, 0, 0, 0, 0, 0, 0.5)
	if g.chance(25) {
		return operator, left, constant(left.value(at) + fraction)
	}
	if gap := left.value(at) - right.value(at) + fraction; gap != 0 && g.chance(75) {
		right = g.plus(right, constant(gap))
	}
	return operator, left, right
}

package testgen

import (
	"fmt"
	"math"
)

// domain says what a formula of indices may be made of.
type domain int

const (
	// subscripts are integers with no scalar operand, whose name would be taken for an index.
	subscripts domain = iota
	integers
	// reals are whole numbers too, but their type may be a float.
	reals
)

func floorDivide(a, b float64) float64 { return math.Floor(a / b) }
func modulo(a, b float64) float64      { return a - b*floorDivide(a, b) }
func rightShift(a, b float64) float64  { return floorDivide(a, math.Exp2(b)) }

func (g *generator) plus(a, b expression) expression  { return g.combine("(%s + %s)", add, a, b) }
func (g *generator) minus(a, b expression) expression { return g.combine("(%s - %s)", subtract, a, b) }
func (g *generator) times(a, b expression) expression { return g.combine("(%s * %s)", multiply, a, b) }
func (g *generator) min(a, b expression) expression   { return g.combine("min(%s, %s)", math.Min, a, b) }
func (g *generator) max(a, b expression) expression   { return g.combine("max(%s, %s)", math.Max, a, b) }
func (g *generator) mod(a, b expression) expression   { return g.combine("mod(%s, %s)", modulo, a, b) }
func (g *generator) abs(a expression) expression      { return g.apply("abs(%s)", math.Abs, a) }
func (g *generator) integer(a expression) expression  { return g.apply("int64(%s)", math.Trunc, a) }

func (g *generator) quotient(a, b expression) expression {
	return g.combine("floor_divide(%s, %s)", floorDivide, a, b)
}

func (g *generator) shifted(a, count expression) expression {
	return g.combine("right_shift(%s, %s)", rightShift, a, count)
}

// cast converts a value that the type holds exactly.
func cast(typeName string, a expression) expression {
	return expression{typeName + "(" + a.text + ")", a.value}
}

func (g *generator) literal(options ...float64) expression { return constant(pick(g, options...)) }

func (g *generator) anyCoordinate(scope []string) expression { return coordinate(pick(g, scope...)) }

// pair returns two indices, which differ unless the scope has only one.
func (g *generator) pair(scope []string) (a, b string) {
	names := g.some(scope, 2, 2)
	return names[0], names[len(names)-1]
}

// extentOf returns the extent of an index, spelt as that of an operand's mode.
func (g *generator) extentOf(name string) expression {
	names := append(g.some(indexNames, 0, 1), name)
	t := g.operand(g.dims(names))
	return expression{fmt.Sprintf("extent(%s,%d)", t.name, len(names)-1), constant(float64(g.Extents[name])).value}
}

// size returns one of some literals, or now and then an extent.
func (g *generator) size(literals ...float64) expression {
	if g.chance(25) {
		return g.extentOf(pick(g, indexNames...))
	}
	return g.literal(literals...)
}

// picked returns an operand's value at some indices.
func (g *generator) picked(names []string, d domain) expression {
	value := g.access(names, nil)
	if d == reals && g.chance(50) {
		return value
	}
	return g.integer(value)
}

func (g *generator) atom(scope []string, d domain) expression {
	switch {
	case g.chance(75):
		return g.anyCoordinate(scope)
	case g.chance(45):
		return g.picked(g.some(scope, 1, pick(g, 1, 1, 2)), d)
	case d != subscripts && g.chance(35):
		return g.picked(nil, d)
	}
	return g.size(-1, 0, 1, 2, 3)
}

// formula returns a whole number computed from the indices of a scope, which must have some.
func (g *generator) formula(scope []string, depth int, d domain) expression {
	if depth == 0 {
		return g.atom(scope, d)
	}
	part := func() expression { return g.formula(scope, g.IntN(depth), d) }
	switch g.IntN(14) {
	case 0, 1, 2:
		return g.plus(part(), part())
	case 3, 4:
		return g.minus(part(), part())
	case 5, 6:
		return g.commuted(g.times, g.size(-2, -1, 0, 2, 2, 3), part())
	case 7:
		return pick(g, g.min, g.max)(part(), part())
	case 8:
		return g.abs(g.minus(part(), part()))
	case 9:
		return pick(g, g.negative, g.negative, g.square, g.square, g.abs)(part())
	case 10:
		return where(g.compare(pick(g, comparisons[:6]...), part(), g.atom(scope, d)), part(), part())
	case 11:
		return g.shifted(g.formula(scope, depth-1, min(d, integers)), g.literal(0, 1, 1, 2))
	}
	return g.division(g.formula(scope, depth-1, d), d)
}

func (g *generator) negative(a expression) expression {
	return g.apply("(-%s)", func(x float64) float64 { return -x }, a)
}

func (g *generator) square(a expression) expression {
	return g.apply("square(%s)", func(x float64) float64 { return x * x }, a)
}

// commuted gives an operator its arguments in either order.
func (g *generator) commuted(operator func(a, b expression) expression, a, b expression) expression {
	if g.chance(50) {
		return operator(b, a)
	}
	return operator(a, b)
}

// division returns a whole quotient or a remainder, in each way of rounding. No divisor is 0.
func (g *generator) division(dividend expression, d domain) expression {
	divisor := g.size(1, 2, 2, 3, 3, 4, -2, -3)
	ratio := g.combine("%s / %s", divide, dividend, divisor)
	floor := g.apply("floor(%s)", math.Floor, ratio)
	if d != reals {
		floor = g.integer(floor)
	}
	quotient, remainder := g.quotient(dividend, divisor), g.mod(dividend, divisor)
	return pick(g, quotient, quotient, remainder, remainder, g.combine("fmod(%s, %s)", math.Mod, dividend, divisor), floor, g.integer(ratio))
}

package testgen

import (
	"fmt"
	"math"
	"slices"
)

// index is one mode of an access.
type index struct {
	text   string
	extent int64
	value  func(point) int64
}

func (g *generator) plain(name string) index {
	return index{name, g.Extents[name], func(at point) int64 { return at[slot(name)] }}
}

// window returns a window in a mode that goes on for so many coordinates after it. Either bound may count from the end.
func (g *generator) window(name string, lo, step, after int64) index {
	hi := lo + step*(g.Extents[name]-1) + 1
	spell := func(bound int64) string {
		if bound < hi+after && g.chance(50) {
			bound -= hi + after
		}
		return fmt.Sprint(bound)
	}
	return index{fmt.Sprintf("%s[%s:%s:%d]", name, spell(lo), spell(hi), step), hi + after, func(at point) int64 { return lo + step*at[slot(name)] }}
}

// coordinate returns an index as a number.
func coordinate(name string) expression {
	return expression{name, func(at point) float64 { return float64(at[slot(name)]) }}
}

// fancy returns a window, a shift, a reversal, a convolution, a constant or a gather.
func (g *generator) fancy(name string, scope []string) index {
	x, other := g.plain(name), g.plain(pick(g, scope...))
	shift, step, extent := g.Int64N(5)-2, 1+g.Int64N(3), 1+g.Int64N(7)
	switch g.IntN(6) {
	case 0:
		return g.window(name, shift+2, step, g.Int64N(3))
	case 1:
		return index{fmt.Sprintf("%s+%d", name, shift), extent, func(at point) int64 { return at[slot(name)] + shift }}
	case 2:
		return index{fmt.Sprintf("%d-%d*%s", extent, step, name), extent, func(at point) int64 { return extent - step*at[slot(name)] }}
	case 3:
		sign := pick(g, int64(1), -1)
		return index{fmt.Sprintf("%d*%s+%d*%s", step, name, sign, other.text), extent, func(at point) int64 { return step*at[slot(name)] + sign*other.value(at) }}
	case 4:
		return index{fmt.Sprintf("0*%s+0*%s+%d", name, other.text, shift+1), extent, func(point) int64 { return shift + 1 }}
	}
	picker := g.operand([]int64{x.extent})
	return index{fmt.Sprintf("int64(%s(%s))", picker.name, name), extent, func(at point) int64 { return int64(picker.at([]int64{at[slot(name)]})) }}
}

func (g *generator) access(names, scope []string) expression {
	var indices []index
	whole := true
	for _, name := range names {
		x := g.plain(name)
		if g.family == Arrays && g.chance(15) {
			x, whole = g.fancy(name, scope), false
		}
		indices = append(indices, x)
	}
	t, dims := g.earlier, extents(indices)
	if t == nil || !whole || !slices.Equal(t.dims, dims) {
		t = g.operand(dims)
	}
	return read(t, indices)
}

func extents(indices []index) (dims []int64) {
	for _, x := range indices {
		dims = append(dims, x.extent)
	}
	return dims
}

func texts(indices []index) (spelt []string) {
	for _, x := range indices {
		spelt = append(spelt, x.text)
	}
	return spelt
}

// read returns an access, which gives the fill outside the tensor.
func read(t *dense, indices []index) expression {
	return expression{subscripted(t.name, texts(indices)), func(at point) float64 {
		coords := make([]int64, len(indices))
		for mode, x := range indices {
			if coords[mode] = x.value(at); coords[mode] < 0 || coords[mode] >= t.dims[mode] {
				return t.fill
			}
		}
		return t.at(coords)
	}}
}

// leaf returns an access to some of the indices in scope, now and then to a diagonal.
func (g *generator) leaf(scope []string) expression {
	names := g.some(scope, pick(g, 0, 1, 1, 1, 1, 1, 2, 2, 2, 2), 3)
	if len(names) > 0 && len(names) < 3 && g.chance(6) {
		names = slices.Insert(names, g.IntN(len(names)+1), pick(g, names...))
	}
	return g.access(names, scope)
}

func (g *generator) combine(format string, f func(a, b float64) float64, a, b expression) expression {
	return expression{fmt.Sprintf(format, a.text, b.text), func(at point) float64 { return g.exact(f(a.value(at), b.value(at))) }}
}

func (g *generator) apply(format string, f func(float64) float64, a expression) expression {
	return expression{fmt.Sprintf(format, a.text), func(at point) float64 { return g.exact(f(a.value(at))) }}
}

func where(cond, then, otherwise expression) expression {
	return expression{fmt.Sprintf("where(%s, %s, %s)", cond.text, then.text, otherwise.text), func(at point) float64 {
		if cond.value(at) != 0 {
			return then.value(at)
		}
		return otherwise.value(at)
	}}
}

func add(a, b float64) float64      { return a + b }
func subtract(a, b float64) float64 { return a - b }
func multiply(a, b float64) float64 { return a * b }
func divide(a, b float64) float64   { return a / b }
func either(a, b float64) float64   { return truth(a != 0 || b != 0) }
func both(a, b float64) float64     { return truth(a != 0 && b != 0) }

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func constant(x float64) expression {
	return expression{fmt.Sprintf("(%v)", x), func(point) float64 { return x }}
}

// reduced folds body over an index, from start.
func (g *generator) reduced(format, name string, start float64, f func(a, b float64) float64, body expression) expression {
	extent := g.Extents[name]
	return expression{fmt.Sprintf(format, name, body.text), func(at point) float64 {
		result := start
		for x := range extent {
			at[slot(name)] = x
			result = g.exact(f(result, body.value(at)))
		}
		return result
	}}
}

// implicitly sums a product over the indices that it mentions beyond free.
func (g *generator) implicitly(free []string, build func() expression) expression {
	product := build()
	for _, name := range indexNames {
		if mentions(product.text, name) && !slices.Contains(free, name) {
			product = g.reduced("%.0s%s", name, 0, add, product)
		}
	}
	return product
}

func mentions(text, name string) bool { return slices.Contains(word.FindAllString(text, -1), name) }

func (g *generator) sumOfProducts(free []string) expression {
	product := func() expression {
		scope := slices.Concat(free, g.some(without(indexNames, free), 0, 3))
		result := g.leaf(scope)
		for range g.IntN(4) {
			factor := g.leaf(scope)
			if g.chance(20) { // a sum as a factor, over indices whose own sums stay outside it
				factor = g.combine("(%s + %s)", add, g.leaf(free), pick(g, g.leaf(free), constant(pick(g, 1.0, 2))))
			}
			result = g.combine("%s * %s", multiply, result, factor)
		}
		return result
	}
	sum := g.implicitly(free, product)
	for range pick(g, 0, 0, 1, 1, 2, 4) {
		if term := g.implicitly(free, product); g.chance(50) {
			sum = g.combine("%s + %s", add, sum, term)
		} else {
			sum = g.combine("%s - %s", subtract, sum, term)
		}
	}
	return sum
}

// join returns one or two products, each of which has every free index in some factor.
func (g *generator) join(free []string) expression {
	product := func() expression {
		result := g.access(g.some(indexNames, 1, 3), nil)
		for n := 0; n < g.IntN(3) || slices.ContainsFunc(free, func(name string) bool { return !mentions(result.text, name) }); n++ {
			result = g.combine("%s * %s", multiply, result, g.access(g.some(indexNames, 1, 3), nil))
		}
		return result
	}
	first := g.implicitly(free, product)
	if g.chance(70) {
		return first
	}
	return g.combine("%s + %s", add, first, g.implicitly(free, product))
}

// general returns any numeric expression over the indices in scope.
func (g *generator) general(scope []string, depth int) expression {
	if depth == 0 {
		if len(scope) > 0 && g.chance(5) {
			return coordinate(pick(g, scope...))
		}
		if g.chance(8) {
			return constant(pick(g, 0.0, 1, 2, -3))
		}
		return g.leaf(scope)
	}
	part := func() expression { return g.general(scope, g.IntN(depth)) }
	switch g.IntN(10) {
	case 0, 1, 2:
		return g.reduction(scope, depth)
	case 3:
		return where(g.condition(scope, depth-1), part(), pick(g, part(), constant(0)))
	case 4:
		return pick(g, g.abs(part()), g.integer(g.condition(scope, depth-1)))
	case 5:
		return pick(g, g.combine("min(%s, %s)", math.Min, part(), part()), g.combine("max(%s, %s)", math.Max, part(), part()))
	case 6, 7:
		return g.combine("(%s * %s)", multiply, part(), part())
	}
	return pick(g, g.combine("(%s + %s)", add, part(), part()), g.combine("(%s - %s)", subtract, part(), part()))
}

func (g *generator) reduction(scope []string, depth int) expression {
	name := pick(g, indexNames...)
	if slices.Contains(scope, name) && g.chance(90) {
		name = indexNames[(slices.Index(indexNames, name)+1)%len(indexNames)]
	}
	inner := append(slices.DeleteFunc(slices.Clone(scope), func(other string) bool { return other == name }), name)
	body := g.general(inner, depth-1)
	if g.chance(50) {
		factor := g.access(append(g.some(inner[:len(inner)-1], 0, 1), name), inner)
		body = pick(g, g.combine("%s * %s", multiply, factor, body), g.combine("%s + %s", add, factor, body),
			pick(g, g.combine("minimum(%s, %s)", math.Min, factor, body), g.combine("maximum(%s, %s)", math.Max, factor, body)))
	}
	switch g.IntN(8) {
	case 0, 1:
		return g.reduced("max[%s](%s)", name, math.Inf(-1), math.Max, body)
	case 2:
		return g.reduced("min[%s](%s)", name, math.Inf(1), math.Min, body)
	case 3:
		return g.reduced("prod[%s](%s)", name, 1, multiply, body)
	case 4:
		return pick(g, g.reduced("int64(any[%s](%s))", name, 0, either, body),
			g.reduced("int64(all[%s](%s))", name, 1, both, body))
	}
	return g.reduced("sum[%s](%s)", name, 0, add, body)
}

type comparison struct {
	format string
	holds  func(a, b float64) float64
}

var (
	atMost = comparison{"(%s <= %s)", func(a, b float64) float64 { return truth(a <= b) }}
	above  = comparison{"(%s > %s)", func(a, b float64) float64 { return truth(a > b) }}
	equal  = comparison{"(%s == %s)", func(a, b float64) float64 { return truth(a == b) }}
)

// comparisons lists the six orderings, and then the logical operators.
var comparisons = []comparison{
	{"(%s < %s)", func(a, b float64) float64 { return truth(a < b) }},
	atMost,
	above,
	{"(%s >= %s)", func(a, b float64) float64 { return truth(a >= b) }},
	equal,
	{"(%s != %s)", func(a, b float64) float64 { return truth(a != b) }},
	{"(%s && %s)", both},
	{"(%s || %s)", either},
	{"(%s && !%s)", func(a, b float64) float64 { return truth(a != 0 && b == 0) }},
	{"logical_xor(%s, %s)", func(a, b float64) float64 { return truth((a != 0) != (b != 0)) }},
}

// condition returns a bool: a triangle or a band, or a test of values, or two of those joined.
func (g *generator) condition(scope []string, depth int) expression {
	switch {
	case g.chance(20):
		join := pick(g, comparisons[6:]...)
		return g.combine(join.format, join.holds, g.condition(scope, 0), g.condition(scope, depth))
	case len(scope) > 0 && g.chance(40):
		compare := pick(g, comparisons[:6]...)
		return g.combine(compare.format, compare.holds, g.anyCoordinate(scope), g.combine("%s + %s", add, g.anyCoordinate(scope), constant(pick(g, 0.0, 0, 1, -2))))
	}
	compare := pick(g, comparisons...)
	return g.combine(compare.format, compare.holds, g.general(scope, depth), g.general(scope, 0))
}

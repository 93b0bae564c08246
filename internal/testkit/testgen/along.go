package testgen

import (
	"cmp"
	"fmt"
	"slices"
)

// alongAnIndex returns an operator along an index, perhaps under a mask or a reduction.
func (g *generator) alongAnIndex(scope []string, depth int) expression {
	others := without(indexNames, scope)
	if len(others) > 0 && (len(scope) == 0 || g.chance(30)) {
		name := pick(g, others...)
		inner := append(slices.Clone(scope), name)
		if g.chance(30) {
			return g.reducedOver(pick(g, summation, maximum), []string{name}, g.alongAnIndex(inner, depth))
		}
		return g.extreme(name, g.fiberValues(inner, depth))
	}
	var e expression
	switch name := pick(g, scope...); g.IntN(4) {
	case 0:
		e = g.sorted(name, g.fiberValues(scope, depth))
	case 1:
		e = g.topk(name, scope)
	default:
		e = g.scan(name, g.fiberValues(scope, depth))
	}
	switch g.IntN(8) {
	case 0:
		return g.combine("(%s * %s)", multiply, g.leaf(scope), e)
	case 1:
		return where(g.condition(scope, 0), e, pick(g, constant(0), g.leaf(scope)))
	case 2:
		return g.combine("(%s + %s)", add, e, g.leaf(scope))
	}
	return e
}

// fiberValues returns the argument of an operator along an index.
func (g *generator) fiberValues(scope []string, depth int) expression {
	switch {
	case depth > 0 && g.chance(25):
		return g.alongAnIndex(scope, depth-1)
	case g.chance(40):
		return g.access(g.some(scope, len(scope), len(scope)), scope)
	case g.chance(30):
		return g.contraction(scope)
	}
	return g.general(scope, g.IntN(3))
}

// contraction returns a product of two tensors, summed over any further index. Its fill is 0.
func (g *generator) contraction(scope []string) expression {
	summed, cut := g.some(without(indexNames, scope), 1, 1), g.IntN(len(scope)+1)
	factor := func(names []string) expression {
		t, indices := g.wholeOperand(slices.Concat(summed, names), 0)
		return read(t, indices)
	}
	e := g.combine("%s * %s", multiply, factor(scope[:cut]), factor(scope[cut:]))
	if len(summed) == 0 {
		return e
	}
	return g.reducedOver(summation, summed, e)
}

// wholeOperand returns a new tensor with a fill, and the indices that run over its modes.
func (g *generator) wholeOperand(names []string, fill float64) (*dense, []index) {
	var indices []index
	for _, name := range names {
		indices = append(indices, g.plain(name))
	}
	c := g.contents(g.dims(names))
	c.fill = fill
	return g.nextOperand(g.dims(names), c), indices
}

// overFibers returns the expression whose value f gives from body's values along an index, and the coordinate there.
func (g *generator) overFibers(text, name string, body expression, f func(values []float64, x int) float64) expression {
	extent := g.Extents[name]
	return expression{text, func(at point) float64 {
		values, x := make([]float64, extent), at[slot(name)]
		for n := range values {
			at[slot(name)] = int64(n)
			values[n] = body.value(at)
		}
		return f(values, int(x))
	}}
}

func (g *generator) extreme(name string, body expression) expression {
	op, best := "argmax", slices.Max[[]float64]
	if g.chance(50) {
		op, best = "argmin", slices.Min[[]float64]
	}
	return g.overFibers(fmt.Sprintf("%s[%s](%s)", op, name, body.text), name, body, func(values []float64, _ int) float64 {
		return float64(slices.Index(values, best(values)))
	})
}

func (g *generator) scan(name string, body expression) expression {
	r := pick(g, summation, summation, product, minimum, maximum)
	return g.overFibers(fmt.Sprintf("cum%s[%s](%s)", r.name, name, body.text), name, body, func(values []float64, x int) float64 {
		return g.fold(r, values[:x+1])
	})
}

func (g *generator) sorted(name string, body expression) expression {
	return g.overFibers(fmt.Sprintf("sort[%s](%s)", name, body.text), name, body, func(values []float64, x int) float64 {
		slices.Sort(values)
		return values[x]
	})
}

// topk draws its own argument, since it must know the fill of that.
func (g *generator) topk(name string, scope []string) expression {
	body, fill := g.contraction(scope), 0.0
	if g.chance(60) {
		fill = pick(g, 0.0, 0, 1, -1)
		body = read(g.wholeOperand(g.some(scope, len(scope), len(scope)), fill))
	}
	k := constant(pick(g, 0.0, 1, 2, 2, 3, 4, 8))
	if g.chance(25) {
		k = g.apply("int32(%s)", func(x float64) float64 { return x }, read(g.wholeOperand(nil, 0)))
	}
	return g.overFibers(fmt.Sprintf("topk[%s](%s, %s)", name, body.text, k.text), name, body, func(values []float64, x int) float64 {
		ahead := 0
		for n, value := range values {
			if cmp.Or(cmp.Compare(value, values[x]), cmp.Compare(x, n)) > 0 {
				ahead++
			}
		}
		if float64(ahead) < k.value(point{}) {
			return values[x]
		}
		return fill
	})
}

package testgen

import (
	"math"
	"strings"
)

// reducer is an operator that reduces.
type reducer struct {
	name     string
	identity float64
	combine  func(a, b float64) float64
}

var (
	summation = reducer{"sum", 0, add}
	product   = reducer{"prod", 1, multiply}
	minimum   = reducer{"min", math.Inf(1), math.Min}
	maximum   = reducer{"max", math.Inf(-1), math.Max}
	anyOf     = reducer{"any", 0, either}
	allOf     = reducer{"all", 1, both}
)

func (g *generator) reducedOver(r reducer, names []string, body expression) expression {
	return expression{r.name + "[" + strings.Join(names, ",") + "](" + body.text + ")", func(at point) float64 {
		var values []float64
		for inner := range g.points(names) {
			for _, name := range names {
				at[slot(name)] = inner[slot(name)]
			}
			values = append(values, body.value(at))
		}
		return g.fold(r, values)
	}}
}

// fold reduces some values. A product must be exact without its zeros too, since
// the compiler may multiply in any order, and an overflow times 0 is NaN.
func (g *generator) fold(r reducer, values []float64) float64 {
	result, withoutZeros := r.identity, 1.0
	for _, value := range values {
		result = g.exact(r.combine(result, value))
		if r.name == product.name && value != 0 {
			withoutZeros = g.exact(withoutZeros * value)
		}
	}
	return result
}

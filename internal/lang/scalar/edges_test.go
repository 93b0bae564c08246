package scalar_test

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

var inf, nan, minusZero = math.Inf(1), math.NaN(), math.Copysign(0, -1)

// edges lists the values of a type at which functions are most likely to go wrong.
func edges(t scalar.Type, alone bool) []scalar.Value {
	var values []scalar.Value
	switch t.Kind() {
	case scalar.Floating:
		for _, x := range []float64{0, 1, 0.5, 1.5, 2, 2.5, 3, 0.1, 1 + 1e-7, 1 - 1e-7, 7, 88, 1000, 709.5, 710, 128, 256, 1 << 31, 1 << 32, 1 << 63, 1 << 64,
			1e-10, 1e22, 1e-45, 1e-310, 5e-324, math.MaxFloat32, math.MaxFloat64, inf} {
			values = append(values, scalar.OfFloat(t, x), scalar.OfFloat(t, -x))
		}
		values = append(values, scalar.OfFloat(t, nan))
	case scalar.Complex:
		parts := []float64{0, minusZero, 1, -1, 0.5, 2, -3, inf, -inf, nan}
		if alone {
			// Between two complex numbers, these would only test the order of roundings.
			parts = append(parts, 1e-10, 30, 1e15)
		}
		for _, re := range parts {
			for _, im := range parts {
				values = append(values, scalar.OfComplex(t, complex(re, im)))
			}
		}
	default:
		for _, n := range []int64{0, 1, 2, 3, 7, 8, 12, 15, 16, 31, 32, 63, 64, 65, 100, 1023, 1075, 5000, 1<<24 + 1, 1<<53 + 1} {
			values = append(values, scalar.OfInt(t, n), scalar.OfInt(t, -n))
		}
		least, greatest := scalar.Least(t), scalar.Greatest(t)
		values = append(values, least, greatest, scalar.OfInt(t, least.Int()+1), scalar.OfInt(t, greatest.Int()-1))
	}
	var distinct []scalar.Value
	for _, v := range values {
		if !slices.Contains(distinct, v) {
			distinct = append(distinct, v)
		}
	}
	return distinct
}

// edgeCases lists every way to take an edge value for each parameter.
func edgeCases(params []scalar.Type) [][]scalar.Value {
	cases := [][]scalar.Value{nil}
	for _, param := range params {
		var longer [][]scalar.Value
		for _, v := range edges(param, len(params) == 1) {
			for _, args := range cases {
				longer = append(longer, append(slices.Clip(args), v))
			}
		}
		cases = longer
	}
	return cases
}

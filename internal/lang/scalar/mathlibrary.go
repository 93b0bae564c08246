package scalar

import "math"

// MathLibrary holds, by their names in C, the functions of math.h that users'
// operators may call and that the notation lacks or defines differently.
var MathLibrary = map[string]*Op{
	"round":  {Name: "round", Arity: 1, rows: rows{Floating: float("return round$f(a);", math.Round)}},
	"logb":   {Name: "logb", Arity: 1, rows: rows{Floating: float("return logb$f(a);", math.Logb)}},
	"tgamma": {Name: "tgamma", Arity: 1, rows: rows{Floating: float("return tgamma$f(a);", math.Gamma)}},
	"lgamma": {Name: "lgamma", Arity: 1, rows: rows{Floating: float("return lgamma$f(a);", logGamma)}},
	"fdim": {Name: "fdim", Arity: 2, rows: rows{Floating: floats("return fdim$f(a, b);", func(a, b float64) float64 {
		if a <= b {
			return 0
		}
		return a - b
	})}},
	"remainder": {Name: "nearest_remainder", Arity: 2, absorbs: zeroFirst,
		rows: rows{Floating: floats("return remainder$f(a, b);", math.Remainder)}},
}

// MathClasses holds math.h's macros, for floats and doubles alike, that the notation
// lacks. fpclassify counts from 0: NaN, infinite, zero, subnormal, normal.
var MathClasses = map[string]*Op{
	"fpclassify": {Name: "classify", Arity: 1, typing: tallying, rows: rows{Floating: {
		"return isnan(a) ? 0 : isinf(a) ? 1 : a == 0 ? 2 : isnormal(a) ? 4 : 3;",
		func(a, _ Value) Value { return Of(classify(a)) }}}},
	"isnormal": {Name: "is_normal", Arity: 1, typing: predicate, rows: rows{
		Floating: test("return isnormal(a);", func(a, _ Value) bool { return classify(a) == normalClass })}},
	"isunordered": {Name: "is_unordered", Arity: 2, Traits: Commutative, typing: predicate, rows: rows{
		Floating: test("return isunordered(a, b);", func(a, b Value) bool { return a.IsNaN() || b.IsNaN() })}},
	"islessgreater": {Name: "is_less_or_greater", Arity: 2, Traits: Commutative, typing: predicate, rows: rows{
		Floating: test("return islessgreater(a, b);", func(a, b Value) bool { return a.Float() < b.Float() || a.Float() > b.Float() })}},
}

const (
	nanClass uint8 = iota
	infiniteClass
	zeroClass
	subnormalClass
	normalClass
)

func classify(v Value) uint8 {
	switch size := math.Abs(v.Float()); {
	case v.IsNaN():
		return nanClass
	case isInfinite(v):
		return infiniteClass
	case size == 0:
		return zeroClass
	case size < leastNormal, v.Type == Float32 && size < 0x1p-126:
		return subnormalClass
	}
	return normalClass
}

// FusedAdd is fma: a*b + c, rounded once.
var FusedAdd = &Op{Name: "fma", Arity: 3, rows: rows{Floating: {c: "fma$f"}}, variadic: func(v operands) Value { return fusedAdd(v[0], v[1], v[2]) }}

func fusedAdd(a, b, c Value) Value {
	x, y, z := a.Float(), b.Float(), c.Float()
	sum := math.FMA(x, y, z)
	if a.Type == Float64 || !finite(sum) {
		return OfFloat(a.Type, sum)
	}
	// A float64 holds the product of two float32s exactly. If the sum is inexact, an odd
	// last bit keeps it off the ties, so that rounding it again does no harm.
	product := x * y
	taken := sum - product
	if lost := (product - (sum - taken)) + (z - taken); lost != 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return OfFloat(Float32, sum)
}

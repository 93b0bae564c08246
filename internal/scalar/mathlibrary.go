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

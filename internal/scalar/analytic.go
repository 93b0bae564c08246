package scalar

import (
	"math"
	"math/cmplx"
)

var analytic = []*Op{
	libm("sqrt", "", math.Sqrt, cmplx.Sqrt), libm("cbrt", "", math.Cbrt, nil),
	libm("exp", "", math.Exp, cmplx.Exp), libm("exp2", "", math.Exp2, nil), libm("expm1", "", math.Expm1, nil),
	libm("log", "", logarithm, cmplx.Log), libm("log2", "", math.Log2, nil), libm("log1p", "", math.Log1p, nil),
	libm("log10", "", func(x float64) float64 { return logarithm(x) / math.Ln10 }, nil),
	libm("sin", "", math.Sin, cmplx.Sin), libm("cos", "", math.Cos, cmplx.Cos), libm("tan", "", math.Tan, cmplx.Tan),
	libm("asin", "arcsin", math.Asin, cmplx.Asin), libm("acos", "arccos", math.Acos, cmplx.Acos),
	libm("atan", "arctan", math.Atan, cmplx.Atan),
	libm("sinh", "", math.Sinh, cmplx.Sinh), libm("cosh", "", math.Cosh, cmplx.Cosh), libm("tanh", "", math.Tanh, cmplx.Tanh),
	libm("asinh", "arcsinh", math.Asinh, cmplx.Asinh), libm("acosh", "arccosh", math.Acosh, cmplx.Acosh),
	libm("atanh", "arctanh", math.Atanh, cmplx.Atanh),
	libm("erf", "", math.Erf, nil), libm("erfc", "", math.Erfc, nil),
	libm("rint", "round", math.RoundToEven, nil),
	rounding("floor", "", math.Floor), rounding("ceil", "", math.Ceil), rounding("trunc", "fix", math.Trunc),
	{Name: "deg2rad", aliases: "radians", Arity: 1, Traits: Cheap, rows: rows{
		Floating: float("return a * ($T)0.017453292519943295;", func(x float64) float64 { return x * (math.Pi / 180) })}},
	{Name: "rad2deg", aliases: "degrees", Arity: 1, Traits: Cheap, rows: rows{
		Floating: float("return a * ($T)57.29577951308232;", func(x float64) float64 { return x * (180 / math.Pi) })}},
	{Name: "arctan2", aliases: "atan2", Arity: 2, rows: rows{Floating: floats("atan2$f", math.Atan2)}},
	{Name: "hypot", Arity: 2, Traits: Commutative | Associative, identity: Zero, absorbs: []absorption{keeps(anywhere, isGreatest)},
		rows: rows{Floating: floats("hypot$f", math.Hypot)}},
	{Name: "copysign", Arity: 2, Traits: Cheap, absorbs: zeroFirst, rows: rows{Floating: floats("copysign$f", math.Copysign)}},
	{Name: "nextafter", Arity: 2, rows: rows{Floating: {"nextafter$f", nextAfter}}},
	{Name: "spacing", Arity: 1, rows: rows{Floating: {"return nextafter$f(a, a < 0 ? -INFINITY : INFINITY) - a;", func(a, _ Value) Value {
		away := Greatest(a.Type)
		if a.Float() < 0 {
			away = Least(a.Type)
		}
		return OfFloat(a.Type, nextAfter(a, away).Float()-a.Float())
	}}}},
	{Name: "float_power", Arity: 2, typing: quotient, absorbs: Power.absorbs,
		rows: rows{Floating: Power.rows[Floating], Complex: Power.rows[Complex]}},
	{Name: "heaviside", Arity: 2, Traits: Cheap, rows: rows{
		Floating: floats("return isnan(a) ? a : a == 0 ? b : a > 0;", func(a, b float64) float64 {
			if a == 0 {
				return b
			}
			return max(sign(a), 0)
		})}},
	logSum("logaddexp", "1", 1), logSum("logaddexp2", "0.6931471805599453", math.Ln2),
}

// libm is a function that C's library has under the same name, for floats and
// perhaps for complex numbers.
func libm(name, alias string, onFloat func(float64) float64, onComplex func(complex128) complex128) *Op {
	op := &Op{Name: name, aliases: alias, Arity: 1, rows: rows{Floating: float(name+"$f", onFloat)}}
	if onComplex != nil {
		op.rows[Complex] = complex1("c"+name+"$f", onComplex)
	}
	return op
}

func rounding(name, alias string, f func(float64) float64) *Op {
	op := libm(name, alias, f, nil)
	op.rows = with(op.rows, exact(unchanged))
	return op
}

// logSum is log(base**a + base**b), for the base whose natural logarithm is scale.
func logSum(name, scaleInC string, scale float64) *Op {
	return &Op{Name: name, Arity: 2, Traits: Commutative | Associative, identity: Least, rows: rows{Floating: floats(
		"$T scale = ($T)"+scaleInC+", gap = a == b ? 0 : fabs$f(a - b);\nreturn (a > b ? a : b) + log1p$f(exp$f(-gap * scale)) / scale;",
		func(a, b float64) float64 {
			gap := 0.0
			if a != b {
				gap = math.Abs(a - b)
			}
			return max(a, b) + math.Log1p(math.Exp(-gap*scale))/scale
		})}}
}

// logarithm scales subnormals first, since math.Log misreads them on amd64.
func logarithm(x float64) float64 {
	if 0 < x && x < 0x1p-1022 {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

func nextAfter(a, b Value) Value {
	if a.Type == Float32 {
		return Of(math.Nextafter32(float32(a.Float()), float32(b.Float())))
	}
	return Of(math.Nextafter(a.Float(), b.Float()))
}

package scalar

import "math"

var analytic = []*Op{
	libm("sqrt", "", math.Sqrt, complexSqrt), libm("cbrt", "", math.Cbrt, nil),
	vectorised(libm("exp", "", exponential, complexExp), expInC), vectorised(libm("log", "", logarithm, complexLog), logInC),
	extended(vectorised(libm("exp2", "", math.Exp2, nil), exp2InC), "return ($T)cexp(a * 0.6931471805599453);",
		func(z complex128) complex128 { return complexExp(scaled(z, math.Ln2)) }),
	extended(vectorised(libm("expm1", "", exponentialMinusOne, nil), expm1InC), `$R x = $re(a), y = $im(a), half = sin$f(y / 2);
return $complex(expm1$f(x) * cos$f(y) - 2 * half * half, exp$f(x) * sin$f(y));`, complexExpm1),
	extended(vectorised(libm("log2", "", logarithm2, nil), log2InC), "return clog$f(a) * ($R)1.4426950408889634;",
		func(z complex128) complex128 { return scaled(complexLog(z), math.Log2E) }),
	extended(vectorised(libm("log10", "", logarithm10, nil), log10InC), "return clog$f(a) * ($R)0.4342944819032518;",
		func(z complex128) complex128 { return scaled(complexLog(z), math.Log10E) }),
	extended(vectorised(libm("log1p", "", math.Log1p, nil), log1pInC), "return ($T)clog(a + 1.0);",
		func(z complex128) complex128 { return complexLog(complex(real(z)+1, imag(z))) }),
	periodic(libm("sin", "", math.Sin, turned(complexSinh)), sinInC), periodic(libm("cos", "", math.Cos, complexCos), cosInC),
	periodic(libm("tan", "", math.Tan, turned(complexTanh)), tanInC),
	libm("asin", "arcsin", arcsine, complexAsin), libm("acos", "arccos", arccosine, complexAcos),
	libm("atan", "arctan", math.Atan, turned(complexAtanh)),
	libm("sinh", "", hyperbolicSine, complexSinh), libm("cosh", "", hyperbolicCosine, complexCosh), vectorised(libm("tanh", "", math.Tanh, complexTanh), tanhInC),
	libm("asinh", "arcsinh", math.Asinh, turned(complexAsin)), libm("acosh", "arccosh", math.Acosh, complexAcosh),
	libm("atanh", "arctanh", math.Atanh, complexAtanh),
	libm("erf", "", math.Erf, nil), libm("erfc", "", math.Erfc, nil),
	rint, {Name: "round", Arity: 1, rows: with(rint.rows, exact(unchanged))},
	rounding("floor", "", math.Floor), rounding("ceil", "", math.Ceil), rounding("trunc", "fix", math.Trunc),
	{Name: "deg2rad", aliases: "radians", Arity: 1, Traits: Cheap, rows: rows{
		Floating: float("return a * ($T)0.017453292519943295;", func(x float64) float64 { return x * (math.Pi / 180) })}},
	{Name: "rad2deg", aliases: "degrees", Arity: 1, Traits: Cheap, rows: rows{
		Floating: float("return a * ($T)57.29577951308232;", func(x float64) float64 { return x * (180 / math.Pi) })}},
	{Name: "arctan2", aliases: "atan2", Arity: 2, rows: rows{Floating: floats("atan2$f", arctangent)}},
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
	{Name: "float_power", Arity: 2, typing: doubling, absorbs: Power.absorbs,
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

var rint = extended(libm("rint", "", math.RoundToEven, nil), "return $complex(rint$f($re(a)), rint$f($im(a)));",
	func(z complex128) complex128 { return byParts(z, math.RoundToEven) })

// libm is a function that C's library has under the same name, for floats and
// perhaps for complex numbers.
func libm(name, alias string, onFloat func(float64) float64, onComplex func(complex128) complex128) *Op {
	op := &Op{Name: name, aliases: alias, Arity: 1, rows: rows{Floating: float(name+"$f", onFloat)}}
	if onComplex != nil {
		op.rows[Complex] = complex1("c"+name+"$f", onComplex)
	}
	return op
}

// extended defines op for complex numbers, where C's library does not.
func extended(op *Op, c string, f func(complex128) complex128) *Op {
	op.rows[Complex] = complex1(c, f)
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
		"double scale = "+scaleInC+", gap = a == b ? 0 : fabs((double)a - b);\nreturn ($T)((a > b ? a : b) + log1p(exp(-gap * scale)) / scale);",
		func(a, b float64) float64 {
			gap := 0.0
			if a != b {
				gap = math.Abs(a - b)
			}
			return max(a, b) + math.Log1p(math.Exp(-gap*scale))/scale
		})}}
}

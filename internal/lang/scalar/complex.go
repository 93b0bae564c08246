package scalar

import (
	"math"
	"math/cmplx"
)

// This file evaluates the functions of a complex number as C's library and NumPy do.
// Package cmplx loses the side of a branch cut, and gives NaN or infinity for large
// arguments. The inverse functions use W. Kahan's formulas, which do neither.

func finite(x float64) bool { return x-x == 0 }

func isFiniteComplex(z complex128) bool { return finite(real(z)) && finite(imag(z)) }

// byParts applies f to each part.
func byParts(z complex128, f func(float64) float64) complex128 {
	return complex(f(real(z)), f(imag(z)))
}

func scaled(z complex128, factor float64) complex128 { return complex(real(z)*factor, imag(z)*factor) }

// timesI is exact, where a product would lose the sign of a zero.
func timesI(z complex128) complex128 { return complex(-imag(z), real(z)) }

// turned makes f(iz)/i, which links each circular function to its hyperbolic one.
func turned(f func(complex128) complex128) func(complex128) complex128 {
	return func(z complex128) complex128 { return -timesI(f(timesI(z))) }
}

func phase(z complex128) float64 { return arctangent(imag(z), real(z)) }

func complexSqrt(z complex128) complex128 {
	if cmplx.IsNaN(z) {
		return cmplx.NaN()
	}
	return cmplx.Sqrt(z)
}

func complexExp(z complex128) complex128 {
	switch x, y := real(z), imag(z); {
	case y == 0:
		return complex(exponential(x), y)
	case isFiniteComplex(z):
		return complex(timesExp(math.Cos(y), x), timesExp(math.Sin(y), x))
	}
	return cmplx.Exp(z)
}

func complexExpm1(z complex128) complex128 {
	x, y := real(z), imag(z)
	half := math.Sin(y / 2)
	return complex(exponentialMinusOne(x)*math.Cos(y)-2*half*half, exponential(x)*math.Sin(y))
}

func complexLog(z complex128) complex128 {
	if size := cmplx.Abs(z); !(0.75 < size && size < 1.25) {
		return complex(logarithm(size), phase(z))
	}
	// Near the unit circle, the size rounds away all that the logarithm depends on.
	x, y := math.Abs(real(z)), math.Abs(imag(z))
	x, y = max(x, y), min(x, y)
	return complex(math.Log1p((x-1)*(x+1)+y*y)/2, phase(z))
}

func complexSinh(z complex128) complex128 {
	switch x, y := real(z), imag(z); {
	case y == 0:
		return complex(hyperbolicSine(x), y)
	case !finite(y) && (x == 0 || math.IsInf(x, 0)):
		return complex(x, math.NaN())
	default:
		return complex(hyperbolicSine(x)*math.Cos(y), hyperbolicCosine(x)*math.Sin(y))
	}
}

func complexCosh(z complex128) complex128 {
	switch x, y := real(z), imag(z); {
	case y == 0:
		return complex(hyperbolicCosine(x), y*math.Copysign(1, x))
	case !finite(y):
		return cmplx.Cosh(z)
	default:
		return complex(hyperbolicCosine(x)*math.Cos(y), hyperbolicSine(x)*math.Sin(y))
	}
}

func complexCos(z complex128) complex128 { return complexCosh(timesI(z)) }

func complexTanh(z complex128) complex128 {
	const saturated = 22 // where tanh rounds to 1
	switch x, y := real(z), imag(z); {
	case x == 0:
		return complex(x, math.Tan(y))
	case !isFiniteComplex(z):
		return cmplx.Tanh(z)
	case math.Abs(x) > saturated:
		return complex(math.Copysign(1, x), 4*math.Sin(y)*math.Cos(y)*math.Exp(-2*math.Abs(x)))
	default:
		tangent, sine := math.Tan(y), math.Sinh(x)
		secant2 := 1 + tangent*tangent
		return scaled(complex(secant2*math.Cosh(x)*sine, tangent), 1/(1+secant2*sine*sine))
	}
}

// roots returns the square roots of 1-z and 1+z.
func roots(z complex128) (below, above complex128) {
	return cmplx.Sqrt(complex(1-real(z), -imag(z))), cmplx.Sqrt(complex(1+real(z), imag(z)))
}

func complexAsin(z complex128) complex128 {
	if !isFiniteComplex(z) {
		return cmplx.Asin(z)
	}
	below, above := roots(z)
	return complex(arctangent(real(z), real(below*above)), math.Asinh(imag(cmplx.Conj(below)*above)))
}

func complexAcos(z complex128) complex128 {
	if !isFiniteComplex(z) {
		return cmplx.Acos(z)
	}
	below, above := roots(z)
	return complex(2*arctangent(real(below), real(above)), math.Asinh(imag(cmplx.Conj(above)*below)))
}

func complexAcosh(z complex128) complex128 {
	w := complexAcos(z)
	return complex(math.Abs(imag(w)), math.Copysign(real(w), imag(z)))
}

func complexAtanh(z complex128) complex128 {
	if !isFiniteComplex(z) {
		return cmplx.Atanh(z)
	}
	x, y := math.Abs(real(z)), imag(z)
	distance := math.Hypot(1-x, y)
	return complex(math.Copysign(math.Log1p(x/distance/distance*4)/4, real(z)), arctangent(y, ((1-x)*(1+x)-y*y)/2)/2)
}

const signInC = `$R x = $re(a), y = $im(a), size = cabs$f(a);
if (isinf(x) && !isinf(y)) return $complex(copysign$f(1, x), 0);
if (isinf(y) && !isinf(x)) return $complex(0, copysign$f(1, y));
return size == 0 ? 0 : $complex(x / size, y / size);`

func complexSign(z complex128) complex128 {
	switch x, y := real(z), imag(z); {
	case math.IsInf(x, 0) && !math.IsInf(y, 0):
		return complex(math.Copysign(1, x), 0)
	case math.IsInf(y, 0) && !math.IsInf(x, 0):
		return complex(0, math.Copysign(1, y))
	case z == 0:
		return 0
	}
	return byParts(z, func(part float64) float64 { return part / cmplx.Abs(z) })
}

// A quotient is scaled by the divisor's larger part, so that no square can overflow.
const divideInC = `$R x = $re(b), y = $im(b);
if (x == 0 && y == 0) return $complex($re(a) / fabs$f(x), $im(a) / fabs$f(x));
if (fabs$f(x) >= fabs$f(y)) {
  $R ratio = y / x, scale = x + y * ratio;
  return $complex(($re(a) + $im(a) * ratio) / scale, ($im(a) - $re(a) * ratio) / scale);
}
$R ratio = x / y, scale = y + x * ratio;
return $complex(($re(a) * ratio + $im(a)) / scale, ($im(a) * ratio - $re(a)) / scale);`

func complexDivide(a, b complex128) complex128 {
	x, y := real(b), imag(b)
	switch {
	case b == 0:
		return complex(real(a)/math.Abs(x), imag(a)/math.Abs(x))
	case math.Abs(x) >= math.Abs(y):
		ratio := y / x
		scale := x + y*ratio
		return complex((real(a)+imag(a)*ratio)/scale, (imag(a)-real(a)*ratio)/scale)
	}
	ratio := x / y
	scale := y + x*ratio
	return complex((real(a)*ratio+imag(a))/scale, (imag(a)*ratio-real(a))/scale)
}

const reciprocalInC = `$R x = $re(a), y = $im(a);
if (fabs$f(x) >= fabs$f(y)) {
  $R ratio = y / x, scale = x + y * ratio;
  return $complex(1 / scale, -ratio / scale);
}
$R ratio = x / y, scale = y + x * ratio;
return $complex(ratio / scale, -1 / scale);`

func complexReciprocal(z complex128) complex128 {
	if z == 0 {
		return cmplx.NaN()
	}
	return complexDivide(1, z)
}

// Small whole powers are multiplied out, so that the square of i is exactly -1.
const powerInC = `if (b == 0) return 1;
if (a == 0) return $re(b) > 0 ? 0 : $complex(NAN, NAN);
if ($im(b) != 0 || !(fabs$f($re(b)) < 100) || $re(b) != trunc$f($re(b))) return cpow$f(a, b);
$R re = $re(a), im = $im(a), u = 0, v = 0, t;
for (int n = (int)fabs$f($re(b)), started = 0; n; n >>= 1) {
  if (n & 1 && started++) t = u * re - v * im, v = u * im + v * re, u = t;
  else if (n & 1) u = re, v = im;
  t = re * re - im * im, im = 2 * (re * im), re = t;
}
if ($re(b) > 0) return $complex(u, v);
a = 1, b = $complex(u, v);
` + divideInC

func complexPower(a, b complex128) complex128 {
	switch exponent := real(b); {
	case b == 0:
		return 1
	case a == 0 && exponent > 0:
		return 0
	case a == 0:
		return cmplx.NaN()
	case imag(b) != 0 || math.Abs(exponent) >= 100 || exponent != math.Trunc(exponent):
		return complexExp(productInC(b, complexLog(a)))
	case exponent < 0:
		return complexDivide(1, wholePower(a, int(-exponent)))
	default:
		return wholePower(a, int(exponent))
	}
}

// wholePower never multiplies by 1, which would turn an infinite part's partner into NaN.
func wholePower(z complex128, n int) complex128 {
	switch {
	case n == 1:
		return z
	case n%2 == 0:
		return wholePower(z*z, n/2)
	}
	return z * wholePower(z*z, n/2)
}

// productInC multiplies as C does, for which an infinite factor makes an infinite product.
func productInC(a, b complex128) complex128 {
	if product := a * b; !math.IsNaN(real(product)) || !math.IsNaN(imag(product)) || !cmplx.IsInf(a) && !cmplx.IsInf(b) {
		return product
	}
	direction := func(z complex128) complex128 {
		return byParts(z, func(part float64) float64 {
			switch {
			case math.IsInf(part, 0):
				return math.Copysign(1, part)
			case math.IsNaN(part), cmplx.IsInf(z):
				return math.Copysign(0, part)
			}
			return part
		})
	}
	return scaled(direction(a)*direction(b), math.Inf(1))
}

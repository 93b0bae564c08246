package scalar

import "math"

// This file mends package math where it strays from C's library by more than rounding.

const (
	leastNormal = 0x1p-1022
	// nearOverflow is where math.Exp starts to overflow on amd64, a little too soon.
	nearOverflow = 709
)

// logarithm scales subnormals first, since math.Log misreads them on amd64.
func logarithm(x float64) float64 {
	if 0 < x && x < leastNormal {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// logarithm2 avoids the cancellation in math.Log2 just above 1.
func logarithm2(x float64) float64 {
	if 1 < x && x < 2 {
		return math.Log(x) / math.Ln2
	}
	return math.Log2(x)
}

// logarithm10 is exact for powers of ten.
func logarithm10(x float64) float64 {
	result := logarithm(x) / math.Ln10
	if whole := math.Round(result); math.Abs(whole) < 309 && math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

func power(x, y float64) float64 {
	switch size := math.Abs(x); {
	case 0 < x && x < leastNormal && math.Abs(y) < 2:
		return math.Pow(x*0x1p64, y) * math.Exp2(-64*y)
	case 0.5 < size && size < 2 && math.Abs(y) > 1024 && finite(y):
		// math.Pow multiplies, and so its error grows with the exponent.
		return math.Pow(x/size, y) * exponential(y*math.Log(size))
	}
	return math.Pow(x, y)
}

func logGamma(x float64) float64 {
	if size := math.Abs(x); size < leastNormal || math.IsInf(x, 0) {
		return math.Abs(logarithm(size))
	}
	result, _ := math.Lgamma(x)
	return result
}

// timesExp returns factor * e**x, which may be finite although e**x is not.
func timesExp(factor, x float64) float64 {
	if x > nearOverflow {
		root := math.Exp(x / 2)
		return factor * root * root
	}
	return factor * math.Exp(x)
}

func exponential(x float64) float64 { return timesExp(1, x) }

func exponentialMinusOne(x float64) float64 {
	if x > nearOverflow {
		return exponential(x)
	}
	return math.Expm1(x)
}

func hyperbolicSine(x float64) float64 {
	if math.Abs(x) > nearOverflow {
		return timesExp(math.Copysign(0.5, x), math.Abs(x))
	}
	return math.Sinh(x)
}

func hyperbolicCosine(x float64) float64 {
	if math.Abs(x) > nearOverflow {
		return timesExp(0.5, math.Abs(x))
	}
	return math.Cosh(x)
}

// arctangent keeps the sign of y where y/x underflows.
func arctangent(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// arcsine and arccosine keep their precision near 1.
func arcsine(x float64) float64   { return arctangent(x, math.Sqrt((1-x)*(1+x))) }
func arccosine(x float64) float64 { return arctangent(math.Sqrt((1-x)*(1+x)), x) }

func nextAfter(a, b Value) Value {
	switch {
	case equal(a, b):
		return b
	case a.Type == Float32:
		return Of(math.Nextafter32(float32(a.Float()), float32(b.Float())))
	}
	return Of(math.Nextafter(a.Float(), b.Float()))
}

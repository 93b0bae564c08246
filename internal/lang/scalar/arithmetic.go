package scalar

import (
	"math"
	"math/cmplx"
)

const ring = Structural | Arithmetic | Cheap

// Add is a + b.
var Add = &Op{
	Name: "add", Symbol: "+", Arity: 2, Traits: ring | Commutative | Associative, identity: Zero,
	absorbs: []absorption{keeps(anywhere, isInfinite), keeps(anywhere, isNaN), keeps(anywhere, isTrue)},
	rows: with(integers(ints("return ($T)(($U)a + ($U)b);", add[int64])), rows{
		Boolean: bools("|", or), Counting: ints("+", add[int64]),
		Floating: floats("+", add[float64]), Complex: complexes("+", add[complex128]),
	}),
}

// Subtract is a - b.
var Subtract = &Op{
	Name: "subtract", Symbol: "-", Arity: 2, Traits: ring,
	absorbs: []absorption{keeps(0, isInfinite), keeps(anywhere, isNaN), func(position int, v Value) (Value, bool) {
		return OfFloat(v.Type, -v.Float()), position == 1 && isInfinite(v)
	}},
	rows: with(integers(ints("return ($T)(($U)a - ($U)b);", subtract[int64])), rows{
		Counting: ints("-", subtract[int64]),
		Floating: floats("-", subtract[float64]), Complex: complexes("-", subtract[complex128]),
	}),
}

// Multiply is a * b.
var Multiply = &Op{
	Name: "multiply", Symbol: "*", Arity: 2, Traits: ring | Commutative | Associative, identity: One,
	absorbs: []absorption{keeps(anywhere, Value.IsZero), keeps(anywhere, isNaN)},
	rows: with(integers(ints("return ($T)(($U)a * ($U)b);", multiply[int64])), rows{
		Boolean: bools("&", and), Counting: ints("*", multiply[int64]), Floating: floats("*", multiply[float64]),
		// C's own product calls the runtime to repair infinities, which NumPy does not.
		Complex: complexes("return $complex($re(a) * $re(b) - $im(a) * $im(b), $re(a) * $im(b) + $im(a) * $re(b));",
			multiply[complex128]),
	}),
}

// Divide is true division.
var Divide = &Op{
	Name: "divide", aliases: "true_divide", Symbol: "/", Arity: 2, Traits: ring, typing: quotient,
	absorbs: []absorption{keeps(0, Value.IsZero), keeps(anywhere, isNaN), func(position int, v Value) (Value, bool) {
		return Zero(v.Type), position == 1 && isInfinite(v)
	}},
	rows: rows{
		Floating: floats("/", func(a, b float64) float64 { return a / b }),
		Complex:  complexes(divideInC, complexDivide),
	},
}

// Negative is -a.
var Negative = &Op{
	Name: "negative", Symbol: "-", Arity: 1, Traits: ring,
	rows: with(integers(ints("return ($T)-($U)a;", negate[int64])), rows{
		Counting: ints("-", negate[int64]), Floating: floats("-", negate[float64]), Complex: complexes("-", negate[complex128]),
	}),
}

const powerLoop = `$U result = 1, base = ($U)a;
for (; b; b >>= 1, base *= base)
  if (b & 1) result *= base;
return ($T)result;`

// Power is a ** b. An integer to a negative power is rounded towards zero.
var Power = &Op{
	Name: "power", aliases: "pow", Symbol: "**", Arity: 2, Traits: Arithmetic,
	absorbs: []absorption{keeps(0, isOne), func(position int, v Value) (Value, bool) {
		return One(v.Type), position == 1 && v.IsZero()
	}},
	rows: rows{
		Unsigned: uints(powerLoop, powerUnsigned),
		Signed: ints("if (b < 0) return a == 1 || a == -1 ? (b & 1 ? a : 1) : 0;\n"+powerLoop, func(a, b int64) int64 {
			if b < 0 && a != 1 && a != -1 {
				return 0
			}
			return int64(powerUnsigned(uint64(a), uint64(b)))
		}),
		Floating: floats("pow$f", power),
		Complex:  complexes(powerInC, complexPower),
	},
}

// Square is a * a.
var Square = &Op{Name: "square", Arity: 1, Traits: Arithmetic | Cheap, rows: with(
	integers(row{"return ($T)(($U)a * ($U)a);", Multiply.rows[Signed].eval}), rows{
		Floating: {"return a * a;", Multiply.rows[Floating].eval},
		Complex:  {"return $complex($re(a) * $re(a) - $im(a) * $im(a), 2 * ($re(a) * $im(a)));", Multiply.rows[Complex].eval},
	})}

// Absolute is the magnitude of a.
var Absolute = &Op{Name: "absolute", aliases: "abs", Arity: 1, Traits: Cheap, typing: magnitude, rows: with(exact(unchanged), rows{
	Signed:   ints("return a < 0 ? ($T)-($U)a : a;", func(a, _ int64) int64 { return max(a, -a) }),
	Floating: float("fabs$f", math.Abs), Complex: part("cabs$f", cmplx.Abs),
})}

// Ldexp is a * 2**b.
var Ldexp = &Op{
	Name: "ldexp", Arity: 2, typing: scaling, absorbs: []absorption{keeps(0, Value.IsZero), keeps(0, isInfinite), keeps(0, isNaN)},
	rows: rows{Floating: {`if (b < -1022 || b > 1023) return ldexp$f(a, b < -4096 ? -4096 : b > 4096 ? 4096 : (int)b);
union { uint64_t bits; double value; } scale = {(uint64_t)(b + 1023) << 52};
return ($T)(a * scale.value);`, func(a, b Value) Value {
		return OfFloat(a.Type, math.Ldexp(a.Float(), int(min(max(b.Int(), -4096), 4096))))
	}}},
}

var arithmetic = []*Op{
	Add, Subtract, Multiply, Divide, Negative, Power, Square, Ldexp,
	{Name: "positive", Arity: 1, Traits: Structural | Cheap, rows: with(exact(unchanged), rows{Floating: unchanged, Complex: unchanged})},
	{Name: "reciprocal", Arity: 1, rows: rows{
		Signed:   ints("return a == 1 || a == -1 ? a : 0;", func(a, _ int64) int64 { return a * OfBool(a == 1 || a == -1).Int() }),
		Unsigned: uints("return a == 1;", func(a, _ uint64) uint64 { return OfBool(a == 1).Uint() }),
		Floating: float("return 1 / a;", func(a float64) float64 { return 1 / a }),
		Complex:  complex1(reciprocalInC, complexReciprocal),
	}},
	Absolute,
	{Name: "fabs", Arity: 1, Traits: Cheap, rows: rows{Floating: float("fabs$f", math.Abs)}},
	{Name: "sign", Arity: 1, Traits: Cheap, rows: rows{
		Signed:   ints("return (a > 0) - (a < 0);", func(a, _ int64) int64 { return min(max(a, -1), 1) }),
		Unsigned: uints("return a != 0;", func(a, _ uint64) uint64 { return min(a, 1) }),
		Floating: float("return isnan(a) ? a : ($T)((a > 0) - (a < 0));", sign),
		Complex:  complex1(signInC, complexSign),
	}},
	{Name: "conjugate", aliases: "conj", Arity: 1, Traits: Cheap,
		rows: with(integers(unchanged), rows{Floating: unchanged, Complex: complex1("conj$f", cmplx.Conj)})},
	{Name: "real", Arity: 1, Traits: Cheap, typing: magnitude,
		rows: with(exact(unchanged), rows{Floating: unchanged, Complex: part("creal$f", realPart)})},
	{Name: "imag", Arity: 1, Traits: Cheap, typing: magnitude, rows: with(exact(part("(void)a;\nreturn 0;", imaginaryPart)),
		rows{Floating: part("(void)a;\nreturn 0;", imaginaryPart), Complex: part("cimag$f", imaginaryPart)})},
	{Name: "angle", Arity: 1, typing: magnitude,
		rows: rows{Floating: part("return atan2$f(0, a);", phase), Complex: part("carg$f", phase)}},
}

type number interface{ int64 | float64 | complex128 }

func add[T number](a, b T) T      { return a + b }
func subtract[T number](a, b T) T { return a - b }
func multiply[T number](a, b T) T { return a * b }
func negate[T number](a, _ T) T   { return -a }

func realPart(z complex128) float64      { return real(z) }
func imaginaryPart(z complex128) float64 { return imag(z) }

func sign(a float64) float64 {
	switch {
	case a > 0:
		return 1
	case a < 0:
		return -1
	}
	return math.Abs(a)
}

func powerUnsigned(base, n uint64) uint64 {
	result := uint64(1)
	for ; n != 0; n, base = n>>1, base*base {
		if n&1 != 0 {
			result *= base
		}
	}
	return result
}

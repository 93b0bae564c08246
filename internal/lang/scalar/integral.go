package scalar

import (
	"math"
	"math/bits"
)

// The operators on bits. A shift by a negative count or past the width shifts
// every bit out.
var (
	BitwiseAnd = bitwise("bitwise_and", "&", lattice, allBits, func(a, b int64) int64 { return a & b }, keeps(anywhere, Value.IsZero))
	BitwiseOr  = bitwise("bitwise_or", "|", lattice, Zero, func(a, b int64) int64 { return a | b }, keeps(anywhere, isAllBits))
	BitwiseXor = bitwise("bitwise_xor", "^", lattice&^Idempotent, Zero, func(a, b int64) int64 { return a ^ b })

	Invert = &Op{Name: "invert", aliases: "bitwise_not bitwise_invert", Arity: 1, Traits: Cheap,
		rows: with(integers(ints("return ($T)~a;", func(a, _ int64) int64 { return ^a })), rows{Boolean: bools("!", not)})}
	LeftShift = &Op{Name: "left_shift", aliases: "bitwise_left_shift", Arity: 2, Traits: Cheap, absorbs: zeroFirst,
		rows: with(integers(ints("return (uint64_t)b < $BITS ? ($T)(($U)a << b) : 0;", shiftLeft)), rows{Counting: ints("<<", shiftLeft)})}
	RightShift = &Op{Name: "right_shift", aliases: "bitwise_right_shift", Arity: 2, Traits: Cheap, absorbs: zeroFirst, rows: rows{
		Signed:   ints("return ($T)(a >> ((uint64_t)b < $BITS ? b : $BITS - 1));", shiftRight),
		Unsigned: uints("return b < $BITS ? ($T)(a >> b) : 0;", func(a, b uint64) uint64 { return a >> b }),
		Counting: ints(">>", shiftRight),
	}}
)

// Quotient and Remainder divide as C does, towards zero, but give 0 for a zero
// divisor and wrap on overflow. The notation calls Remainder fmod, and has no
// name for Quotient.
var (
	Quotient = &Op{Name: "quotient", Arity: 2, absorbs: zeroFirst, rows: rows{
		Signed:   ints("return b == 0 ? 0 : b == -1 ? ($T)-($U)a : ($T)(a / b);", truncatedQuotient[int64]),
		Unsigned: unsignedQuotient, Counting: ints("/", truncatedQuotient[int64]),
	}}
	Remainder = &Op{Name: "fmod", Arity: 2, absorbs: zeroFirst, rows: rows{
		Signed:   ints("return b == 0 || b == -1 ? 0 : ($T)(a % b);", truncatedRemainder[int64]),
		Unsigned: unsignedRemainder, Counting: ints("%", truncatedRemainder[int64]), Floating: floats("fmod$f", math.Mod),
	}}
)

// narrowDivision is the condition that 32 bits will do. Many processors divide those three times as fast.
const narrowDivision = "b > 0 && (uint64_t)(a | b) >> 32 == 0"

// FloorDivide and Mod divide as NumPy does: the quotient is rounded down, and the remainder has the divisor's sign.
var (
	FloorDivide = &Op{Name: "floor_divide", Arity: 2, absorbs: zeroFirst, rows: rows{
		Unsigned: unsignedQuotient,
		Signed: ints("if ("+narrowDivision+") return ($T)((uint32_t)a / (uint32_t)b);\n"+
			"return b == 0 ? 0 : b == -1 ? ($T)-($U)a : ($T)(a / b - (a % b != 0 && (a < 0) != (b < 0)));",
			func(a, b int64) int64 {
				return truncatedQuotient(a, b) - OfBool(truncatedRemainder(a, b) != 0 && (a < 0) != (b < 0)).Int()
			}),
		Floating: floats(`if (b == 0) return a / b;
$T rest = fmod$f(a, b), whole = (a - rest) / b;
if (rest != 0 && (rest < 0) != (b < 0)) whole -= 1;
return whole == 0 ? copysign$f(0, a / b) : rint$f(whole);`, floorDivide),
	}}
	Mod = &Op{Name: "remainder", aliases: "mod", Arity: 2, absorbs: zeroFirst, rows: rows{
		Unsigned: unsignedRemainder,
		Signed: ints("if ("+narrowDivision+") return ($T)((uint32_t)a % (uint32_t)b);\n"+
			"$T rest = b == 0 || b == -1 ? 0 : ($T)(a % b);\nreturn rest != 0 && (rest < 0) != (b < 0) ? ($T)(rest + b) : rest;",
			func(a, b int64) int64 { return towardsDivisor(truncatedRemainder(a, b), b) }),
		Floating: floats("$T rest = fmod$f(a, b);\nreturn rest == 0 ? copysign$f(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;",
			func(a, b float64) float64 { return math.Copysign(towardsDivisor(math.Mod(a, b), b), b) }),
	}}
)

// FromEnd gives the coordinate that a window's bound stands for in a mode of some extent: a negative
// one counts from the end. The notation has no name for it.
var FromEnd = &Op{Name: "from_end", Arity: 2, Traits: Cheap, rows: rows{
	Signed: ints("return a < 0 ? ($T)(($U)a + ($U)b) : a;", func(a, b int64) int64 { return a + b&(a>>63) }),
}}

// LowestBit is the place of the lowest set bit of a uint64 that is not zero. The
// notation has no name for it.
var LowestBit = &Op{Name: "lowest_bit", Arity: 1, rows: rows{Unsigned: uints(`#if defined(__GNUC__)
return ($T)__builtin_ctzll(a);
#else
$T place = 0;
while (!(a >> place & 1)) place++;
return place;
#endif`, func(a, _ uint64) uint64 { return uint64(bits.TrailingZeros64(a)) })}}

var (
	zeroFirst         = []absorption{keeps(0, Value.IsZero)}
	unsignedQuotient  = uints("return b ? ($T)(a / b) : 0;", truncatedQuotient[uint64])
	unsignedRemainder = uints("return b ? ($T)(a % b) : 0;", truncatedRemainder[uint64])
)

const (
	signedMagnitudes   = "$U x = a < 0 ? -($U)a : ($U)a, y = b < 0 ? -($U)b : ($U)b;\n"
	unsignedMagnitudes = "$U x = a, y = b;\n"
	countBits          = "uint8_t count = 0;\nfor (; x; x &= x - 1) count++;\nreturn count;"
	euclid             = "$U divisor = x;\nfor ($U rest = y; rest;) {\n  $U next = divisor % rest;\n  divisor = rest;\n  rest = next;\n}\n"
)

var integral = []*Op{
	BitwiseAnd, BitwiseOr, BitwiseXor, Invert, LeftShift, RightShift, Remainder,
	{Name: "bitwise_count", Arity: 1, typing: tallying, rows: rows{
		Signed:   {"$U x = a < 0 ? -($U)a : ($U)a;\n" + countBits, func(a, _ Value) Value { return onesIn(uint64(max(a.Int(), -a.Int()))) }},
		Unsigned: {"$U x = a;\n" + countBits, func(a, _ Value) Value { return onesIn(a.Uint()) }},
	}},
	{Name: "gcd", Arity: 2, Traits: Commutative | Associative, identity: Zero, absorbs: []absorption{keeps(anywhere, isOne)},
		rows: byMagnitudes(euclid+"return ($T)divisor;", gcd)},
	{Name: "lcm", Arity: 2, Traits: Commutative | Associative, identity: One, absorbs: []absorption{keeps(anywhere, Value.IsZero)},
		rows: byMagnitudes(euclid+"return divisor ? ($T)(x / divisor * y) : 0;",
			func(x, y uint64) uint64 { return truncatedQuotient(x, gcd(x, y)) * y })},
	FloorDivide, Mod,
}

func bitwise(name, symbol string, traits Traits, identity func(Type) Value, f func(a, b int64) int64, absorbs ...absorption) *Op {
	r := ints(symbol, f)
	return &Op{Name: name, Arity: 2, Traits: traits, identity: identity, absorbs: absorbs, rows: with(exact(r), rows{Counting: r})}
}

// byMagnitudes implements a function of x and y, the magnitudes of its arguments.
func byMagnitudes(c string, f func(x, y uint64) uint64) rows {
	return rows{
		Unsigned: uints(unsignedMagnitudes+c, f),
		Signed:   ints(signedMagnitudes+c, func(a, b int64) int64 { return int64(f(uint64(max(a, -a)), uint64(max(b, -b)))) }),
	}
}

func onesIn(x uint64) Value { return OfInt(Uint8, int64(bits.OnesCount64(x))) }

func shiftLeft(a, b int64) int64  { return a << uint64(b) }
func shiftRight(a, b int64) int64 { return a >> uint64(b) }

func truncatedQuotient[T int64 | uint64](a, b T) T {
	if b == 0 {
		return 0
	}
	return a / b
}

func truncatedRemainder[T int64 | uint64](a, b T) T {
	if b == 0 {
		return 0
	}
	return a % b
}

// towardsDivisor turns a truncated remainder into one with the sign of the divisor b.
func towardsDivisor[T int64 | float64](rest, b T) T {
	if rest != 0 && (rest < 0) != (b < 0) {
		return rest + b
	}
	return rest
}

func gcd(x, y uint64) uint64 {
	for y != 0 {
		x, y = y, x%y
	}
	return x
}

// floorDivide goes through the exact remainder, since a/b may round up to a whole number.
func floorDivide(a, b float64) float64 {
	if b == 0 {
		return a / b
	}
	rest := math.Mod(a, b)
	whole := (a - rest) / b
	if rest != 0 && (rest < 0) != (b < 0) {
		whole--
	}
	if whole == 0 {
		return math.Copysign(0, a/b)
	}
	return math.RoundToEven(whole)
}

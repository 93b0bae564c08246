package scalar

import (
	"fmt"
)

// This file spells the elementary functions of floats without a branch or a call, so that a C compiler
// can vectorise any loop that has them. One spelling serves vectors and scalars, so equal arguments
// give equal results everywhere. Each works in doubles: it reduces its argument, and sums a Taylor series.

// vectorised gives op's row for floats a body that computes y from the double x. A compiler that may reorder sums gets libm's function.
func vectorised(op *Op, body string) *Op {
	op.rows[Floating].c = "#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FLT_EVAL_METHOD__ == 2\n" +
		"return " + op.rows[Floating].c + "(a);\n#else\n" +
		"#if defined(__clang__) && __clang_major__ >= 12\n#pragma clang fp reassociate(off)\n#endif\n" + // of which no macro tells
		"double x = a, y;\n" + body + "\nreturn ($T)y;\n#endif"
	return op
}

// TameBelow bounds the angles that are reduced without a branch.
const TameBelow = 1e5

// periodic is vectorised for a function of an angle. Only its Tame form has no branch.
func periodic(op *Op, body string) *Op {
	tame := *op
	tame.Name, op.Tame = "tame_"+op.Name, vectorised(&tame, angle+body)
	return vectorised(op, fmt.Sprintf("if (!(fabs(x) < %g)) return ($T)%s(x);\n", TameBelow, op.Name)+angle+body)
}

// series spells the polynomial in x whose nth coefficient is what the function gives, for an even number of
// terms. Its even and its odd terms are summed side by side, which halves the wait.
func series(x string, terms int, coefficient func(n int) string) string {
	horner := func(first int) string {
		text := coefficient(first + terms - 2)
		for n := first + terms - 4; n >= 0; n -= 2 {
			text = fmt.Sprintf("%s + %s * %[2]s * (%s)", coefficient(n), x, text)
		}
		return text
	}
	return fmt.Sprintf("%s + %s * (%s)", horner(0), x, horner(1))
}

// overFactorial spells 1/n!, with the sign of (-1)**sign.
func overFactorial(sign, n int) string {
	factorial := 1
	for ; n > 1; n-- {
		factorial *= n
	}
	return fmt.Sprintf("%d.0 / %d", 1-sign%2*2, factorial)
}

// nearest sets k to the whole number nearest to a value. Adding 1.5 * 2**52 leaves that in the low bits of whole.
func nearest(value string) string {
	return "union { double value; uint64_t bits; } whole = {" + value + " + 0x1.8p52};\ndouble k = whole.value - 0x1.8p52;\n"
}

// The two parts of ln 2. The first has so few bits that its multiples are exact.
const ln2High, ln2Low = "0x1.62e42feep-1", "0x1.a39ef35793c76p-33"

// These write x as k ln 2 + r, and exp(r) as 1 + lead + rest, where rest is the smaller.
var (
	beyondLinear = "r * r * (" + series("r", 12, func(n int) string { return overFactorial(0, n+2) }) + ")"
	inOctaves    = nearest("x * 1.4426950408889634") + "double lead = x - k * " + ln2High + ", r = lead - k * " + ln2Low + ";\n" +
		"double rest = " + beyondLinear + ";\nrest -= k * " + ln2Low + ";\n"
)

func clamped(least, greatest int) string {
	return fmt.Sprintf("x = x < %d ? %[1]d : x;\nx = x > %d ? %[2]d : x;\n", least, greatest)
}

// scaledUp adds those up, with what the first addition loses. It multiplies by 2**k in two halves, each of which is a normal number.
const scaledUp = `uint64_t twice = (whole.bits + 2046) & 4095;
union { uint64_t bits; double value; } low = {twice >> 1 << 52}, high = {(twice - (twice >> 1)) << 52};
y = 1 + lead;
y = (y + ((lead - (y - 1)) + rest)) * low.value * high.value;`

var (
	expInC   = clamped(-750, 750) + inOctaves + scaledUp
	exp2InC  = clamped(-1080, 1080) + nearest("x") + "double r = (x - k) * 0.6931471805599453, lead = r, rest = " + beyondLinear + ";\n" + scaledUp
	expm1InC = clamped(-40, 710) + inOctaves + `union { uint64_t bits; double value; } half = {(whole.bits + 1022) << 52};
y = 2 * (half.value * rest + (half.value * lead + (half.value - 0.5)));
y = k == 0 ? copysign(lead + rest, x) : y;`
	tanhInC = "x = 2 * fabs(x);\n" + clamped(0, 40) + inOctaves + `union { uint64_t bits; double value; } scale = {(whole.bits + 1023) << 52};
y = scale.value * rest + (scale.value * lead + (scale.value - 1));
y = copysign(y / (y + 2), a);`
)

// inBinade writes x as 2**k (1 + f), with f near 0, and sets rest to f - ln(1 + f).
var inBinade = `union { double value; uint64_t bits; } u = {x < 0x1p-1022 ? x * 0x1p54 : x};
uint64_t root = 0x3fe6a09e667f3bcd, moved = u.bits + (0x3ff0000000000000 - root);
union { uint64_t bits; double value; } e = {0x4330000000000000 | moved >> 52}, m = {(moved & 0xfffffffffffff) + root};
double k = e.value - (x < 0x1p-1022 ? 0x1p52 + 1077 : 0x1p52 + 1023), f = m.value - 1, s = f / (2 + f), z = s * s;
double rest = s * (f - z * (` + series("z", 10, func(n int) string { return fmt.Sprint("2.0 / ", 2*n+3) }) + "));\n"

const edgesOfLog = "\ny = x < INFINITY ? y : x;\ny = x == 0 ? -INFINITY : y;\ny = x < 0 ? NAN : y;"

var (
	logInC   = inBinade + "y = k * " + ln2High + " + (f - (rest - k * " + ln2Low + "));" + edgesOfLog
	log2InC  = inBinade + "y = k + (f - rest) * 1.4426950408889634;" + edgesOfLog
	log10InC = inBinade + "y = k * 0x1.34413508p-2 + ((f - rest) * 0.4342944819032518 + k * 0x1.f79fef311f12bp-34);" + edgesOfLog
	log1pInC = "x += 1;\n" + inBinade + "rest -= (a - (x - 1)) / x;\ny = k * " + ln2High + " + (f - (rest - k * " + ln2Low + "));" + edgesOfLog + "\ny = a == 0 ? a : y;"
)

// angle writes x as k π/2 + r, and sets s and c to the sine and the cosine of r.
var angle = nearest("x * 0.6366197723675814") + `double r = x - k * 0x1.921fb544p0 - k * 0x1.0b4611a6p-34 - k * 0x1.3198a2e037073p-69, z = r * r;
double s = copysign(r + r * z * (` + series("z", 8, func(n int) string { return overFactorial(n+1, 2*n+3) }) + `), k == 0 ? x : r);
double c = 1 + z * (` + series("z", 8, func(n int) string { return overFactorial(n+1, 2*n+2) }) + ");\n"

const (
	sinInC = "y = whole.bits & 1 ? c : s;\ny = whole.bits & 2 ? -y : y;"
	cosInC = "y = whole.bits & 1 ? -s : c;\ny = whole.bits & 2 ? -y : y;"
	tanInC = "y = (whole.bits & 1 ? -c : s) / (whole.bits & 1 ? s : c);"
)

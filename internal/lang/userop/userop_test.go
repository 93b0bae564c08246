package userop

import (
	_ "embed"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/testkit/ctest"
)

//go:embed testdata/defined.c
var defined string

func mustParse(t *testing.T, source, properties string) *scalar.Op {
	t.Helper()
	operators, err := Parse([]string{source}, map[string]string{"f": properties})
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return operators["f"]
}

// values reads op's arguments, and perhaps its result, from a list. "?" is unknown.
func values(t *testing.T, op *scalar.Op, list string) []scalar.Value {
	t.Helper()
	params, result := op.Definition.Signature()
	types, words := slices.Concat(params, []scalar.Type{result}), strings.Fields(list)
	parsed := make([]scalar.Value, len(words))
	for n, word := range words {
		if v, err := scalar.Parse(word); err == nil {
			parsed[n] = v.Convert(types[n])
		} else if word != "?" {
			t.Fatal(err)
		}
	}
	return parsed
}

// asWritten returns the source with an entry for each operator, for the C compiler to read by itself.
func asWritten(source string, instances []ctest.Instance) string {
	text := "#include <limits.h>\n#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n#include <stdlib.h>\n" + source
	for _, instance := range instances {
		params, result := instance.Op.Definition.Signature()
		args := make([]string, len(params))
		for n, param := range params {
			args[n] = fmt.Sprintf("*(const %s *)scalars[%d]", param.C(), n)
		}
		text += fmt.Sprintf("void call_%s(void **out, const uint64_t (*scalars)[2]) { *(%s *)*out = %[1]s(%[3]s); }\n",
			instance.Op.Name, result.C(), strings.Join(args, ", "))
	}
	return text
}

func TestOperatorsMeanWhatCSays(t *testing.T) { compareWithC(t, []string{defined}) }

// compareWithC checks that operators give the same results in Go, as printed, and as
// the C compiler reads their sources under flags.
func compareWithC(t *testing.T, sources []string, flags ...string) map[string]*scalar.Op {
	t.Helper()
	operators, err := Parse(sources, nil)
	if err != nil {
		t.Fatal(err)
	}
	var instances []ctest.Instance
	for _, name := range slices.Sorted(maps.Keys(operators)) {
		instances = append(instances, ctest.Instance{Op: operators[name]})
	}
	reference := ctest.Load(t, asWritten(strings.Join(sources, ""), instances), append(flags, "-O0", "-w")...)
	for n, printed := range ctest.Compile(t, instances...) {
		op := instances[n].Op
		params, result := op.Definition.Signature()
		written := ctest.Entry(t, reference, "call_"+op.Name, result)
		for terms := range combinations(moderate(params)) {
			args := make([]scalar.Value, len(terms))
			for position, x := range terms {
				args[position] = x.Value
			}
			if want := written(args...); !near(op.Eval(args...), want) || !near(printed(args...), want) {
				t.Errorf("%s%v is %v as written, %v as printed, and %v in Go", op.Name, args, want, printed(args...), op.Eval(args...))
				break
			}
		}
	}
	return operators
}

func moderate(params []scalar.Type) [][]scalar.Value {
	pools := make([][]scalar.Value, len(params))
	for n, param := range params {
		for _, x := range []float64{0, 1, -1, 2, 3, 5, 7, -8, 0.5, -0.5, 2.5, -3.75, 127, 128, 255, 256, -129, 1000} {
			if param.IsInexact() {
				pools[n] = append(pools[n], scalar.OfFloat(param, x))
			} else {
				pools[n] = append(pools[n], scalar.OfInt(param, int64(x)))
			}
		}
	}
	return pools
}

func near(a, b scalar.Value) bool {
	return a.Type == b.Type && (a.Same(b) || a.Type.IsInexact() && math.Abs(a.Float()-b.Float()) <= 1e-12*math.Abs(b.Float()))
}

func TestWhatCLeavesUndefinedIsDefined(t *testing.T) {
	cases := []struct{ source, values string }{
		{"int f(int a, int b) { return a / b; }", "7 0 0"},
		{"int f(int a, int b) { return a / b; }", "-2147483648 -1 -2147483648"},
		{"long f(long a, long b) { return a % b; }", "-9223372036854775808 -1 0"},
		{"unsigned f(unsigned a) { a %= 0; return a + 1 / 0; }", "7 0"},
		{"int f(int a, int b) { return a + b > a; }", "2147483647 1 0"},
		{"int f(uint16_t a) { return a * a; }", "65535 -131071"},
		{"int f(int a) { return -a + abs(a); }", "-2147483648 0"},
		{"int f(int a, int b) { return a << b; }", "1 32 0"},
		{"int f(int a, long b) { return a << b; }", "1 4294967297 0"},
		{"int f(int a, int b) { return a >> b; }", "-8 -1 -1"},
		{"int8_t f(double x) { return x; }", "1e9 127"},
		{"unsigned f(float x) { return x; }", "-1 0"},
		{"long f(double x) { return lround(x); }", "nan 0"},
		{"int f(int a) { int b; return a + b; }", "3 3"},
		{"int f(int a) { int b = b + a; return b; }", "3 3"},
		{"int f(int a) { while (a < 5) { int b; a += ++b; } return a; }", "3 5"},
	}
	var instances []ctest.Instance
	for _, c := range cases {
		instances = append(instances, ctest.Instance{Op: mustParse(t, c.source, "")})
	}
	for n, printed := range ctest.Compile(t, instances...) {
		op := instances[n].Op
		v := values(t, op, cases[n].values)
		if args, want := v[:op.Arity], v[op.Arity]; op.Eval(args...) != want || printed(args...) != want {
			t.Errorf("%s on %v is %v in Go and %v in C, want %v", cases[n].source, args, op.Eval(args...), printed(args...), want)
		}
	}
}

func TestFusedProductsRoundOnce(t *testing.T) {
	const double, single = "double f(double a, double b, double c) { return fma(a, b, c); }", "float f(float a, float b, float c) { return fmaf(a, b, c); }"
	for _, c := range [][2]string{
		{double, "0x1.00000004p0 0x1.00000004p0 -0x1.00000008p0 0x1p-60"},
		{double, "0x1p1023 2 -0x1p1023 0x1p1023"},
		{double, "-0.0 1 -0.0 -0.0"},
		// These products are ties between two floats, which the addend breaks and a double would not.
		{single, "0x1.001p0 0x1.001p0 0x1p-80 0x1.002002p0"},
		{single, "0x1.001p0 0x1.003p0 -0x1p-80 0x1.004002p0"},
	} {
		op := mustParse(t, c[0], "")
		v, printed := values(t, op, c[1]), ctest.Compile(t, ctest.Instance{Op: op})[0]
		if args, want := v[:3], v[3]; op.Eval(args...) != want || printed(args...) != want {
			t.Errorf("fma%v is %v in Go and %v in C, want %v", args, op.Eval(args...), printed(args...), want)
		}
	}
}

func TestEvalGivesUp(t *testing.T) {
	tower := "int g0(int a) { return a + 1; }"
	for n := range 60 {
		tower += fmt.Sprintf("int g%d(int a) { return g%d(g%[2]d(a)); }", n+1, n)
	}
	for _, source := range []string{"int f(int a) { while (a == 0) {} return a; }", tower + "int f(int a) { return g60(a); }"} {
		op := mustParse(t, source, "")
		if got := op.Eval(values(t, op, "0")...); got.Type != 0 {
			t.Errorf("%.40s gives %v", source, got)
		}
		if got, ok := op.Absorb(values(t, op, "?")); ok {
			t.Errorf("%.40s is decided to be %v", source, got)
		}
	}
}

func TestNamesAndLayoutDoNotReachTheKernel(t *testing.T) {
	unit := func(source string) string { return ctest.Unit(ctest.Instance{Op: mustParse(t, source, "")}) }
	first := unit("double g(double x) { return fabs(x); } double f(double x, double y) { double d = x - y; if (d) d++; return g(d) + x; }")
	second := unit("double f(double y,double x){ /* same */ const int unused; double t=(y-x);\r\n if((t)){t++;} return ((size(t))+y); } // end\n" +
		"static double size(double a){return fabs(a);}")
	if first != second {
		t.Errorf("one operator is printed as\n%s\nand as\n%s", first, second)
	}
}

func TestSourcesSeeOneAnother(t *testing.T) {
	caller, callee := "int f(int a) { return g(a) + 1; }", "int g(int a) { return 2 * a; }"
	operators, err := Parse([]string{caller, callee, callee}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := operators["f"].Eval(scalar.Of[int32](3)); got != scalar.Of[int32](7) {
		t.Errorf("f(3) is %v", got)
	}
}

func TestAbsorb(t *testing.T) {
	for _, c := range []struct{ body, properties, values string }{
		{"return x * sin(y);", "", "0 ? 0"},
		{"return x * sin(y);", "", "? 0 0"},
		{"return x * sin(y);", "", "1 ? ?"},
		{"return x * cos(y);", "", "? 0 ?"},
		{"return x / y;", "", "0 ? 0"},
		{"return x / y;", "", "? 0 ?"},
		{"return x + y;", "", "inf ? inf"},
		{"return x * y + 2;", "", "0 ? 2"},
		{"return x * y;", "", "0 inf 0"},
		{"return exp(x + y);", "", "1 2 ?"},
		{"return x > 0 && y > 0;", "", "? 0 0"},
		{"if (x == 0) return 0; return y;", "", "0 ? 0"},
		{"if (y > 1) return x; else return x * y;", "", "0 ? 0"},
		{"return y > 1 ? x : 1;", "", "0 ? ?"},
		{"double r = x; if (y > 1) r = 1; return r;", "", "0 ? ?"},
		{"return twice(x) * twice(y);", "", "0 ? 0"},
		{"switch ((int)y) { case 1: x *= 2; case 2: return x; default: return x * y; }", "", "0 ? 0"},
		{"switch ((int)y) { case 1: x += 2; default: return x; }", "", "0 ? ?"},

		{"double s = 0; for (int i = 0; i < y; i++) s += x; return s;", "", "0 ? 0"},
		{"double s = 0; for (int i = 0; i < y; i++) s += x; return s;", "", "1 ? ?"},
		{"double s = 0; for (int i = 0; i < y; i++) s += x; return s;", "", "? 0 0"},
		{"for (int i = 0; i < 1000; i++) x *= y; return x;", "", "0 ? 0"},
		{"for (int i = 0; i < y; i++) if (i == 500) x = 1; return x;", "", "0 ? ?"},
		{"for (int i = 0;; i++) { if (i > y) break; if (i < 500) continue; return 1; } return x;", "", "0 ? ?"},
		{"while (x == 0) {} return y;", "", "0 ? ?"},

		// The sign of 0 * y is unknown, and what the known argument makes infinite is not finite.
		{"return copysign(1, x * y);", "", "0 ? ?"},
		{"return 1 / (x * y);", "", "0 ? ?"},
		{"return cos(x * y);", "", "0 ? 1"},
		{"return x * (y / x);", "", "0 ? ?"},
		{"return x - x * y;", "", "inf ? ?"},

		{"return x < y ? x : y;", "", "-inf ? ?"},
		{"return x < y ? x : y;", "annihilator=-inf", "? -inf -inf"},
		{"return x < fabs(y) ? x : fabs(y);", "annihilator=-inf@0", "-inf ? -inf"},
		{"return x < fabs(y) ? x : fabs(y);", "annihilator=-inf@0", "? -inf ?"},
	} {
		op := mustParse(t, "double twice(double x) { return 2 * x; } double f(double x, double y) { "+c.body+" }", c.properties)
		v := values(t, op, c.values)
		if got, decided := op.Absorb(v[:2]); got != v[2] || decided != (v[2].Type != 0) {
			t.Errorf("%s on %s: got %v, %t", c.body, c.values, got, decided)
		}
	}
}

func TestDerivedTraits(t *testing.T) {
	const cheap, commutative = scalar.Cheap, scalar.Commutative
	for body, want := range map[string]scalar.Traits{
		"return a - b;":          cheap,
		"return a;":              cheap,
		"return a + b;":          cheap | commutative | scalar.Associative,
		"return fmax(b, a);":     commutative | scalar.Associative | scalar.Idempotent,
		"return a * b + 1;":      cheap | commutative,
		"return a * sin(b);":     0,
		"return a * a + b;":      cheap,
		"return a < 1 || 1 > b;": cheap | commutative,
		"return a < b ? a : b;":  cheap, // not with NaN
		"double p = a * a, q = b * b; return sqrt(p + q);":     commutative,
		"double s = a + b; while (s > 1) s /= 2; return s;":    commutative,
		"double s = a; s *= 2; return s + b;":                  cheap,
		"double p = a; a = 1; double q = a; return p + q + b;": cheap,
	} {
		if got := mustParse(t, "double f(double a, double b) { "+body+" }", "").Traits; got != want {
			t.Errorf("%s has the traits %06b, want %06b", body, got, want)
		}
	}
	if identity, _ := mustParse(t, "int f(int a, int b) { return a & b; }", "").Identity(scalar.Int32); identity != scalar.Of[int32](-1) {
		t.Errorf("the identity of & is %v", identity)
	}
}

func TestDeclarations(t *testing.T) {
	const (
		sum      = "double f(double a, double b) { return a + b; }"
		subtract = "int f(int a, int b) { return a - b; }"
	)
	for _, c := range []struct{ source, properties, want string }{
		{sum, " identity = 0, commutative,associative,annihilator=inf,", ""},
		{"float f(float a, float b) { return a + b - a * b; }", "associative,identity=0,annihilator=1", ""},
		{"double f(double a, double b) { return log(exp(a) + exp(b)); }", "associative,identity=-inf", ""},
		{"double f(double a, double b) { return a / b; }", "annihilator=0@0", ""},
		{"uint64_t f(uint64_t a, uint64_t b) { while (b) { uint64_t t = a % b; a = b; b = t; } return a; }",
			"identity=0,annihilator=1,commutative,associative,idempotent", ""},
		{"unsigned f(unsigned a, unsigned b) { while (a != b) if (a > b) a -= b; else b -= a; return a; }", "commutative,associative", ""},

		{sum, "annihilator=0", "cannot declare annihilator=0 for f: f(0, 1) is 1, not 0"},
		{sum, "identity=1", "f(1, 1) is 2, not 1"},
		{sum, "idempotent", "f(1, 1) is 2, not 1"},
		{subtract, "identity=0", "f(0, 1) is -1, not 1"},
		{subtract, "commutative", "f(1, 2) is -1, but f(2, 1) is 1"},
		{subtract, "associative", "f(f(1, 1), 1) is -1, but f(1, f(1, 1)) is 1"},
		{"double f(double a, double b) { return a / b; }", "annihilator=0", "f(1, 0) is inf, not 0"},
		{"double f(double a, double b) { return fmin(a + b, 500); }", "identity=0", "f(0, 501) is 500, not 501"},
		{"int f(int a, int b) { for (int i = 0; i < 300; i++) a++; return a + 2 * b; }", "commutative", "f(1, 2) is 305"},

		{sum, "comutative", "did you mean commutative?"},
		{sum, "commutative=1", "it takes no value"},
		{sum, "identity", "it needs a value"},
		{sum, "identity=zero", `"zero" is not a number`},
		{sum, "annihilator=inf@2", "takes 2 arguments, counted from 0"},
		{subtract, "identity=0.5", "int32_t cannot hold 0.5"},
		{"int f(int a) { return a; }", "commutative", "must take two parameters of one type"},
		{"bool f(int a, int b) { return a == b; }", "associative", "must return the type of its parameters"},
		{"int F(int a) { return a; }", "commutative", "no operator has that name; did you mean F?"},
	} {
		_, err := Parse([]string{c.source}, map[string]string{"f": c.properties})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: %v\nwant %q", c.source, c.properties, err, c.want)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../../docs/notation.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Operators written in C")
	words := strings.Fields(strings.ReplaceAll(section, "`", " "))
	for name := range library() {
		if !slices.Contains(words, name) && !slices.Contains(words, strings.TrimSuffix(name, "f")) && !strings.HasSuffix(name, "_C") {
			t.Errorf("the reference does not list %s", name)
		}
	}
	limits := fmt.Sprintf("| %d KiB and %d tokens, with brackets %d deep |\n| an operator | %d parameters |", maxBytes>>10, maxTokens, maxNesting, maxParameters)
	if !strings.Contains(section, limits) {
		t.Errorf("the reference lacks %q", limits)
	}
}

package userop

import (
	"errors"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/testkit/ctest"
)

// Each source is followed by part of its error. ‸ marks the place of the caret.
var refused = [][2]string{
	{"‸", "defines no operator"},
	{"‸#include <math.h>\ndouble f(double x) { return x; }", "line 1: an operator may not use the preprocessor"},
	{"double f(double x) {\n  return x + ‸;\n}", "line 2: syntax error"},
	{"double f(double x) { return x ‸}", "syntax error"},
	{"double f(double x) ‸{ return x;", "never closed"},
	{"double f(double x) { return (x‸}; }", "unexpected }"},
	{"double f(double x) { ‸/* return x; }", "comment is never closed"},
	{"double f(double x) { return x ‸× 2; }", `unexpected "×"`},
	{"double f(double x) { return x ?‸: 1; }", "a value should come before"},
	{"double f(double x) { return ‸1.5L; }", "1.5L is not an integer"},
	{"double f(double x) { return ‸99999999999999999999; }", "not an integer of up to 64 bits"},

	{"double f(double x) { int ‸* ; }", "pointers"},
	{"double f(double x) { return ‸*&x; }", "pointers"},
	{"double f(double x) { double y, ‸*p; return x; }", "pointers"},
	{"double f(double x) { double a‸[2]; return x; }", "arrays"},
	{"double f(double x) { ‸static int n; return n++; }", "static variables"},
	{"‸int n; double f(double x) { return n; }", "global or static variables"},
	{"double f(double x) { return x‸.re; }", "structs"},
	{"double f(double x) { return ‸'a'; }", "strings or characters"},
	{"int f(double x) { switch (‸x) {} return x; }", "switch needs an integer"},
	{"int f(int x) { switch (x) { ‸case x: break; } return x; }", "a case needs an integer constant"},
	{"int f(int x) { switch (x) { ‸case 1.5: break; } return x; }", "a case needs an integer constant"},
	{"int f(int x) { switch (x) { case 2: ‸case 1 + 1: break; } return x; }", "this case twice"},
	{"int f(int x) { switch (x) { default: x++; ‸default: break; } return x; }", "this default twice"},
	{"int f(int x) { switch (x) { case 0: if (x) { ‸case 1: break; } } return x; }", "directly inside a switch"},
	{"int f(int x) { switch (x) { case 0: ‸continue; } return x; }", "continue is outside any loop"},
	{"int f(int x) { switch (x) { case 0: return 1; } ‸}", "can reach its end"},
	{"int f(int x) { switch (x) { case 0: break; default: return 1; } ‸}", "can reach its end"},
	{"double f(double x) { return ‸fma(x, x); }", "fma takes 3 arguments, not 2"},
	{"int f(int x) { ‸again: return x; }", "labels"},
	{"int f(int x) { ‸asm(); return x; }", "may not use asm"},
	{"int f(int x) { return ‸__builtin_popcount(x); }", "reserves such names"},
	{"int f(int x) { return ‸({ x; }); }", "statements inside expressions"},
	{"int f(int x) { return ‸(int){x}; }", "compound literals"},
	{"int f(int x) { ‸int g(int y) { return y; } return x; }", "functions inside functions"},
	{"‸long double f(double x) { return x; }", "not long double"},
	{"‸void f(double x) { }", "not void"},
	{"double ‸f(void) { return 1; }", "one or more parameters"},
	{"double ‸f(x) { return x; }", "one or more parameters"},
	{"double f(‸double) { return 1; }", "needs a name"},

	{"double f(double x) { return ‸f(x); }", "recursion"},
	{"double f(double x) { return g(x); } double g(double x) { return ‸f(x); }", "recursion"},
	{"double f(double x) { return ‸getpid(); }", "there is no function getpid"},
	{"double f(double x) { return ‸sqr(x); }", "did you mean sqrt?"},
	{"double f(double x) { return ‸pow(x); }", "pow takes 2 arguments, not 1"},
	{"double f(double x) { return ‸x(1); }", "only a function can be called"},
	{"double f(double value) { return ‸valve; }", "did you mean value?"},
	{"double f(double x) { { int y; } return ‸y; }", "there is no variable y"},
	{"double f(double x) { int ‸x; return x; }", "declared twice"},
	{"int f(int x) { return x; } int ‸f(int y) { return y; }", "defined twice"},
	{"double f(const double x) { return ‸x = 1; }", "x is const"},
	{"double f(double x) { return ‸M_PI++; }", "only a variable can be assigned to"},
	{"double f(double x) { return x ‸% 2; }", "there is fmod"},
	{"double f(double x) { x ‸<<= 2; return x; }", "<< needs integers"},
	{"double f(double x) { return ‸~x; }", "~ needs an integer"},
	{"double f(double x) { ‸break; }", "outside any loop"},
	{"double f(double x) { ‸return; }", "needs a value"},
	{"double f(double x) { if (x) return 1; ‸}", "can reach its end"},
	{"double f(double x) { for (;;) if (x) break; else return 1; ‸}", "can reach its end"},
	{"double f(double x) { for (;;); ‸}", "never returns"},

	{"int f(int x) { return " + strings.Repeat("(", maxNesting-1) + "‸(", "nested more than 64 deep"},
	{strings.Repeat("!", maxTokens) + "‸!", "more than 4096 tokens"},
	{strings.Repeat(" ", maxBytes) + "‸ ", "longer than 64 KiB"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refused {
		before, after, _ := strings.Cut(c[0], "‸")
		_, err := Parse([]string{before + after}, nil)
		located, ok := errors.AsType[*tree.Error](err)
		if !ok || located.Offset != len(before) || !strings.Contains(located.Message, c[1]) {
			t.Errorf("%.100s: %v\nwant %q", c[0], err, c[1])
		}
	}
}

// The longest chains that the limits admit must not exhaust the stack, or take for ever.
func TestSourcesAtTheLimits(t *testing.T) {
	for _, body := range []string{
		"return " + strings.Repeat("~", 4000) + "x;",
		"return x" + strings.Repeat("<x", 2000) + ";",
		"return " + strings.Repeat("(char)(long)", 600) + "x;",
		"return " + strings.Repeat("x?x++:", 600) + "x;",
		strings.Repeat("while(x--)", 600) + "; return x;",
		"return " + strings.Repeat("(x+", 60) + "x" + strings.Repeat(")", 60) + ";",
		"return " + strings.Repeat("(int)(x=", 60) + "x" + strings.Repeat(")", 60) + ";",
	} {
		op := mustParse(t, "int f(int x, int y) { "+body+" }", "")
		if got := op.Eval(values(t, op, "0 0")...); got != scalar.Of[int32](0) && got != scalar.Of[int32](-1) {
			t.Errorf("%.40s gives %v", body, got)
		}
		op.Absorb(values(t, op, "? 0"))
	}
}

// FuzzParse checks that any source is either refused with a place or gives operators
// that can be printed and evaluated, and that an integer annihilator is a true one.
func FuzzParse(f *testing.F) {
	for _, c := range refused {
		if len(c[0]) < 200 {
			f.Add(strings.Replace(c[0], "‸", "", 1), "")
		}
	}
	for function := range strings.SplitAfterSeq(defined, "}\n") {
		f.Add(function, "")
	}
	f.Add("int f(int a, int b) { return a & b; }", "identity=-1,annihilator=0@1,commutative,associative,idempotent")
	f.Fuzz(func(t *testing.T, source, properties string) {
		if properties != "" {
			if _, err := Parse([]string{source}, map[string]string{"f": properties}); err != nil && strings.HasPrefix(err.Error(), "internal error") {
				t.Fatal(err)
			}
		}
		operators, err := Parse([]string{source}, nil)
		if _, located := errors.AsType[*tree.Error](err); err != nil && (!located || err.Error() == "") {
			t.Fatal(err)
		}
		for _, op := range operators {
			// With floats, a value on the way might not be finite, as annihilators assume.
			printed := ctest.Unit(ctest.Instance{Op: op})
			checkAbsorb(t, op.Definition.(*definition), !strings.Contains(printed, "double") && !strings.Contains(printed, "float"))
		}
	})
}

func checkAbsorb(t *testing.T, d *definition, exact bool) {
	params, _ := d.Signature()
	args := make([]scalar.Value, len(params))
	args[0] = scalar.Zero(params[0])
	want, decided := d.Absorb(args)
	for n := 1; n < len(args); n++ {
		args[n] = scalar.OfInt(params[n], int64(n+2))
	}
	if got := d.evalWithin(args, slowWork); exact && decided && got.Type != 0 && !got.Same(want) {
		t.Errorf("%s%v is %v, but its first argument was found to make it %v", d.op.Name, args, got, want)
	}
}

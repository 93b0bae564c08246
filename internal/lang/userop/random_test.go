package userop

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// author writes random operators over integers, whose results C defines once signed
// overflow wraps. Each has the parameters a and b, and the local variable c.
type author struct{ *rand.Rand }

func (w author) oneOf(words string) string {
	options := strings.Fields(words)
	return options[w.IntN(len(options))]
}

func (w author) integer() string {
	return w.oneOf("bool int8_t uint8_t short uint16_t int unsigned long uint64_t")
}

func (w author) expression(depth int) string {
	if depth == 0 {
		return w.oneOf("a b c a b c 0 1 2 (-3) 255 7u 5L 0xFFFFFFFF INT64_MIN")
	}
	x, y := w.expression(w.IntN(depth)), w.expression(w.IntN(depth))
	switch w.IntN(8) {
	case 0:
		return "(" + w.oneOf("- ~ ! ("+w.integer()+")") + x + ")"
	case 1:
		return fmt.Sprintf("(%s ? %s : %s)", w.expression(depth-1), x, y)
	case 2:
		return fmt.Sprintf("(%s %s (%s & 15 | 1))", x, w.oneOf("/ % << >>"), y)
	}
	return fmt.Sprintf("(%s %s %s)", x, w.oneOf("+ - * * & | ^ < <= > >= == != && ||"), y)
}

func (w author) statement(depth int, inLoop bool) string {
	switch kind := w.IntN(6); {
	case depth > 0 && kind < 2:
		return fmt.Sprintf("if (%s) { %s } else { %s }", w.expression(2), w.statement(depth-1, inLoop), w.statement(depth-1, inLoop))
	case depth > 0 && kind == 2:
		return fmt.Sprintf("for (int i = 0; i < (%s & 3); i++) { %s %s }", w.expression(1), w.statement(depth-1, true), w.statement(depth-1, true))
	case inLoop && kind == 3:
		return fmt.Sprintf("if (%s) %s;", w.expression(1), w.oneOf("break continue"))
	case kind == 4:
		return fmt.Sprintf("if (%s && %s) return %s;", w.expression(1), w.oneOf("a++ --b c-- 1"), w.expression(2))
	}
	return fmt.Sprintf("%s %s %s;", w.oneOf("a b c"), w.oneOf("= += -= *= &= ^="), w.expression(3))
}

func (w author) operator(name string) string {
	return fmt.Sprintf("%s %s(%s a, %s b) { %s c = 0; %s %s return %s; }\n",
		w.integer(), name, w.integer(), w.integer(), w.integer(), w.statement(2, false), w.statement(2, false), w.expression(4))
}

func TestRandomOperators(t *testing.T) {
	// Random code is full of senseless comparisons such as (a | 1) == 0, which draw the same warnings as written.
	t.Setenv("TACO_CFLAGS", "-O1 -Wno-tautological-compare -Wno-type-limits -Wno-sign-compare")
	w := author{rand.New(rand.NewPCG(1, 2))}
	sources := make([]string, 40)
	for n := range sources {
		sources[n] = w.operator(fmt.Sprint("f", n))
	}
	for _, op := range compareWithC(t, sources, "-fwrapv") {
		params, _ := op.Definition.Signature()
		for x := range combinations(moderate(params)) {
			a, b := x[0].Value, x[1].Value
			want := op.Eval(a, b)
			if op.Is(scalar.Commutative) && op.Eval(b, a) != want {
				t.Fatalf("%s does not commute on %v and %v", op.Name, a, b)
			}
			for _, known := range [][]scalar.Value{{a, {}}, {{}, b}} {
				if got, decided := op.Absorb(known); decided && got != want {
					t.Fatalf("%s(%v, %v) is %v, but one argument was found to make it %v", op.Name, a, b, want, got)
				}
			}
		}
	}
}

package notation_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/notation"
)

// Each program is followed by its checked form, in which every sum is explicit.
var accepted = [][2]string{
	{"y(i) = A(i,j) * x(j)", "y(i) = sum[j](A(i,j) * x(j))"},
	{"y_i = A_{i,j} * x_j", "y(i) = sum[j](A(i,j) * x(j))"},
	{"y(i) += 2u * x(i)", "y(i) = y(i) + 2 * x(i)"},
	{"α = β(μ) * 1e-3 + .5 + complex(1,-2)", "α() = sum[μ](β(μ)) * 0.001 + 0.5 + complex(1,-2)"},
	{"\ufeffa = b # one; two\r\n\r\nc = a +\n  inf;; d = (c\n * true);", "a() = b; c() = a + inf; d() = c * true"},

	{"a = b + c * d ** e ** f", "a() = b + c * d ** (e ** f)"},
	{"a = (b ** c) ** d - (e - f)", "a() = (b ** c) ** d - (e - f)"},
	{"a = -2 ** b + (-2) ** -b", "a() = -2 ** b + (-2) ** (-b)"},
	{"a = !b || c && d < e + 1", "a() = !b || c && d < e + 1"},
	{"a = -9223372036854775808", "a() = -9223372036854775808"},
	{"a = pow(b, abs(int(c)))", "a() = b ** absolute(int32(c))"},

	{"r(i) = s * (b(i) - A(i,j) * x(j))", "r(i) = s * (b(i) - sum[j](A(i,j) * x(j)))"},
	{"s = abs(v(i))", "s() = sum[i](absolute(v(i)))"},
	{"s = -v(i) / t", "s() = -sum[i](v(i)) / t"},
	{"s = t / v(i)", "s() = sum[i](t / v(i))"},
	{"s = u(i) * v(j)", "s() = sum[i](u(i)) * sum[j](v(j))"},
	{"s = u(i) + v(i) + 1", "s() = sum[i](u(i)) + sum[i](v(i)) + 1"},
	{"s = max[j](A(i,j))", "s() = sum[i](max[j](A(i,j)))"},
	{"y(j) = x(j) / sum[j](x(j))", "y(j) = x(j) / sum[j](x(j))"},
	{"v = any[i,j](all[k](G(i,j,k)))", "v() = any[i,j](all[k](G(i,j,k)))"},

	{"C(i,j) = A(i[2:7], j[::2])", "C(i,j) = A(i+2,2*j)"},
	{"C(i) = A(2*(i+1)-i-3, extent(A,1)-1)", "C(i) = A(i-1,(extent(A,1) - 1))"},
	{"C(i,j) = A(i, p(j))", "C(i,j) = A(i,p(j))"},
	{"L(i,j) = where(j < i, A(i,j), stored(A(j,i)))", "L(i,j) = where(j < i, A(i,j), stored(A(j,i)))"},
	{"y(i) = A(i,j) / extent(A,-1)", "y(i) = sum[j](A(i,j)) / extent(A,1)"},
	{"y(i) = exp(i,j) * x(j)", "y(i) = sum[j](exp(i,j) * x(j))"},
}

func checked(p *notation.Program) string {
	var statements []string
	for _, s := range opaque.Open(p).Statements {
		statements = append(statements, fmt.Sprintf("%s(%s) = %v", s.Result.Name, tree.Names(s.Free), s.Body))
	}
	return strings.Join(statements, "; ")
}

func TestParse(t *testing.T) {
	for _, c := range accepted {
		if p, err := notation.Parse(c[0], notation.Context{}); err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if checked(p) != c[1] {
			t.Errorf("%s is read as\n%s, want\n%s", c[0], checked(p), c[1])
		}
	}
}

// Each program is followed by part of its error. ‸ marks the place of the caret.
var refused = [][2]string{
	{"‸ # nothing", "the program is empty"},
	{"y(i) = A(i,j) * ‸", "an operand should come here"},
	{"y(i) = A(i,j ‸x(j)", "an operator, a comma or ) should come here"},
	{"y(i) = a(i) ‸b(i)", "an operator should come here"},
	{"y(i) = a(i) ‸^ 2", "a power is written **"},
	{"y(i) = a(i) ‸% 2", "written mod(a, b)"},
	{"y(i) = a(i) ‸and b(i)", "unexpected and; write &&"},
	{"y(i) = a(i) > 0 ‸? a(i) : 0", "written where("},
	{"y(i) = A(i,‸:)", "a window, as in"},
	{"y(i) ‸^= a(i)", "unexpected ^"},
	{"y(i) = a(i)‸)", "no bracket is open"},
	{"y(i) ‸* x(i)", "a statement looks like"},
	{"y(i) = ‸A(i,j}", "( is closed by }"},
	{"y = a\nz = ‸\xff", "not valid UTF-8"},
	{"y = a < b ‸< c", "comparisons do not chain"},
	{"y = ‸1.5u", "u marks a whole number"},

	{"‸2 = a", "the left side must be a tensor"},
	{"y(i) ‸mux= a(i)", "no operator mux to reduce by; did you mean max?"},
	{"y(i) ‸subtract= a(i)", "needs a commutative, associative operator"},
	{"y(i) = A(i,j) * ‸A(j)", "A has 1 index here, but 2 elsewhere"},
	{"y(i) = ‸sqr(A(i,j))", "did you mean sqrt?"},
	{"y(i,j) = ‸x(P(i,j))", "if it is a tensor, say so"},
	{"y(i) = ‸sqrt(a(i), 2)", "sqrt takes 1 argument, not 2"},
	{"y(i) = ‸sum(A(i,j))", "names its indices, as in sum[j]("},
	{"s = ‸prod(a(i))", "names its indices, as in prod[j]("},
	{"y(i) = ‸max(A(i,j))", "names its indices, as in max[j]("},
	{"y(i) = ‸stored(a(i) + 1)", "stored takes one access"},
	{"y(i) = ‸complex(a(i), 1)", "complex takes two numbers"},
	{"y(i) = a(i) * ‸extent(a)", "extent takes a tensor's name and a mode"},
	{"y(i) = a(i) * ‸extent(a,1)", "so no mode 1"},

	{"y(i) = ‸mux[j](A(i,j))", "no operator mux to reduce by; did you mean max?"},
	{"y(i) = ‸subtract[j](A(i,j))", "needs a commutative, associative operator"},
	{"y(i) = sum[j,‸j](A(i,j))", "each once"},
	{"y(i) = ‸A[i,j]", "an access like A(i,j)"},
	{"y(i) = a(‸i[1:5] + 1)", "a window must be a whole index"},
	{"y(i) = a(i[‸0.5:5])", "whole numbers and extent"},

	{"C(...) = A(...,‸...)", "once among those of a tensor"},
	{"C(...) = A(‸... + 1)", "any number of whole indices"},
	{"C(...) = sqrt(‸...)", "any number of whole indices"},
	{"C(...) = A(...) * ‸...", "any number of whole indices"},
	{"C(...) = A(i[‸...:])", "any number of whole indices"},
	{"‸... = a", "the left side must be a tensor"},
	{"C(‸…) = A(…)", "three full stops"},
	{"C(‸..) = A(..)", "three full stops"},
	{"s = max[‸...](A(i,j))", "no tensor in this reduction has a ..."},
	{"p(...) = ‸argmax[...](A(...))", "as in argmax[j](A(...,j))"},
	{"A(‸...) = sum[k](A(...,k))", "a name keeps its order"},
	{"C(...,k) = ‸f(A(...,k))", "there is no function f"},
	{"while ‸A(...) > 0 { s = 1 }", "depends on ...; reduce over that, as with any[...]("},
	{"y(i) = a(i) * ‸extent(a,-2)", "so no mode -2"},
	{"y(i) = ‸extent(a,-1) * a(i)", "count from 0, or read a first"},

	{"y = " + strings.Repeat("(", 64) + "‸(", "nested more than 64 deep"},
	{"y = " + strings.Repeat("-", 511) + "‸-a", "more than 512 operators"},
	{strings.Repeat(" ", 64<<10) + "‸ ", "longer than 64 KiB"},
	{"y = ‸A(" + strings.Repeat("i,", 32) + "i)", "more than 32 modes"},
	{"y = sum[" + indices(64) + "‸j](a)", "more than 64 indices"},
}

func indices(count int) (list string) {
	for n := range count {
		list += fmt.Sprint("i", n, ",")
	}
	return list
}

func TestErrors(t *testing.T) {
	for _, c := range refused {
		before, after, _ := strings.Cut(c[0], "‸")
		_, err := notation.Parse(before+after, notation.Context{})
		located, ok := errors.AsType[*notation.Error](err)
		if !ok || located.Offset != len(before) || !strings.Contains(located.Message, c[1]) {
			t.Errorf("%.100s: %v\nwant %q", c[0], err, c[1])
		}
	}
}

func TestCaret(t *testing.T) {
	_, err := notation.Parse("a = b\n\tγ = b ^ 2\nc = a", notation.Context{})
	if want := "\n   γ = b ^ 2\n         ^"; err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v\nwant%s", err, want)
	}
}

func TestStatementsKeepTheirTextWithoutComments(t *testing.T) {
	p, err := notation.Parse("a = b + # one\n  c # two\nd = a", notation.Context{})
	if err != nil {
		t.Fatal(err)
	}
	if got := opaque.Open(p).Statements[0].Text; got != "a = b + c" {
		t.Errorf("the first statement is %q", got)
	}
}

func TestOperandsAndResult(t *testing.T) {
	p, err := notation.Parse("T(i,j) = B(i,k) * A(k,j); x(i) += T(i,j) * x(j); D(i,i) = x(i)", notation.Context{})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(p.Operands(), []string{"B", "A", "x"}) || p.Result() != "D" {
		t.Errorf("the operands are %v and the result is %s", p.Operands(), p.Result())
	}
}

func TestAccessesThatResembleCalls(t *testing.T) {
	operators, err := notation.ParseOperators([]string{"double relu(double x) { return fmax(x, 0); }"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for right, want := range map[string]string{
		"sqr(x(i))": "sqrt", "epx(i)": "exp", "hipot(x(i), 2)": "hypot", "rleu(x(i))": "relu",
		"sqr(i,i)": "", "perm(x(i))": "", "col(x(i))": "",
	} {
		p, err := notation.Parse("y(i) = "+right, notation.Context{Operators: operators, Tensors: []string{"col"}})
		if err != nil {
			t.Errorf("%s: %v", right, err)
		} else if got := opaque.Open(p).Inputs()[0].Resembles; got != want {
			t.Errorf("%s resembles %q, want %q", right, got, want)
		}
	}
}

func TestContext(t *testing.T) {
	operators, err := notation.ParseOperators([]string{"double abs(double a, double b) { return a + b; } int f(int a, int b) { return a; }"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		program string
		context notation.Context
		want    string // the checked form, or part of the error
	}{
		{"y(i) = pow(i) * x_i * inf", notation.Context{Tensors: []string{"pow", "x_i", "inf"}}, "y(i) = pow(i) * x_i * inf"},
		{"y(i) = abs[j](abs(A(i,j), 1))", notation.Context{Operators: operators}, "y(i) = abs[j](abs(A(i,j), 1))"},
		{"y(i) = f[j](A(i,j))", notation.Context{Operators: operators}, `taco.Properties("f", "commutative,associative")`},
		{"y(i) = f(i)", notation.Context{Operators: operators}, "f takes 2 arguments, not 1"},
		{"y(i) = x(i+1)", notation.Context{Extents: map[string]string{"i": "extent(x,0)-1"}}, "y(i) = x(i+1)"},
		{"y(i) = x(i)", notation.Context{Extents: map[string]string{"y": "2,3"}}, "wrong number of extents for y"},
		{"y(i) = x(i)", notation.Context{Extents: map[string]string{"i": "n"}}, "the extent of i: this must be made of whole numbers"},
	} {
		got := ""
		if p, err := notation.Parse(c.program, c.context); err != nil {
			got = err.Error()
		} else {
			got = checked(p)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: %s\nwant %s", c.program, got, c.want)
		}
	}
}

// FuzzParse checks that any text is refused, or gives a program that can be printed,
// typed and given extents.
func FuzzParse(f *testing.F) {
	for _, c := range slices.Concat(accepted, refused) {
		if len(c[0]) < 200 {
			f.Add(strings.Replace(c[0], "‸", "", 1), "")
		}
	}
	f.Add("C(i[1:9:2], 3, i) += b(i); D(j,j) = C(j,k,k)", "floor_divide(extent(C,0), 2)")
	for _, c := range expansions {
		f.Add(strings.Replace(c.program, "‸", "", 1), "extent(A,-1)")
	}
	f.Fuzz(func(t *testing.T, text, extent string) {
		var context notation.Context
		if extent != "" {
			context.Extents = map[string]string{"i": extent}
		}
		p, err := notation.Parse(text, context)
		if err != nil {
			if err.Error() == "" {
				t.Error("an error has no message")
			}
			return
		}
		checked(p)
		program := opaque.Open(p)
		if program.IsOutline() {
			orders := map[string]int{}
			for _, operand := range program.Inputs() {
				orders[operand.Name] = (len(text) + operand.Slot) % 5
			}
			if program, err = program.Expand(orders); err != nil {
				return
			}
		}
		if _, err := program.Infer(program.UnknownShapes(), program.UnknownShapes(), 10); err != nil && !errors.Is(err, tree.ErrShape) {
			t.Error(err)
		}
		typeOf := func(tensor *tree.Tensor) scalar.Type {
			return scalar.Types()[(len(text)+5*tensor.Slot)%len(scalar.Types())]
		}
		for _, s := range program.Statements {
			if body, err := s.Typed(tree.Typing{Of: typeOf}); err == nil && body.Type == 0 {
				t.Errorf("%v has no type", body)
			}
		}
	})
}

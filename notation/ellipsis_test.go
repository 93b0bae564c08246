package notation_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/notation"
)

type orders = map[string]int

// Each program is followed by its checked form for the orders, with d for dots, or by part of its error.
var expansions = []struct {
	program string
	orders  orders
	want    string
}{
	{"C(...,k) = exp(A(...,k))", orders{"A": 3}, "C(d2,d1,k) = exp(A(d2,d1,k))"},
	{"C(...,k) = exp(A(...,k))", orders{"A": 1}, "C(k) = exp(A(k))"},
	{"C(k,...,i) = A(i,...,k)", orders{"A": 4}, "C(k,d2,d1,i) = A(i,d2,d1,k)"},
	{"C_{...} = A_{...,j} * x_j", orders{"A": 2}, "C(d1) = sum[j](A(d1,j) * x(j))"},
	{"s = max[...](A(...))", orders{"A": 3}, "s() = max[d3,d2,d1](A(d3,d2,d1))"},
	{"s = max[i,...](A(i,...))", orders{"A": 1}, "s() = max[i](A(i))"},
	{"y(k) = A(...,k)", orders{"A": 3}, "y(k) = sum[d2](sum[d1](A(d2,d1,k)))"},
	{"C(...) = A(...) + b(...)", orders{"A": 3, "b": 1}, "C(d3,d2,d1) = A(d3,d2,d1) + b(d1)"},
	{"C(...) = b(...) / max[...](A(...))", orders{"A": 2, "b": 1}, "C(d1) = b(d1) / max[d2,d1](A(d2,d1))"},
	{"C(...) += b(...)", orders{"C": 2, "b": 1}, "C(d2,d1) = C(d2,d1) + b(d1)"},
	{"X(...) = X(...,0) + A(...)", orders{"X": 2, "A": 2}, "X(d2,d1) = X(d1,0) + A(d2,d1)"},
	{"m(...) = A(...,k) / extent(A,-1)", orders{"A": 3}, "m(d2,d1) = sum[k](A(d2,d1,k)) / extent(A,2)"},
	{"T(...) = A(...,j); s = T(...)", orders{"A": 2}, "T(d1) = sum[j](A(d1,j)); s() = sum[d1](T(d1))"},
	{"C(...,dots1) = A(dots1,...)", orders{"A": 2}, "C(d_1,d1) = A(d1,d_1)"},

	// What has no order of its own takes that of its neighbours, or of the indices that it has elsewhere.
	{"C(...) = A(...) + B(...)", orders{"A": 2}, "C(d2,d1) = A(d2,d1) + B(d2,d1)"},
	{"C(...) = A(...,k)", orders{"C": 1}, "C(d1) = sum[k](A(d1,k))"},
	{"B(...) = A(...); s = B(i,j)", nil, "B(d2,d1) = A(d2,d1); s() = sum[i](sum[j](B(i,j)))"},

	{"C(...) = A(...,i,j) * ‸extent(A,3)", orders{"A": 3}, "so no mode 3"},
	{"C(...) = A(‸...,i,j)", orders{"A": 1}, "A has 1 mode, but 2 indices here"},
	{"C(‸...) += A(...)", orders{"C": 1, "A": 2}, "so ... stands for 1 index here, but for 2 in A"},
	{"C(...) = A(‸...)", nil, "nothing says how many modes A has"},
	{"‸C(...,i) = A(...) * x(i)", orders{"A": 32}, "more than 32 modes"},
}

func TestExpand(t *testing.T) {
	for _, c := range expansions {
		before, after, refused := strings.Cut(c.program, "‸")
		outline, err := notation.Parse(before+after, notation.Context{})
		if err != nil {
			t.Fatalf("%s: %v", c.program, err)
		}
		expansion, err := opaque.Open(outline).Expand(c.orders)
		located, _ := errors.AsType[*tree.Error](err)
		switch {
		case refused:
			if located == nil || located.Offset != len(before) || !strings.Contains(located.Message, c.want) {
				t.Errorf("%s: %v\nwant %q", c.program, err, c.want)
			}
		case err != nil:
			t.Errorf("%s: %v", c.program, err)
		default:
			if got := strings.ReplaceAll(checked(opaque.Seal[notation.Program](expansion)), tree.Unnamed, "d"); got != c.want {
				t.Errorf("%s is read as\n%s, want\n%s", c.program, got, c.want)
			}
		}
	}
}

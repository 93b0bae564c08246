package engine_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func vector[T formats.Element](values ...T) *formats.Tensor { return formats.Vector(values) }

// spelt returns a tensor's shape and its values at every coordinate.
func spelt(t *formats.Tensor) string {
	dense := testenv.Must(testenv.Must(t.Convert("dense")).AsType(formats.Float64))
	return fmt.Sprint(t.Shape(), testenv.Must(formats.Values[float64](dense)))
}

func labelled() engine.Tensors {
	return engine.Tensors{"p": vector(2, -1, 0, 2), "q": vector(4, 0, 0, 0), "x": vector(2.0, 100, 3, 4), "w": vector(1.0, 1, 1, 1, 1),
		"f": testenv.Must(formats.FromEntries("s", []int{4}, [][]int{{2}}, []float64{5})), "none": vector[int]()}
}

func TestComputedCoordinates(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	for _, c := range [][2]string{
		{"y(p(i)) = x(i)", "[3] [3 0 6]"},
		{"y(p(i)) -= x(i)", "[3] [-3 0 -6]"},
		{"y(p(i)) *= x(i)", "[3] [3 1 8]"},
		{"y(p(i)) /= q(i) + 2", "[3] [0.5 1 0.08333333333333333]"},
		{"y(p(i)) min= x(i)", "[3] [3 +Inf 2]"},
		{"y(p(i)) any= x(i) > 3", "[3] [0 0 1]"},
		{"y(p(i)) = f(i)", "[3] [5 0 0]"}, // whatever is stored
		{"y(none(i)) max= 1", "[0] []"},
		{"w(p(i)) = x(i)", "[5] [3 1 6 1 1]"},
		{"w(p(i)) *= f(i)", "[5] [5 1 0 1 1]"},
		{"at = 3; w(at) = 7", "[5] [1 1 1 7 1]"},
		{"y(p(i)) += 1; y(q(i)) += 10", "[5] [31 0 2 0 10]"},      // the later statement reaches further
		{"y(p(i)) = x(i); z(k) = y(k) + w(k)", "[5] [4 1 7 1 1]"}, // w settles the extent
		{"y(mod(2*i, 6)) = 1 + 0 * x(i)", "[5] [2 0 1 0 1]"},
		{"y(i[0:4]) = x(i); y(4 + i) = f(i)", "[8] [2 100 3 4 0 0 5 0]"},
		{"s max= x(i)", "[] [109]"}, // the implicit sum stays one
		{"w(i[1:3]) max= x(i[0:2])", "[5] [1 2 100 1 1]"},
		// Where nothing lands, the earlier value stays, though the values' identity would change it.
		{"d(k) = w(k) * inf; d(p(i)) min= 1", "[5] [1 +Inf 1 +Inf +Inf]"},
		{"d(k) = -2 * w(k); d(p(i)) max= uint8(7)", "[5] [7 -2 7 -2 -2]"},
		{"d(k) = 1000 * int64(w(k)); d(p(i)) bitwise_and= uint8(255)", "[5] [232 1000 232 1000 1000]"},
		{"d(k) = -4 * int64(w(k)); d(p(i)) gcd= 6", "[5] [2 -4 2 -4 -4]"},
		{"d(k) = -4 * w(k); d(p(i)) hypot= 3 * (i == 2)", "[5] [5 -4 4 -4 -4]"},
		{"d(k) = 5 * w(k); d(p(i)) any= false", "[5] [1 5 1 5 5]"},
	} {
		if got, err := testenv.Must(eng.Prepare(c[0])).Run(t.Context(), labelled()); err != nil || spelt(got) != c[1] {
			t.Errorf("%s gives %v, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestAnIntegerStartsAtItsTypesLimit(t *testing.T) {
	got := testenv.Must(testenv.Must(shared().Prepare("y(p(i)) min= i")).Run(t.Context(), labelled()))
	if values := testenv.Must(formats.Values[int64](got)); !slices.Equal(values, []int64{2, math.MaxInt64, 0}) {
		t.Error(values)
	}
}

func TestComputedCoordinatesTypeAsPlainOnesDo(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	for _, earlier := range []string{"int8", "int64", "uint64", "float32"} {
		for _, update := range []string{"+= 1", "-= uint8(x(i))", "*= 0.5", "/= 2", "max= 1", "min= int16(x(i))"} {
			run := func(index string) *formats.Tensor {
				text := fmt.Sprintf("y(k) = %s(x(k)); y(%s) %s", earlier, index, update)
				return testenv.Must(testenv.Must(eng.Prepare(text)).Run(t.Context(), labelled()))
			}
			if got, want := run("abs(i) + 0 * q(i)"), run("i"); got.Type() != want.Type() || spelt(got) != spelt(want) {
				t.Errorf("%s %s gives %v, want %v", earlier, update, got, want)
			}
		}
	}
}

func TestAnIdentityIsThatOfTheResultsType(t *testing.T) {
	program := testenv.Must(shared().Prepare("y(p(i)) min= int8(x(i))", engine.Type("y", scalar.Float64)))
	if got := spelt(testenv.Must(program.Run(t.Context(), labelled()))); got != "[3] [3 +Inf 2]" {
		t.Error(got)
	}
}

func TestCoordinatesPastTheExtentAreNamed(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	for _, c := range [][2]string{
		{"x(q(i)) += 1", "the coordinate 4 lies past the end of mode 0 of x, whose extent is 4"},
		{"x(q(i)) = f(i)", "the coordinate 4 "}, // though f has no entry there
		{"w(2*i) = x(i)", "the coordinate 6 "},
	} {
		if _, err := testenv.Must(eng.Prepare(c[0])).Run(t.Context(), labelled()); !errors.Is(err, tree.ErrShape) || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: %v", c[0], err)
		}
	}
	if _, err := testenv.Must(eng.Prepare("y(x(i)) = 1")).Run(t.Context(), labelled()); err == nil || !strings.Contains(err.Error(), "must be an integer") {
		t.Error(err)
	}
}

func TestTheGivenResultSettlesAnExtent(t *testing.T) {
	y := vector(9.0, 9, 9, 9, 9, 9)
	succeed(t, testenv.Must(shared().Prepare("y(p(i)) = x(i)")).RunInto(t.Context(), y, labelled()))
	if got := spelt(y); got != "[6] [3 0 6 0 0 0]" {
		t.Error(got)
	}
}

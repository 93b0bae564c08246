package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// Formulas give the bounds here, so one program meets every window of a vector, with either sign.
func TestEveryWindowIsNumPys(t *testing.T) {
	const n, window = 5, "i[extent(lo,0)-7:extent(hi,0)-7:2]"
	values := []float64{1, 2, 0, 4, 5}
	for _, config := range []engine.Config{{}, {Interpret: true}} {
		eng := privateEngine(t, config)
		read, write := testenv.Must(eng.Prepare("y(i) = x("+window+")")), testenv.Must(eng.Prepare("x("+window+") += 10"))
		for _, format := range []string{"d", "s"} {
			x := testenv.Must(formats.Vector(values).Convert(format))
			for pair := range 14 * 14 {
				lo, hi := pair/14-7, pair%14-7
				operands := engine.Tensors{"x": x, "lo": formats.Vector(make([]bool, lo+7)), "hi": formats.Vector(make([]bool, hi+7))}
				part, readErr := read.Run(t.Context(), operands)
				whole, writeErr := write.Run(t.Context(), operands)
				if min(lo, hi) < -n || hi > n {
					if !errors.Is(readErr, tree.ErrShape) || !errors.Is(writeErr, tree.ErrShape) {
						t.Errorf("[%d:%d] lies outside, but gives %v and %v", lo, hi, readErr, writeErr)
					}
					continue
				}
				succeed(t, errors.Join(readErr, writeErr))
				taken, updated := everySecond(values, lo, hi)
				if got, want := spelt(part)+spelt(whole), spelt(formats.Vector(taken))+spelt(formats.Vector(updated)); got != want {
					t.Errorf("[%d:%d:2] in format %s gives %s, want %s", lo, hi, format, got, want)
				}
			}
		}
	}
}

// everySecond returns values[lo:hi:2], and the values with 10 added to those.
func everySecond(values []float64, lo, hi int) (taken, updated []float64) {
	if updated = slices.Clone(values); lo < 0 {
		lo += len(values)
	}
	if hi < 0 {
		hi += len(values)
	}
	for at := lo; at < hi; at += 2 {
		taken, updated[at] = append(taken, values[at]), values[at]+10
	}
	return taken, updated
}

func TestNegativeBounds(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	for _, c := range [][2]string{
		{"y(i) = x(i[1:-1])", "[2] [100 3]"},
		{"y(i) = x(i[1:]) - x(i[:-1])", "[3] [98 -97 1]"},
		{"y(i) = w(i[-extent(x,0):]) * x(i)", "[4] [2 100 3 4]"},
		{"w(i[-2:]) = x(i[:2])", "[5] [1 1 1 2 100]"},
		{"w(i[-3:-2]) = x(i[-1:]); w(i[-1:]) *= 7", "[5] [1 1 4 1 7]"},
		{"repeat 2 { x(i[1:-1]) = x(i[:-2]) + x(i[2:]) }", "[4] [2 106 9 4]"},
		// A new result is as short as holds the window.
		{"y(i[1:-1]) = x(i)", "[6] [0 2 100 3 4 0]"},
		{"y(i[-5:-1]) = x(i)", "[5] [2 100 3 4 0]"},
		{"y(i[-5:5]) = x(i)", "[6] [0 2 100 3 4 0]"},
		{"y(i[:-1:2]) = x(i[2:])", "[4] [3 0 4 0]"},

		{"y(i) = x(i[-5:])", "the window i[-5:] counts back past the start of mode 0 of x, whose extent is 4"},
		{"y(i) = x(i[:-9223372036854775808])", "counts back past the start"},
		{"y(i[-9223372036854775808:]) = 1", "counts back past the start"},
		{"y(i) = x(i[-2:5])", "the window i[-2:5] goes past the extent 4"},
		{"y(i) = x(i[::-1])", "to read backwards, subtract the index, as in extent(x,0)-1-i"},
		{"x(-1) = 0", "coordinates count from 0"},
	} {
		got, err := eng.Eval(t.Context(), c[0], labelled())
		if err == nil && spelt(got) != c[1] || err != nil && !strings.Contains(fmt.Sprint(err), c[1]) {
			t.Errorf("%s gives %v, %v; want %s", c[0], got, err, c[1])
		}
	}
}

package engine_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// listing spells a tensor's stored entries and its fill, so that a test can state a pattern.
func listing(t *formats.Tensor) string {
	var entries []string
	for coords, value := range formats.All[float64](t) {
		entries = append(entries, fmt.Sprintf("%s=%v", strings.Trim(fmt.Sprint(coords), "[]"), value+0))
	}
	return fmt.Sprintf("%s | %v", strings.Join(entries, ", "), formats.Fill[float64](t)+0)
}

// The random programs use only whole numbers, and look only at values. These cases
// cover NaN, infinities, fills and which entries are stored.
func TestStoredEntriesAndFills(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	sparse := func(fill float64, coords []int, values ...float64) *formats.Tensor {
		return testenv.Must(formats.WithFill(testenv.Must(formats.FromEntries("s", []int{4}, [][]int{coords}, values)), fill))
	}
	matrix := func(fill float64, values ...float64) *formats.Tensor {
		m := testenv.Must(formats.FromEntries("csr", []int{4, 4}, [][]int{{0, 0, 2, 2}, {1, 3, 0, 1}}, values))
		return testenv.Must(formats.WithFill(m, fill))
	}
	operands := engine.Tensors{
		"a": sparse(0, []int{1, 2}, 2, 0), "b": sparse(0, []int{1, 3}, -2, 5), "n": sparse(nan, []int{0}, 7),
		"wild": formats.Vector([]float64{inf, 3, 1, nan}), "zeros": formats.Vector([]float64{0, 4, 1, 0}),
		"A": matrix(0, 1, -1, 0, 2), "W": matrix(inf, 1, 2, nan, 4),
	}
	cases := map[string]string{
		// Arithmetic keeps explicit zeros, also those that it makes; functions drop them.
		"r(i) = a(i)":                        "1=2, 2=0 | 0",
		"r(i) = a(i) + b(i)":                 "1=0, 2=0, 3=5 | 0",
		"r(i) = 0 * a(i)":                    "1=0, 2=0 | 0",
		"r(i) = abs(a(i))":                   "1=2 | 0",
		"r(i) = zeros(i)":                    "1=4, 2=1 | 0",
		"r(i) = A(i,j)":                      "0=0, 2=2 | 0",
		"r(i) = A(i,j) * b(j)":               "0=-7, 2=-4 | 0",
		"r(j) = a(i) * A(i,j)":               "0=0, 1=0 | 0",
		"r(i) = int64(stored(a(i)))":         "1=1, 2=1 | 0",
		"a(i[0:2]) = b(i[2:4]); r(i) = a(i)": "1=5, 2=0 | 0",
		// An annihilator that is not stored wins; one that is stored is a number.
		"r(i) = a(i) * wild(i)":        "1=6, 2=0 | 0",
		"r(i) = a(i) * wild(i) + b(i)": "1=4, 2=0, 3=5 | 0",
		"r(i) = a(i) / zeros(i)":       "1=0.5, 2=0 | 0",
		"r(i) = a(i) / b(i)":           "1=-1, 2=NaN | 0",
		"r(i) = zeros(i) * wild(i)":    "0=NaN, 1=12, 2=1, 3=NaN | 0",
		"r(i) = a(i) * inf":            "1=+Inf, 2=NaN | 0",
		// Fills follow from the operands'.
		"r(i) = a(i) + 1.5":          "1=3.5, 2=1.5 | 1.5",
		"r(i) = exp(a(i) * 0)":       " | 1",
		"r(i) = n(i) + a(i)":         "0=7 | NaN",
		"r(i) = fmax(n(i), a(i))":    "0=7, 1=2 | 0",
		"r(i) = a(i) - sum[j](b(j))": "1=-1, 2=-3 | -3",
		// min and max pass NaN on, wherever in a row it lies.
		"r(i) = min[j](W(i,j) + zeros(j))": "0=2, 2=NaN | +Inf",
		"r(j) = min[i](W(i,j))":            "0=NaN, 1=1, 3=2 | +Inf",
		"r(i) = max[j](A(i,j) - 3)":        "0=-2, 2=-1 | -3",
	}
	for _, config := range []engine.Config{{}, {Interpret: true}} {
		eng := privateEngine(t, config)
		for program, want := range cases {
			result, err := eng.Eval(t.Context(), program, operands, engine.Format("r", "s"))
			if err != nil {
				t.Errorf("%s: %v", program, err)
			} else if got := listing(result); got != want {
				t.Errorf("%s, %+v:\n got %s\nwant %s", program, config.Interpret, got, want)
			}
		}
	}
}

// Threads take a scatter's chunks in any order, but the bits must not depend on it.
func TestThreadsGiveTheSameBits(t *testing.T) {
	eng := privateEngine(t, engine.Config{Threads: 4, AlwaysChunk: true})
	values := make([]float64, 300*200)
	for n := range values {
		values[n] = math.Sin(float64(n)) * math.Exp(float64(n%20))
	}
	operands := engine.Tensors{"A": testenv.Must(testenv.Must(formats.Dense(values, 300, 200)).Convert("csr"))}
	for _, program := range []string{"y(j) = A(i,j)", "s = A(i,j) * A(i,j)"} {
		first := testenv.Must(eng.Eval(t.Context(), program, operands))
		for range 50 {
			if !formats.Equal(first, testenv.Must(eng.Eval(t.Context(), program, operands))) {
				t.Fatalf("%s gave other bits", program)
			}
		}
	}
}

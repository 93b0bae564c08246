package taco_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
)

func ExampleEinsum() {
	A, err := formats.FromEntries("csr", []int{2, 3}, [][]int{{0, 0, 1}, {0, 2, 1}}, []float64{1, 2, 3})
	if err != nil {
		log.Fatal(err)
	}
	y, err := taco.Einsum(context.Background(), "ij,j->i", A, formats.Vector([]float64{1, 10, 100}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(formats.Values[float64](y))
	// Output: [201 30] <nil>
}

// einsumOperands fills operand n with (3k + n + 1) mod 5, where k counts its elements.
func einsumOperands(t *testing.T, format string, shapes [][]int) []*taco.Tensor {
	t.Helper()
	operands := make([]*taco.Tensor, len(shapes))
	for n, shape := range shapes {
		size := 1
		for _, extent := range shape {
			size *= extent
		}
		values := make([]float64, size)
		for k := range values {
			values[k] = float64((3*k + n + 1) % 5)
		}
		dense, err := formats.Dense(values, shape...)
		if err == nil {
			operands[n], err = dense.Convert(format)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return operands
}

func TestEinsumGivesNumPysResults(t *testing.T) {
	engine := privateEngine(t, taco.Config{Interpret: true})
	for _, c := range []struct {
		subscripts string
		shapes     [][]int
		shape      []int
		values     []float64
	}{
		{"ij,jk->ik", [][]int{{2, 3}, {3, 2}}, []int{2, 2}, []float64{22, 8, 13, 5}},
		{"ij,jk", [][]int{{2, 3}, {3, 2}}, []int{2, 2}, []float64{22, 8, 13, 5}},
		{"ji", [][]int{{2, 3}}, []int{3, 2}, []float64{1, 0, 4, 3, 2, 1}},
		{"aB", [][]int{{2, 3}}, []int{3, 2}, []float64{1, 0, 4, 3, 2, 1}},
		{"ij->", [][]int{{2, 3}}, []int{}, []float64{11}},
		{"ii", [][]int{{3, 3}}, []int{}, []float64{4}},
		{"ii->i", [][]int{{3, 3}}, []int{3}, []float64{1, 3, 0}},
		{"iji->j", [][]int{{2, 3, 2}}, []int{3}, []float64{3, 5, 7}},
		{"i,i", [][]int{{3}, {3}}, []int{}, []float64{8}},
		{" i , j -> j i ", [][]int{{2}, {3}}, []int{3, 2}, []float64{2, 8, 0, 0, 3, 12}},
		{",i", [][]int{{}, {3}}, []int{3}, []float64{2, 0, 3}},
		{"", [][]int{{}}, []int{}, []float64{1}},
		{"ij,jk,kl->il", [][]int{{2, 3}, {3, 2}, {2, 2}}, []int{2, 2}, []float64{98, 38, 59, 23}},
		{"...ij,...j", [][]int{{2, 2, 3}, {3}}, []int{2, 2}, []float64{8, 3, 8, 18}},
		{"...ii->...i", [][]int{{2, 2, 2}}, []int{2, 2}, []float64{1, 0, 3, 2}},
		{"i...->...", [][]int{{2, 3}}, []int{3}, []float64{1, 7, 3}},
		{"i...j,j->i...", [][]int{{2, 2, 3}, {3}}, []int{2, 2}, []float64{8, 3, 8, 18}},
		{"...,...", [][]int{{2, 1}, {3}}, []int{2, 3}, []float64{2, 0, 3, 8, 0, 12}},
		{"...i,...i->i...", [][]int{{2, 1, 2}, {2, 2}}, []int{2, 2, 2}, []float64{2, 3, 4, 6, 0, 4, 0, 0}},
		{"ij,ij->ij", [][]int{{2, 1}, {1, 3}}, []int{2, 3}, []float64{2, 0, 3, 8, 0, 12}},
		{"i,i", [][]int{{1}, {3}}, []int{}, []float64{5}},
		{"ii,i->i", [][]int{{1, 1}, {3}}, []int{3}, []float64{2, 0, 3}},
		{"...i->i", [][]int{{3}}, []int{3}, []float64{1, 4, 2}},
		{"ij,jk", [][]int{{2, 0}, {0, 2}}, []int{2, 2}, []float64{0, 0, 0, 0}},
		{"i,i->i", [][]int{{1}, {0}}, []int{0}, []float64{}},
	} {
		want, err := formats.Dense(c.values, c.shape...)
		if err != nil {
			t.Fatal(err)
		}
		for _, format := range []string{"dense", "csf"} {
			got, err := engine.Einsum(t.Context(), c.subscripts, einsumOperands(t, format, c.shapes)...)
			if err != nil || !formats.Equal(got, want) {
				t.Errorf("%q on %s %v: %v, %v\nwant %v", c.subscripts, format, c.shapes, got, err, want)
			}
		}
	}
}

func TestEinsumErrors(t *testing.T) {
	engine := privateEngine(t, taco.Config{Interpret: true})
	for _, c := range []struct {
		subscripts string
		shapes     [][]int
		want       string
		isShape    bool
	}{
		{"i,j", [][]int{{2}}, "subscripts for 2 operands, but is given 1", false},
		{"", nil, "but is given 0", false},
		{"i1", [][]int{{2, 2}}, "only letters and one ellipsis", false},
		{"...i...", [][]int{{2, 2}}, "only letters and one ellipsis", false},
		{"i->i->i", [][]int{{2}}, "only letters and one ellipsis", false},
		{"i->j", [][]int{{2}}, "no operand has the letter j", false},
		{"i->ii", [][]int{{2}}, "the letter i twice", false},
		{"...i->i", [][]int{{2, 2}}, "needs an ellipsis", false},
		{"i", [][]int{{2, 2}}, "does not fit the shape [2 2]", true},
		{"ij...", [][]int{{2}}, "does not fit the shape [2]", true},
		{"ii", [][]int{{1, 2}}, "has no diagonal", true},
		{"ij,jk", [][]int{{2, 3}, {4, 2}}, "mode 0 has extent 4, but an earlier operand makes it 3", true},
		{"...,...", [][]int{{2, 3}, {2}}, "operand 1", true},
	} {
		_, err := engine.Einsum(t.Context(), c.subscripts, einsumOperands(t, "dense", c.shapes)...)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, taco.ErrShape) != c.isShape {
			t.Errorf("%q on %v: %v\nwant %q", c.subscripts, c.shapes, err, c.want)
		}
	}
	if _, err := engine.Einsum(t.Context(), "i", nil); err == nil || !strings.Contains(err.Error(), "operand 0 is nil") {
		t.Errorf("a nil operand gives %v", err)
	}
}

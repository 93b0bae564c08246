package main

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/taco-go/taco/examples/internal/reference"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAgreesWithGonum(t *testing.T) {
	a := testenv.Must(sample.Graph())
	for source := range 5 {
		want := path.DijkstraFrom(simple.Node(source), reference.Graph(a))
		for node, got := range testenv.Must(formats.Values[float64](testenv.Must(distances(t.Context(), a, source)))) {
			if !scalar.EqualWithinAbs(got, want.WeightTo(int64(node)), 1e-12) {
				t.Errorf("from %d to %d is %v, want %v", source, node, got, want.WeightTo(int64(node)))
			}
		}
	}
}

func TestNegativeCycle(t *testing.T) {
	a := testenv.Must(formats.FromEntries("csr", []int{3, 3}, [][]int{{0, 1, 2}, {1, 2, 1}}, []float64{1, 1, -2}))
	if _, err := distances(t.Context(), a, 0); !errors.Is(err, errNegativeCycle) {
		t.Errorf("got %v, want %v", err, errNegativeCycle)
	}
}

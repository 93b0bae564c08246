package main

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/traverse"

	"github.com/taco-go/taco/examples/internal/reference"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAgreesWithGonum(t *testing.T) {
	a := testenv.Must(sample.Graph())
	for source := range 5 {
		want := slices.Repeat([]int64{-1}, a.Shape()[0])
		new(traverse.BreadthFirst).Walk(reference.Graph(a), simple.Node(source), func(node graph.Node, depth int) bool {
			want[node.ID()] = int64(depth)
			return false
		})
		if got := testenv.Must(search(t.Context(), a, source)); !slices.Equal(got, want) {
			t.Errorf("from %d: levels %v, want %v", source, got, want)
		}
	}
}

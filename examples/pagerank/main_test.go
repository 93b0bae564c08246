package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/network"

	"github.com/taco-go/taco/examples/internal/reference"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAgreesWithGonum(t *testing.T) {
	a := testenv.Must(sample.Graph())
	rank := testenv.Must(pageRank(t.Context(), a, 0.85, 1e-13))
	unweighted := struct{ graph.Directed }{reference.Graph(a)}
	for node, want := range network.PageRank(unweighted, 0.85, 1e-13) {
		if !(math.Abs(rank[node]-want) < 1e-10) {
			t.Errorf("node %d has rank %v, want %v", node, rank[node], want)
		}
	}
}

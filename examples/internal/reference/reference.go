// Package reference hands the examples' input to gonum, whose answers their tests trust.
package reference

import (
	"math"

	"gonum.org/v1/gonum/graph/simple"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
)

// Graph returns the graph that has an edge for each stored entry of a.
func Graph(a *taco.Tensor) *simple.WeightedDirectedGraph {
	g := simple.NewWeightedDirectedGraph(0, math.Inf(1))
	for node := range a.Shape()[0] {
		g.AddNode(simple.Node(node))
	}
	for edge, weight := range formats.All[float64](a) {
		g.SetWeightedEdge(g.NewWeightedEdge(simple.Node(edge[0]), simple.Node(edge[1]), weight))
	}
	return g
}

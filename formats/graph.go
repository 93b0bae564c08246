package formats

import (
	"slices"

	"gonum.org/v1/gonum/graph"
)

// FromGraph returns g's adjacency matrix in CSR, and the IDs of the nodes in ascending
// order. Entry (i,j) stands for the edge from node ids[i] to node ids[j]. Its value is
// the edge's weight, stored even if it is zero, or 1 if g is not a graph.Weighted.
func FromGraph(g graph.Graph) (adjacency *Tensor, ids []int64, err error) {
	if isNil(g) {
		return nil, nil, errNilGonum
	}
	for nodes := g.Nodes(); nodes.Next(); {
		ids = append(ids, nodes.Node().ID())
	}
	slices.Sort(ids)
	edges := NewBuilder[float64](len(ids), len(ids))
	for i, from := range ids {
		for neighbors := g.From(from); neighbors.Next(); {
			to := neighbors.Node().ID()
			j, _ := slices.BinarySearch(ids, to)
			edges.Add(weight(g, from, to), i, j)
		}
	}
	adjacency, err = edges.Build("csr")
	return adjacency, ids, err
}

func weight(g graph.Graph, from, to int64) float64 {
	if weighted, ok := g.(graph.Weighted); ok {
		return weighted.WeightedEdge(from, to).Weight()
	}
	return 1
}

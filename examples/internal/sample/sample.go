// Package sample gives the examples their input: the file that the command line
// names, or else a tensor that is generated from a fixed seed.
package sample

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
)

// Main calls run on the program's input, under a context that an interrupt cancels.
func Main(run func(context.Context, *taco.Tensor) error, generate func() (*taco.Tensor, error)) {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	input, err := load(os.Args[1:], generate)
	if err == nil {
		err = run(ctx, input)
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func load(args []string, generate func() (*taco.Tensor, error)) (*taco.Tensor, error) {
	switch len(args) {
	case 0:
		return generate()
	case 1:
		return taco.Read(args[0])
	}
	return nil, fmt.Errorf("usage: %s [FILE]", os.Args[0])
}

// Laplacian returns the five-point Laplacian of a square grid, which is symmetric
// and positive definite.
func Laplacian(side int) (*taco.Tensor, error) {
	nodes := side * side
	a := formats.NewBuilder[float64](nodes, nodes)
	for node := range nodes {
		a.Add(4, node, node)
		if node%side > 0 {
			a.Add(-1, node, node-1)
			a.Add(-1, node-1, node)
		}
		if node >= side {
			a.Add(-1, node, node-side)
			a.Add(-1, node-side, node)
		}
	}
	return a.Build("csr")
}

// Graph returns the adjacency matrix of a random directed graph with no loops. Its
// weights lie between 0 and 1, and some nodes have no way in or out.
func Graph() (*taco.Tensor, error) {
	const nodes, edges = 300, 1200
	random, seen := rand.New(rand.NewPCG(1, 2)), map[[2]int]bool{}
	a := formats.NewBuilder[float64](nodes, nodes)
	for len(seen) < edges {
		if edge := [2]int{random.IntN(nodes), random.IntN(nodes)}; edge[0] != edge[1] && !seen[edge] {
			seen[edge] = true
			a.Add(1-random.Float64(), edge[:]...)
		}
	}
	return a.Build("csr")
}

// LowRank returns a sparse tensor of three modes that is a sum of rank outer products.
func LowRank(rank int) (*taco.Tensor, error) {
	const extent, touched = 60, 12
	random := rand.New(rand.NewPCG(3, 4))
	x := formats.NewBuilder[float64](extent, extent, extent)
	for range rank {
		var places [3][]int
		var factors [3][touched]float64
		for mode := range places {
			places[mode] = random.Perm(extent)
			for n := range touched {
				factors[mode][n] = 0.5 + random.Float64()
			}
		}
		for n := range touched * touched * touched {
			i, j, k := n/touched/touched, n/touched%touched, n%touched
			x.Add(factors[0][i]*factors[1][j]*factors[2][k], places[0][i], places[1][j], places[2][k])
		}
	}
	return x.Build("csf")
}

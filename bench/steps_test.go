package bench

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// quadrilaterals returns the four nodes of each element of a square mesh.
func quadrilaterals(side int) (nodes []int32) {
	for corner := range side * (side - 1) {
		if corner%side < side-1 {
			nodes = append(nodes, int32(corner), int32(corner+1), int32(corner+side), int32(corner+side+1))
		}
	}
	return nodes
}

// BenchmarkAssembly compares Refill with a hand-written map from each term to its slot.
func BenchmarkAssembly(b *testing.B) {
	const side = 700
	for _, numbering := range []string{"ordered", "shuffled"} {
		b.Run(numbering, func(b *testing.B) {
			nodes := quadrilaterals(side)
			if labels := rand.New(rand.NewPCG(1, 1)).Perm(side * side); numbering == "shuffled" {
				for n, node := range nodes {
					nodes[n] = int32(labels[node])
				}
			}
			local := slices.Repeat([]float64{1}, 4*len(nodes))
			operands := taco.Tensors{"c": testenv.Must(formats.Dense(nodes, len(nodes)/4, 4)), "E": testenv.Must(formats.Dense(local, len(nodes)/4, 4, 4))}
			program, k := testenv.Must(taco.Prepare("K(c(e,a), c(e,b)) = E(e,a,b)")), new(taco.Tensor)
			for range 2 {
				testenv.Must(0, program.Refill(b.Context(), k, operands))
			}
			slots, values := slotsIn(k, nodes), make([]float64, k.Stored())
			var ours, byHand time.Duration
			for b.Loop() {
				start := time.Now()
				testenv.Must(0, program.Refill(b.Context(), k, operands))
				middle := time.Now()
				clear(values)
				for n, slot := range slots {
					values[slot] += local[n]
				}
				ours, byHand = ours+middle.Sub(start), byHand+time.Since(middle)
			}
			b.ReportMetric(ours.Seconds()/byHand.Seconds(), "×by-hand")
		})
	}
}

func slotsIn(k *taco.Tensor, nodes []int32) (slots []int32) {
	positions := map[[2]int]int32{}
	for coords := range formats.All[float64](k) {
		positions[[2]int(coords)] = int32(len(positions))
	}
	for element := range slices.Chunk(nodes, 4) {
		for _, row := range element {
			for _, column := range element {
				slots = append(slots, positions[[2]int{int(row), int(column)}])
			}
		}
	}
	return slots
}

// BenchmarkSearch is breadth-first search of a 700×700 grid from a corner, one Update for each level.
func BenchmarkSearch(b *testing.B) {
	const side = 700
	grid := testenv.Must(taco.Eval(b.Context(), "A(r,c) = abs(floor_divide(r,700) - floor_divide(c,700)) + abs(mod(r,700) - mod(c,700)) == 1",
		nil, taco.Extent("A", "490000,490000")))
	for name, product := range map[string]string{"by-rows": "f(i) && A(i,j)", "by-columns": "A(j,i) && f(i)"} {
		b.Run(name, func(b *testing.B) {
			step := testenv.Must(taco.Prepare("depth += 1; level(i) += depth * f(i); f(j) = any[i](" + product + ") && level(j) == 0"))
			for b.Loop() {
				state := taco.Tensors{"A": grid, "depth": formats.Scalar[int64](0), "level": formats.Vector(make([]int64, side*side)),
					"f": testenv.Must(formats.FromEntries("s", []int{side * side}, [][]int{{0}}, []bool{true}))}
				for state["f"].Stored() > 0 {
					testenv.Must(0, step.Update(b.Context(), state))
				}
			}
		})
	}
}

// BenchmarkShortSteps is the cost of a statement in a loop, in a search along a path, whose frontier is one node.
func BenchmarkShortSteps(b *testing.B) {
	const nodes, statements = 100_000, 4
	operands := taco.Tensors{"A": testenv.Must(taco.Eval(b.Context(), "A(r,c) = c == r + 1", nil, taco.Extent("A", "100000,100000"))),
		"f": testenv.Must(formats.FromEntries("s", []int{nodes}, [][]int{{0}}, []bool{true}))}
	search := testenv.Must(taco.Prepare("level(i) = 0 * f(i); while any[i](f(i)) { depth += 1; level(i) += depth * f(i); " +
		"f(j) = any[i](f(i) && A(i,j)) && level(j) == 0 }; deepest = max[i](level(i))"))
	for b.Loop() {
		if deepest := testenv.Must(search.Run(b.Context(), operands)).At(0, 0); deepest != nodes {
			b.Fatal(deepest)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*nodes*statements), "ns/statement")
}

package bench

import (
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestIterationsOfASearchAllocateNothing(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector empties pools at random")
	}
	graph := testenv.Must(taco.Prepare("A(i,j) = j == i + 1", taco.Extent("i", "2000"), taco.Extent("j", "2000"), taco.Format("A", "csr")))
	operands := taco.Tensors{"A": testenv.Must(graph.Run(t.Context(), nil)), "f": testenv.Must(formats.FromEntries("s", []int{2000}, [][]int{{0}}, []bool{true}))}
	search := testenv.Must(taco.Prepare("level(i) = 0 * f(i); repeat n { level(i) += f(i); f(j) = any[i](f(i) && A(i,j)) && level(j) == 0 }; reached = level(i)"))
	allocations := func(iterations int) float64 {
		reached := formats.Scalar(0)
		operands["n"] = formats.Scalar(iterations)
		count := testing.AllocsPerRun(3, func() { testenv.Succeed(t, search.RunInto(t.Context(), reached, operands)) })
		if reached.At(0, 0) != float64(iterations) {
			t.Errorf("%d iterations reach %v", iterations, reached)
		}
		return count
	}
	// A collection may empty the pool of frames, which costs a few hundred at most.
	if few, many := allocations(10), allocations(1990); many > few+500 {
		t.Errorf("10 iterations make %v allocations, and 1990 make %v", few, many)
	}
}

package bench

import (
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testtensor"
)

// The statements take a bitmap, a mask and a hash table from one pool, each in its turn.
func TestWorkspacesOfSeveralStatementsAllocateNothing(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector empties pools at random")
	}
	const side = 8
	program := testenv.Must(privateEngine(t).Prepare("s = max[i,j](sum[k](A(i,k) * A(k,j))); t = A(i,j) * A(i,k) * A(k,j); C(i,j) = (s + t) * V(i,k) * V(k,j)"))
	operands, result := taco.Tensors{"A": banded(t, side), "V": testtensor.Spread(banded(t, side), "dcsr", testtensor.Evenly(side))}, new(taco.Tensor)
	run := func() { testenv.Succeed(t, program.RunInto(t.Context(), result, operands)) }
	run() // the result now has a format, which the plan is asked for
	if allocations := testing.AllocsPerRun(100, run); allocations != 0 {
		t.Errorf("%v allocations a run", allocations)
	}
}

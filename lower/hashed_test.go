package lower_test

import (
	"slices"
	"testing"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testtensor"
)

// runHashed runs a program whose operands are all one matrix, of a vast extent. It has a row
// for each of the first few labels, and each row has an entry at every label.
func runHashed(t *testing.T, text string, labels []int) outcome {
	const rows = 4
	matrix := tensorOf("dcsr", []int64{testtensor.Vast, testtensor.Vast}, rows*len(labels), func(n int, coords []int64) {
		coords[0], coords[1] = int64(labels[n%rows]), int64(labels[n/rows])
	})
	o := run(t, text, 1<<30, func(string) *storage.Tensor { return matrix })
	if o.err != nil || !slices.ContainsFunc(lastNest(o).Workspaces, plan.Workspace.IsHashed) {
		t.Fatalf("want a hashed row, but got the error %v from\n%s", o.err, o.explanation)
	}
	return o
}

func lastNest(o outcome) *plan.Compute {
	steps := o.plans[0].Steps
	return steps[len(steps)-1].(*plan.Compute)
}

func TestProbesAreShortWhateverTheStride(t *testing.T) {
	const product, count, terms, fibonacci = "C(i,j) = A(i,k) * B(k,j)", 200, 16 * 200, 1836311903
	for _, stride := range []int{1, 1000, 1 << 16, 1 << 32, fibonacci} {
		labels := make([]int, count)
		for n := range labels {
			labels[n] = n * stride
		}
		if o := runHashed(t, product, labels); o.iterations > 2*terms {
			t.Errorf("stride %d: %d iterations for %d terms", stride, o.iterations, terms)
		}
	}
	if o := runHashed(t, product, testtensor.Colliding(count)); o.iterations < terms*count/4 {
		t.Errorf("the labels that are meant to collide take only %d iterations", o.iterations)
	}
}

func TestAHashedRowIsSortedOnlyForALoopThatNeedsOrder(t *testing.T) {
	sorts := func(call *plan.Call) bool {
		return slices.ContainsFunc(call.Func.Params, func(v *ir.Var) bool { return v.Name == "row_crd" })
	}
	for _, c := range []struct {
		program    string
		count, run bool
	}{
		{"C(i,j) = A(i,k) * B(k,j)", false, true},
		{"C(i,j) = sum[k](A(i,k) * B(k,j)) > 9", false, true},
		{"C(i) = max[j](sum[k](A(i,k) * B(k,j)))", false, false},
	} {
		step := lastNest(runHashed(t, c.program, testtensor.Evenly(50)))
		if sorts(step.Count) != c.count || sorts(step.Run) != c.run {
			t.Errorf("%s: want a sort in counting %t, and in running %t", c.program, c.count, c.run)
		}
	}
}

package lower_test

import (
	"math"
	"slices"
	"testing"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/lower"
	"github.com/taco-go/taco/notation"
)

// outcome is what came of running a program in the interpreter.
type outcome struct {
	result      *storage.Tensor
	iterations  int64
	plans       []*plan.Plan
	explanation string
	err         error
}

// problemOf describes a statement over some operands, as the engine does.
func problemOf(s *tree.Statement, operands []*storage.Tensor, shapes tree.Shapes) (*plan.Problem, []int64) {
	problem, extents := &plan.Problem{Statement: s, Debug: plan.Debug{Verify: true}}, make([]int64, len(s.Vars))
	for n, ref := range s.Reads {
		problem.Operands, shapes[ref.Slot] = append(problem.Operands, plan.LayoutOf(operands[n])), operands[n].Dims
		if !ref.Input {
			problem.Intermediates = append(problem.Intermediates, ref.Name)
		}
	}
	testenv.Must(0, s.Extents(shapes, extents))
	for _, extent := range extents {
		problem.Extents = append(problem.Extents, plan.ClassOf(extent))
	}
	problem.Measure = func() plan.Statistics { return plan.Measure(operands, extents) }
	return problem, extents
}

func parse(text string) *tree.Program {
	return opaque.Open(testenv.Must(notation.Parse(text, notation.Context{})))
}

// run evaluates a program in the interpreter, which gives up past so many loop iterations.
func run(t *testing.T, text string, most int64, operand func(name string) *storage.Tensor) (o outcome) {
	program, left := parse(text), most
	tensors, shapes := make([]*storage.Tensor, len(program.Tensors)), make(tree.Shapes, len(program.Tensors))
	for _, ref := range program.Inputs() {
		tensors[ref.Slot] = operand(ref.Name)
	}
	for _, s := range program.Statements {
		job := exec.Job{Env: storage.NewEnv(256<<20, 1), Shapes: shapes, Result: new(storage.Tensor)}
		for _, ref := range s.Reads {
			job.Operands = append(job.Operands, tensors[ref.Slot])
		}
		problem, extents := problemOf(s, job.Operands, shapes)
		// The plan's own iterations count: these passes would make one of several terms, or drop a loop that only looks for one.
		problem.Debug.Skip = []string{"hoist-flags", "groups", "accumulators"}
		job.Plan, job.Extents = testenv.Must(lower.Statement(problem)), extents
		for _, added := range job.Plan.Statement.Vars[len(s.Vars):] {
			job.Extents = append(job.Extents, shapes.Of(added.Walks[0]))
		}
		job.Kernels = exec.Interpret(job.Plan)
		job.Kernels.Steps = &left
		o.plans, o.explanation = append(o.plans, job.Plan), o.explanation+job.Plan.Explain(nil)
		if o.err = (&exec.Runner{Job: job}).Run(t.Context()); o.err != nil {
			break
		}
		o.result, tensors[s.Result.Slot] = job.Result, job.Result
	}
	o.iterations = most - left
	return o
}

// tensorOf packs entries, which draw gives one at a time. Their values are small whole
// numbers, so that sums do not depend on their order.
func tensorOf(format string, dims []int64, count int, draw func(n int, coords []int64)) *storage.Tensor {
	env, coords := storage.NewEnv(0, 1), make([]int64, len(dims))
	entries := testenv.Must(storage.NewEntries(env.Budget, dims, scalar.Float64, int64(count)))
	for n := range count {
		draw(n, coords)
		for mode, x := range coords {
			entries.Coords[mode].SetInt(n, x)
		}
		entries.Values.Set(n, scalar.Of(int64(1+n%3)))
	}
	return testenv.Must(entries.Pack(env, testenv.Must(storage.ParseFormat(format, len(dims))), scalar.Zero(scalar.Float64)))
}

// full returns a dense tensor.
func full(dims ...int64) *storage.Tensor {
	return tensorOf("dense", dims, int(memory.Product(dims...)), func(n int, coords []int64) {
		for mode, extent := range dims {
			coords[mode], n = int64(n)%extent, n/int(extent)
		}
	})
}

// agree reports whether two tensors have the same values, up to rounding.
func agree(a, b *storage.Tensor) bool {
	within := func(a, b *storage.Tensor) bool {
		for coords, position := range a.All() {
			if x, y := a.Value(position).Float(), b.At(coords).Float(); x != y && !(math.Abs(x-y) <= 1e-9*math.Abs(x)) {
				return false
			}
		}
		return true
	}
	return slices.Equal(a.Dims, b.Dims) && within(a, b) && within(b, a)
}

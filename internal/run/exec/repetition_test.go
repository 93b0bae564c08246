package exec_test

import (
	"testing"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/internal/run/script"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/ctest"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testtensor"
	"github.com/taco-go/taco/lower"
	"github.com/taco-go/taco/notation"
)

const side = 40

func frontier(nodes ...int) *storage.Tensor {
	entries := formats.NewBuilder[float64](side)
	for _, node := range nodes {
		entries.Add(float64(node), node)
	}
	return opaque.Open(testenv.Must(entries.Build("s")))
}

// stepOf returns a compiled job of a loop, whose operands are a vector x and a matrix A that stays the same.
func stepOf(t *testing.T, program, format string, x *storage.Tensor) exec.Job {
	statement := opaque.Open(testenv.Must(notation.Parse(program, notation.Context{}))).Statements[0]
	matrix := opaque.Open(testtensor.Scattered(1, "csr", side))
	p := testenv.Must(lower.Statement(&plan.Problem{Statement: statement, Operands: []plan.Layout{plan.LayoutOf(x), plan.LayoutOf(matrix)},
		Extents: []plan.Class{plan.ClassOf(side), plan.ClassOf(side)}, Spec: plan.Spec{Format: new(storage.NewFormat(format)), Invariant: 0b10}}))
	job := exec.Job{Env: storage.NewEnv(0, 1), Plan: p, Operands: []*storage.Tensor{x, matrix}, Extents: []int64{side, side},
		Result: new(storage.Tensor), Hoisted: new(exec.Hoisted), Iterates: true}
	library := ctest.Load(t, codegen.Unit(p))
	for _, call := range p.Calls {
		job.Kernels.Compiled = append(job.Kernels.Compiled, testenv.Must(library.Lookup(codegen.Entry(call))))
	}
	job.Kernels.Compiled = append(job.Kernels.Compiled, testenv.Must(library.Lookup(script.Entry)))
	return job
}

func TestARepetitionFollowsItsOperands(t *testing.T) {
	const product = "y(j) = x(i) * A(i,j)"
	for _, c := range [][2]string{{product, "s"}, {product, "d"}, {"y(j) = cos(sum[i](x(i) * A(i,j)))", "d"}} {
		x, format := frontier(3, 9), c[1]
		r := &exec.Runner{Job: stepOf(t, c[0], format, x), Repetition: new(exec.Repetition)}
		if testenv.Succeed(t, r.Run(t.Context())); r.Repetition.Result() == nil {
			t.Fatalf("%s into format %s cannot be repeated", c[0], format)
		}
		for _, next := range []*storage.Tensor{frontier(1, 2, 30), frontier(), frontier(7)} {
			x.Take(next)
			fresh := &exec.Runner{Job: r.Job}
			fresh.Result = new(storage.Tensor)
			testenv.Must(r.Repetition.Run(r.Budget, r.Kernels.Compiled))
			testenv.Succeed(t, fresh.Run(t.Context()))
			if got, want := opaque.Seal[formats.Tensor](r.Result), opaque.Seal[formats.Tensor](fresh.Result); !formats.Equal(got, want) || got.Stored() != want.Stored() {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	}
}

func TestAResultThatIsMeasuredIsNotRepeated(t *testing.T) {
	r := &exec.Runner{Job: stepOf(t, "C(i,j) = x(i) * A(i,j)", "ds", frontier(3, 9)), Repetition: new(exec.Repetition)}
	if testenv.Succeed(t, r.Run(t.Context())); r.Repetition.Result() != nil {
		t.Error("its room would not suit other operands")
	}
}

package engine_test

import (
	"math"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testtensor"
)

const gappedSide = 40

// gapped returns a matrix with empty rows and empty columns. Those of two seeds overlap in
// part, so that a product has rows with no terms.
func gapped(seed uint64) *formats.Tensor {
	entries := formats.NewBuilder[float64](gappedSide, gappedSide)
	for at, value := range formats.All[float64](scattered(seed, "dcsr", gappedSide)) {
		if i, j := at[0], at[1]; (i+int(seed))%4 != 0 && j%5 != 0 && (i%7 != 0 || j%4 == 2) {
			entries.Add(value, i, j)
		}
	}
	return testenv.Must(entries.Build("dcsr"))
}

// Each program gives the same entries once its operands' coordinates are spread over a vast extent.
func TestHashedRowsGiveWhatDenseOnesDo(t *testing.T) {
	const fused = "precompute(A(i,k)*B(k,j),j,j)"
	engines := []*engine.Engine{
		privateEngine(t, engine.Config{Interpret: true, Threads: 3, AlwaysChunk: true}),
		privateEngine(t, engine.Config{Threads: 2, AlwaysChunk: true}),
	}
	compact := engine.Tensors{"A": gapped(1), "B": gapped(2), "M": gapped(3)}
	for n, c := range []struct {
		program, schedule string
		fill              float64
	}{
		{program: "C(i,j) = A(i,k) * B(k,j)"},
		{program: "C(i,j) = sum[k](A(i,k) * (B(k,j) + M(k,j)))"},
		{program: "C(i,j) = sum[k](A(i,k) * B(k,j) * M(k,j))", schedule: "reorder(i,k,j)"},
		{program: "C(i,j) = M(i,j) + sum[k](A(i,k) * B(k,j))", schedule: fused},
		{program: "C(i,j) = M(i,j) * sum[k](A(i,k) * B(k,j))", schedule: fused},
		{program: "C(i,j) = max(sum[k](A(i,k) * B(k,j)), sum[l](B(i,l) * M(l,j)))"},
		{program: "C(i,j) = floor(sum[k](A(i,k) * B(k,j)) / 100)"},
		{program: "C(i,j) = sum[k](where(j < i, A(i,k) * B(k,j), 0))"},
		{program: "C(i,j) = min[k](A(i,k) + B(k,j))", fill: math.Inf(1)},
		{program: "C(i) = max[j](sum[k](A(i,k) * B(k,j)))"},
		{program: "C(j) = A(k,j)", schedule: "precompute(A(k,j),j,j)"},
	} {
		options := []engine.Option{engine.Format("C", "csf")}
		if c.schedule != "" {
			options = append(options, engine.Schedule(c.schedule))
		}
		filled := func(change func(*formats.Tensor) *formats.Tensor) engine.Tensors {
			operands := engine.Tensors{}
			for name, operand := range compact {
				if strings.Contains(c.program, name+"(") {
					operands[name] = testenv.Must(formats.WithFill(change(operand), c.fill))
				}
			}
			return operands
		}
		dense := testenv.Must(engines[0].Eval(t.Context(), c.program, filled(func(t *formats.Tensor) *formats.Tensor { return t }), options[0]))
		for k, labels := range [][]int{testtensor.Evenly(gappedSide), testtensor.Colliding(gappedSide)} {
			format := []string{"dcsr", "coo"}[k]
			operands := filled(func(t *formats.Tensor) *formats.Tensor { return testtensor.Spread(t, format, labels) })
			want := testenv.Must(formats.WithFill(testtensor.Spread(dense, "csf", labels), c.fill))
			for number, eng := range engines {
				if number > 0 && !testenv.Sampled(n+2*k, 5) {
					continue
				}
				program := testenv.Must(eng.Prepare(c.program, options...))
				if plan := testenv.Must(program.Explain(operands)); !strings.Contains(plan, "workspace: a hashed row") || c.schedule == fused && strings.Contains(plan, "step 2") {
					t.Errorf("want a hashed row, in one step if that is asked for, but got\n%s", plan)
				}
				for range 2 { // the second run finds the table as the first left it
					if got := testenv.Must(program.Run(t.Context(), operands)); got.Stored() != want.Stored() || !formats.Equal(got, want) {
						t.Errorf("%s in %s: got %v, want %v", c.program, format, got, want)
					}
				}
			}
		}
	}
}

func TestARowIsHashedOnlyIfItsKeysAreBoundedAndFit(t *testing.T) {
	labels := testtensor.Evenly(gappedSide)
	operands := engine.Tensors{"A": testtensor.Spread(gapped(1), "dcsr", labels), "B": testtensor.Spread(gapped(2), "dcsr", labels)}
	for _, c := range []struct {
		program string
		limit   int64
		hashed  bool
	}{
		{"C(i,j) = A(i,k) * B(k,j)", 0, true},
		{"C(i,j) = A(i,k) * B(k,j)", 32 << 10, false},
		{"C(i,j) = A(i,k) * B(k,j-i)", 0, true},
		{"C(i,j) = A(i,k) * B(i,j-k)", 0, false}, // each of B's positions stands for many values of j
		{"C(i,j) = sum[k](where(j == k + 1, A(i,k) * B(i,k), 0))", 0, false},
	} {
		eng := privateEngine(t, engine.Config{Interpret: true, MemoryLimit: c.limit})
		program := testenv.Must(eng.Prepare(c.program, engine.Extent("j", "extent(B,1)")))
		if plan := testenv.Must(program.Explain(operands)); strings.Contains(plan, "hashed") != c.hashed {
			t.Errorf("with a limit of %d, want hashed %t, but got\n%s", c.limit, c.hashed, plan)
		}
	}
}

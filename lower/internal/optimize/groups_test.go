package optimize_test

import (
	"math"
	"os/exec"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestRaggedFibersAreSummedInGroups(t *testing.T) {
	adds(t, "groups", matVec, "f=A:ds", `if A2_ragged && \(\(A2_pos\[i \+ 1\] \+ 4\) <= A2_size\)`, `sum_of_first`)
	adds(t, "groups", "C(i,j) = B(i,j,k) * x(k)", "f=B:sss f=C:ds t=B:float32 t=x:float32", `sum_of_first`)
}

func TestLongFibersAreSummedInVectors(t *testing.T) {
	adds(t, "groups", matVec, "f=A:ds", `if \(A2_p_group \+ 13\) <=`, `var sum_j_lanes \[8\]float64`, `for lane\S* from 0 to 8, vector, gathering`)
}

func TestRegularFibersAreSummedInPairs(t *testing.T) {
	adds(t, "groups", matVec, "f=A:ds", `(?s)while A2_p_group < A2_pos.*A_vals.*break.*A_vals`)
}

func TestGroupsAreRightAtEveryLength(t *testing.T) {
	t.Run("in vectors", func(t *testing.T) { sumsEveryLength(t, engine.Config{MaxCacheBytes: -1}) })
	t.Run("in plain C", func(t *testing.T) {
		if _, err := exec.LookPath("clang"); err != nil {
			t.Skip(err)
		}
		sumsEveryLength(t, engine.Config{MaxCacheBytes: -1, Compiler: "clang", CompilerFlags: []string{"-fgnuc-version=0"}})
	})
}

// Every tenth row holds an infinity, which the rows before it read, and must mask out.
func sumsEveryLength(t *testing.T, config engine.Config) {
	t.Helper()
	const rows, columns = 4200, 41
	eng := engine.New(config)
	defer eng.Close()
	wide, narrow := formats.NewBuilder[float64](rows, columns), formats.NewBuilder[float32](rows, columns)
	for row := range rows {
		for column := range row * 17 % columns {
			value := float64((row+column)%7 - 3)
			if row%10 == 0 && column == 0 {
				value = math.Inf(1)
			}
			wide.Add(value, row, column)
			narrow.Add(float32(value), row, column)
		}
	}
	x := testenv.Must(reference.Eval(t.Context(), "x(j) = float32(B(i,j) + 20)", engine.Tensors{"B": integers[float32](1, columns, "dense")}))
	for _, a := range []*formats.Tensor{testenv.Must(wide.Build("csr")), testenv.Must(narrow.Build("csr"))} {
		for _, program := range []string{matVec, "y(i) = A(i,j)", "y(i) = sum[j](abs(A(i,j)) * (x(j) - j))"} {
			checkResult(t, eng, program, engine.Tensors{"A": a, "x": x})
		}
	}
}

func TestGroupsDeclines(t *testing.T) {
	declines(t, "groups", "y(i) = A(i,j[2:9]) * x(j)", "f=A:ds", `A_vals`)                        // the next entries may lie outside x
	declines(t, "groups", "y(i) = sum[j](A(i,j) * exp(x(j) * A(i,j)))", "f=A:ds", `over entries`) // a needless term costs too much
	declines(t, "groups", rowMinima, "f=A:ds fill=A:inf", `over entries`)
}

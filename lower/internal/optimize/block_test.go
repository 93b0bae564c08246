package optimize_test

import (
	"fmt"
	"testing"
)

func TestIndependentLoopsAreBlocked(t *testing.T) {
	adds(t, "block", matMul, "f=A:ds", `var sum_j_low \[16\]float64`, `var sum_j_high#4 \[2\]float64`, `prefetch 16 of B_vals`, `for k from k_low to k_extent\n`)
	adds(t, "block", sum, "", `for lane\S* from 0 to 16, non-temporal`)
}

func TestBlockDeclines(t *testing.T) {
	declines(t, "block", matVec, "f=A:ds", `for i from`)
	declines(t, "block", "y(i) = where(u(i) > 0, sum[j](A(j,i) * x(j)), u(i))", "s=parallelize(i,CPUVector,NoRaces)", `(?s)independent.*\n *if `)
}

func TestBlockDeclinesALargeBody(t *testing.T) {
	vectorSum := func(terms int) string {
		program := "y(i) = x0(i)"
		for n := 1; n < terms; n++ {
			program += fmt.Sprintf(" + x%d(i)", n)
		}
		return program
	}
	adds(t, "block", vectorSum(16), "", `for lane`)
	declines(t, "block", vectorSum(140), "s=reorder(i)", `independent`)
}

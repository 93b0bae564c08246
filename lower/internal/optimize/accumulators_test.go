package optimize_test

import "testing"

func TestDenseReductionsGetAccumulators(t *testing.T) {
	adds(t, "accumulators", matVec, "", `var sum_j_lanes \[8\]float64`, `for j from j_block to j_extent\n`)
	adds(t, "accumulators", rowMinima, "t=A:int16", `var min_j_lanes \[32\]int16`)
}

func TestLongFibersGetAccumulators(t *testing.T) {
	adds(t, "accumulators", "y(i) = sum[j](A(i,j) * exp(x(j)))", "f=A:ds", `if \(A2_p_block \+ 16\) <=`, `var sum_j#4 float64`, `prefetch 1 of A_vals\[A2_p_block \+ 512\]`)
}

func TestAccumulatorsDecline(t *testing.T) {
	declines(t, "accumulators", matVec, "f=A:ds t=A:int64 t=x:int64", `sum_j = sum_j \+`)                // which takes one cycle
	declines(t, "accumulators", "s = sum[i](abs(sum[j](A(i,j))))", "f=A:ds t=A:int64", `reducing sum_i`) // a term takes a loop
}

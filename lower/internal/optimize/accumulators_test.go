package optimize_test

import "testing"

func TestDenseReductionsGetAccumulators(t *testing.T) {
	adds(t, "accumulators", matVec, "", `var sum_j_lanes \[8\]float64`, `for j from j_block to j_extent\n`)
	adds(t, "accumulators", rowMinima, "t=A:int16", `var min_j_lanes \[32\]int16`)
}

func TestAccumulatorsDecline(t *testing.T) {
	declines(t, "accumulators", matVec, "f=A:ds", `sum_j = sum_j \+`)
	declines(t, "accumulators", "s = sum[i](abs(sum[j](A(i,j))))", "f=A:ds", `reducing sum_i`) // a term takes a loop
}

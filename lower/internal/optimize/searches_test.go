package optimize_test

import "testing"

func TestAFiberIsSearchedAsItIsWalked(t *testing.T) {
	removes(t, "walk-once", lowerHalf, "f=A:ds", `var A2_end\S* index = seek`)
	adds(t, "walk-once", lowerHalf, "f=A:ds", `while .*A2_crd\[A2_p\S*\]\) < j_hi`)
	adds(t, "walk-once", jacobi, "f=A:ds", `A2_p_from = A2_p_from \+`, `seek\(A2_crd, A2_p_from`)
}

func TestWalkOnceDeclines(t *testing.T) {
	declines(t, "walk-once", "y(i) = A(i,i) * sum[j](A(i,j))", "f=A:ds", `seek`) // the loop runs only if the search finds something
	declines(t, "walk-once", "y(i) = A(i,j) * x(j) / B(i,i)", "f=A:ds f=B:ds", `seek`)
}

func TestAThreadsShareOfAFiberKeepsItsAccumulators(t *testing.T) {
	declines(t, "walk-once", "s = x(i) * y(i)", "f=x:s", `seek`)
	adds(t, "accumulators", "s = x(i) * y(i)", "f=x:s", `sum_i#4`)
}

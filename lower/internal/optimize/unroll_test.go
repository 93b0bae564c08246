package optimize_test

import "testing"

func TestUnrollRepeatsBodies(t *testing.T) {
	adds(t, "unroll", matVec, "s=unroll(j,3)", `while \(j_block \+ 3\) <= j_extent`, `x_vals\[j_block \+ 2\]`, `for j from j_block`)
	adds(t, "unroll", sum, "f=A:ds f=B:ds f=C:dd s=unroll(j,2)", `break`)
}

func TestUnrollDeclines(t *testing.T) {
	declines(t, "unroll", matVec, "s=split(j,j0,j1,4)", `for j1 from`)
}

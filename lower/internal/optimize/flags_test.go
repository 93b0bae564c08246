package optimize_test

import "testing"

func TestAFlagIsSetAheadOfItsLoop(t *testing.T) {
	adds(t, "hoist-flags", matVec, "f=A:ds f=y:s", `found = found \|\| \(A2_pos\[i\] < A2_pos\[i \+ 1\]\)`)
	removes(t, "hoist-flags", matVec, "f=A:ds f=y:s", `found = true`)
	adds(t, "groups", matVec, "f=A:ds f=y:s", `sum_of_first`)
}

func TestHoistFlagsDeclines(t *testing.T) {
	declines(t, "hoist-flags", "y(i) = sum[j](A(i,j) * x(p(j)))", "f=A:ds f=x:s f=y:s", `found = true`) // not every iteration has a term
}
